// The entries of x, and the products c^H x, that a deck asks to have reported.
#pragma once

#include "io/json.hpp"

namespace krylane {

class Probes {
 public:
  // Checks the rows and reads the vectors, whose paths in the deck it completes. Each of `ranks` will have its block of
  // x, in the user's order. Only the first opens files. All must call it.
  Probes(Deck& deck, bool is_complex_system, const RowBlocks& blocks, const Communicator& ranks, Notes& notes);

  bool empty() const { return probes_.empty(); }

  // The report's `probes`. `ranks` are at least those with rows, and all of them must call it.
  template <class T>
  Json values(const std::vector<T>& x, const Communicator& ranks) const;

 private:
  struct Probe {
    std::string name;
    std::optional<Count> row;  // from 1
    AnyVector c{};             // or else this rank's rows of the vector
  };

  template <class T>
  Complex own_part(const Probe& probe, const T* x) const;

  RowRange own_;
  std::vector<Probe> probes_;
};

// One of a probe's values in a report.
struct ProbeValue {
  Complex value;  // NaN if it was not finite
  bool is_complex = false;
  bool has_converged = false;
};

// Of each probe in a report, with a value for each right-hand side.
using ProbeValues = std::map<std::string, std::vector<ProbeValue>>;
ProbeValues probe_values(const Json& report);

}  // namespace krylane
