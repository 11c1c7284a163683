#pragma once

#include "core/operator.hpp"
#include "precond/factor_pattern.hpp"
#include "precond/substitution.hpp"

namespace krylane::KRYLANE_BACKEND {

// For factors whose numbering, or even size, is not that of the vectors they are applied to. Row i of the factors is
// equation rows[i], and their unknown i is x[columns[i]]. no_index stands for one that the vectors do not have.
struct FactorMaps {
  Buffer<Index> rows;
  Buffer<Index> columns;
};

// Applies the inverse of (I + L) D (I + U). The pattern is analysed once; values come by `refresh`.
template <class T>
class Factors final : public Operator<T> {
 public:
  Factors(Context& context, std::shared_ptr<const FactorPattern> pattern, Schedule schedule, Adjoint adjoint,
          FactorMaps maps = {});

  // Updates every copy of the values, the transposed ones too.
  void refresh(const FactorValues<T>& values);

  void apply(Span<const T> x, Span<T> y) override { solve(plain_, false, maps_.rows, maps_.columns, x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override;
  Work work() const override;

  const FactorPattern& pattern() const { return *pattern_; }

  // Entries as laid out for `apply`, over the entries of L and U.
  double padding() const;

 private:
  struct Sweeps {
    Substitution<T> forward;
    Substitution<T> backward;
  };

  Sweeps lay_out(const Triangle& forward, const Triangle& backward, Schedule schedule);
  void solve(Sweeps& sweeps, bool is_adjoint, Span<const Index> map_in, Span<const Index> map_out, Span<const T> x,
             Span<T> y);
  Count triangle_entries() const;

  Context& context_;
  std::shared_ptr<const FactorPattern> pattern_;
  FactorMaps maps_;
  Sweeps plain_;
  std::optional<Sweeps> adjoint_;  // Hermitian factors are their own
  Buffer<T> inverse_pivots_;
  Buffer<T> between_sweeps_;
  Buffer<T> mapped_;
};

// Takes factors made on the host, in one matrix: a unit L below the diagonal, and U on and above it.
// Empty maps stand for the identity.
template <class T>
std::unique_ptr<Factors<T>> upload_factors(Context& context, const HostCsr<T>& lu, const std::vector<Index>& row_map,
                                           const std::vector<Index>& column_map, Schedule schedule, Adjoint adjoint);

}  // namespace krylane::KRYLANE_BACKEND
