// One instance of MUMPS (Amestoy, Duff, Koster and L'Excellent, 2001), with names for the controls that Krylane sets.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "core/scalar.hpp"

namespace krylane {

// Which of MUMPS's libraries this build can load.
bool has_mumps();
bool has_parallel_mumps();

// The library could not be loaded.
struct MumpsMissing : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The values are MUMPS's own.
enum class MumpsSymmetry { none = 0, unpivoted = 1, pivoted = 2 };
enum class MumpsOrdering { given = 1, minimum_fill = 2, nested_dissection = 4, with_dense_rows = 6 };

// Rows and columns count from 1. Of a symmetric matrix there is one triangle.
template <class T>
struct MumpsMatrix {
  Index size = 0;
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<T> values;
};

struct AnalysisControls {
  MumpsOrdering ordering = MumpsOrdering::minimum_fill;
  std::span<const Index> given_order{};
  int block_size = 1;
  bool uses_matching = false;  // the analysis then depends on the values
};

struct FactorControls {
  int spare_percent = 25;  // of workspace, for pivots that are delayed
  double null_pivot = 0;   // relative to the scaled matrix; 0 finds only those far below rounding
  int threads = 1;
};

enum class MumpsStatus { done, lacks_workspace, lacks_memory, singular, failed };

// The same on all ranks. Estimates after the analysis, and facts after the factorisation.
struct MumpsFigures {
  MumpsStatus status = MumpsStatus::done;
  int code = 0;
  double flops = 0;
  Count nnz = 0;
  double bytes = 0;  // on the rank that needs most
  Count negative_pivots = 0;
  Count null_pivots = 0;
};

// All ranks make each call, but only the first gives arrays. It keeps pointers into the matrix.
template <class T>
class Mumps {
 public:
  Mumps() = default;
  Mumps(const Mumps&) = delete;
  Mumps& operator=(const Mumps&) = delete;
  virtual ~Mumps() = default;

  virtual MumpsFigures analyse(MumpsMatrix<T>& a, const AnalysisControls& controls) = 0;
  virtual MumpsFigures factor(MumpsMatrix<T>& a, const FactorControls& controls) = 0;

  // In place, for vectors that lie one after another.
  virtual MumpsFigures solve(std::span<T> vectors, bool is_transposed) = 0;

  // Each row's place in the order of elimination.
  virtual std::span<const Index> order() const = 0;
};

// Throws MumpsMissing.
template <class T>
std::unique_ptr<Mumps<T>> make_mumps(const Communicator& ranks, MumpsSymmetry symmetry);

}  // namespace krylane
