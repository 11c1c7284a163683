// Row-by-row ILU and ICC on one CPU thread (Meijerink and van der Vorst, 1977).
#include "precond/incomplete/cpu/serial_factors.hpp"

#include <variant>

#include "core/parallel.hpp"
#include "precond/incomplete/pivots.hpp"
#include "precond/incomplete/single_fit.hpp"
#include "precond/triangular/cpu/serial_triangle.hpp"

namespace krylane::cpu {
namespace {

// Eliminates row i with the rows before it. `row` is a dense copy of it, with the pivot at i.
template <class T>
struct RowElimination {
  PatternView a;
  Span<const Index> lower_end;
  Span<const Index> upper_first;
  Span<const T> from;
  Span<T> values;
  Span<T> pivots;
  Span<T> row;

  // Row i's entries are then looked up in the other, or every neighbour of a hub would walk all the hub's row.
  bool is_far_longer(Index length, Index i) const { return length / 32 > a.length(i); }

  // What falls outside the pattern lands in places that are written again before they are read.
  void general(Index i) const {
    row[i] = pivots[i];
    for (Index k = a.starts[i]; k < lower_end[i]; ++k) row[a.columns[k]] = from[k];
    for (Index k = upper_first[i]; k < a.starts[i + 1]; ++k) row[a.columns[k]] = from[k];
    for (Index k = a.starts[i]; k < lower_end[i]; ++k) {
      const Index m = a.columns[k];
      const T multiplier = values[k] = row[m] / pivots[m];
      if (is_far_longer(a.starts[m + 1] - upper_first[m], i)) {
        const auto update = [&](Index j) {
          if (const Index e = a.find(m, j); e != no_index) row[j] -= multiplier * values[e];
        };
        for (Index own = k + 1; own < lower_end[i]; ++own) update(a.columns[own]);
        update(i);
        for (Index own = upper_first[i]; own < a.starts[i + 1]; ++own) update(a.columns[own]);
        continue;
      }
      for (Index e = upper_first[m], end = a.starts[m + 1]; e < end; ++e) row[a.columns[e]] -= multiplier * values[e];
    }
    for (Index k = upper_first[i]; k < a.starts[i + 1]; ++k) values[k] = row[a.columns[k]];
    pivots[i] = row[i];
  }

  // `row` is zero outside the entries done so far, which it holds times their pivots.
  void hermitian(Index i) const {
    double pivot = real_part(pivots[i]);
    for (Index k = a.starts[i]; k < lower_end[i]; ++k) {
      const Index j = a.columns[k];
      T even = from[k], odd{};
      if (is_far_longer(lower_end[j] - a.starts[j], i)) {
        for (Index own = a.starts[i]; own < k; ++own) {
          const Index m = a.columns[own], found = a.find(j, m);
          if (found != no_index) even -= row[m] * conjugate(values[found]);
        }
      } else {
        // What lies left of row i's first column meets only zeros.
        const Index first = a.starts[j], leftmost = a.columns[a.starts[i]];
        Index e = lower_end[j] - 1;
        for (; e > first && a.columns[e] >= leftmost; e -= 2) {
          even -= row[a.columns[e]] * conjugate(values[e]);
          odd -= row[a.columns[e - 1]] * conjugate(values[e - 1]);
        }
        if (e == first) even -= row[a.columns[e]] * conjugate(values[e]);
      }
      row[j] = even + odd;
      values[k] = row[j] / pivots[j];
      pivot -= real_part(values[k] * conjugate(row[j]));
    }
    for (Index k = a.starts[i]; k < lower_end[i]; ++k) row[a.columns[k]] = T{};
    pivots[i] = pivot;
  }
};

template <class T, class Stored>
struct Triangles {
  SerialTriangle<T, Stored, Sweep::forward> lower;
  std::optional<SerialTriangle<T, Stored, Sweep::backward>> upper;  // none for Hermitian factors
};

template <class T>
class SerialFactors final : public NumericFactors<T> {
 public:
  SerialFactors(Context& context, const Pattern& pattern, FactorVariant variant, Precision precision, Index levels)
      : context_(context),
        rows_(pattern.rows()),
        variant_(variant),
        is_hermitian_(variant.is_hermitian),
        lower_end_(context, rows_),
        upper_first_(context, rows_),
        inverse_pivots_(context, rows_) {
    const PatternView a = pattern.view();
    for (Index i = 0; i < rows_; ++i) {
      const Index k = lower_end_.data()[i] = a.seek(i, i);
      upper_first_.data()[i] = k < a.starts[i + 1] && a.columns[k] == i ? k + 1 : k;
      lower_nnz_ += k - a.starts[i];
      upper_nnz_ += is_hermitian_ ? 0 : a.starts[i + 1] - upper_first_.data()[i];
    }
    report_.nnz = Count{rows_} + lower_nnz_ + upper_nnz_;
    report_.levels = levels;
    want(precision);
  }

  void want(Precision precision) override {
    wanted_precision_ = precision;
    report_.precision = precision == Precision::single ? precision : Precision::full;
  }

  std::optional<PivotFailure> factor(const Csr<T>& matrix, Shift shift) override {
    Buffer<T> pivots = diagonal_of(context_, matrix);
    shift_diagonal<T>(context_, matrix, shift, pivots);
    Buffer<T> values(context_, matrix.pattern->nnz());
    if (variant_.drops_by_value) {
      copy<T>(context_, *matrix.values, values);
    } else {
      eliminate(matrix, values, pivots);
    }
    if (auto failure = first_failed_pivot<T>(context_, pivots, pivot_rule(variant_, shift.hints), {})) return failure;
    invert<T>(context_, pivots, inverse_pivots_);

    const PatternView a = matrix.pattern->view();
    const SingleFit fit = finish(a, values, pivots);
    if (wanted_precision_ == Precision::single && fit.overflow) return fit.overflow;
    report_.precision = fit.precision_for(wanted_precision_);
    triangles_.reset();
    if (report_.precision == Precision::single) {
      triangles_ = pack<Single<T>>(a, values);
    } else {
      triangles_ = pack<T>(a, values);
    }
    return std::nullopt;
  }

  Shape shape() const override { return {rows_, rows_}; }
  void apply(Span<const T> x, Span<T> y) override { apply_and_dot(x, y, {}); }

  Span<const T> apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) override {
    with_triangles([&](const auto& triangles) {
      triangles.lower.solve({x}, y);
      const SweepVectors<T> back{y, inverse_pivots_, with};
      dot_ = triangles.upper ? triangles.upper->solve(back, y) : triangles.lower.solve_adjoint(back, y);
    });
    return {&dot_, 1};
  }

  void apply_adjoint(Span<const T> x, Span<T> y) override {
    if (is_hermitian_) return apply(x, y);
    with_triangles([&](const auto& triangles) {
      triangles.upper->solve_adjoint({x}, y);
      triangles.lower.solve_adjoint({y, inverse_pivots_}, y);
    });
  }

  void prepare_vectors(int /*count*/) override {
    if (!room_) room_ = std::make_unique<BatchRoom<T>>(context_, rows_);
  }

  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    if (is_adjoint || !room_) return Operator<T>::apply_each(pairs, is_adjoint);
    room_->apply_each(*this, pairs, [&](Span<T> x, Span<T> y) {
      with_triangles([&](const auto& triangles) {
        triangles.lower.solve_batch(x, false);
        scale_batch<T>(context_, inverse_pivots_, 1, x, y);
        triangles.upper ? triangles.upper->solve_batch(y, false) : triangles.lower.solve_batch(y, true);
      });
    });
  }

  Work work() const override {
    const double nnz = static_cast<double>(lower_nnz_) + (is_hermitian_ ? lower_nnz_ : upper_nnz_);
    const double value_bytes = report_.precision == Precision::single ? sizeof(Single<T>) : sizeof(T);
    const auto of_both_sweeps = [](const auto& triangles) {
      const Count lower = triangles.lower.pattern_bytes();
      return static_cast<double>(lower + (triangles.upper ? triangles.upper->pattern_bytes() : lower));
    };
    const double pattern_bytes = triangles_ ? std::visit(of_both_sweeps, *triangles_) : 0;
    return {nnz * value_bytes + pattern_bytes + 5.0 * rows_ * sizeof(T),
            (nnz + rows_ / 2.0) * flops_per_multiply_add<T>};
  }

  FactorReport describe() const override { return report_; }

 private:
  template <class Use>
  void with_triangles(Use use) const {
    if (is_skipped(context_)) return;
    if (!triangles_) throw std::logic_error("these factors have no values yet");
    std::visit(use, *triangles_);
  }

  void eliminate(const Csr<T>& matrix, Span<T> values, Span<T> pivots) const {
    Buffer<T> row(context_, rows_);
    fill<T>(context_, row, T{});
    const RowElimination<T> step{matrix.pattern->view(), lower_end_, upper_first_, *matrix.values, values, pivots, row};
    with_best_instructions([step, rows = rows_, is_hermitian = is_hermitian_] {
      for (Index i = 0; i < rows; ++i) is_hermitian ? step.hermitian(i) : step.general(i);
    });
  }

  // Gives U a unit diagonal, and sees whether single precision would do.
  SingleFit finish(PatternView a, Span<T> values, Span<const T> pivots) const {
    SingleFit fit;
    const auto note = [&](Index pivot_row, T value) {
      fit.has_underflow |= underflows_single(value);
      if (overflows_single(value) && !fit.overflow) fit.overflow = PivotFailure{pivot_row, value, true};
    };
    for (Index i = 0; i < rows_; ++i) {
      for (Index k = upper_first_.data()[i]; !is_hermitian_ && k < a.starts[i + 1]; ++k)
        note(i, values[k] = values[k] / pivots[i]);
      if (wanted_precision_ == Precision::full) continue;
      for (Index k = a.starts[i]; k < lower_end_.data()[i]; ++k) note(a.columns[k], values[k]);
    }
    return fit;
  }

  template <class Stored>
  Triangles<T, Stored> pack(PatternView a, Span<const T> values) const {
    Triangles<T, Stored> triangles{{context_, {a.starts, lower_end_, a.columns, values, lower_nnz_}}, std::nullopt};
    if (!is_hermitian_) {
      triangles.upper.emplace(context_,
                              SerialRows<T>{upper_first_, a.starts.subspan(1, rows_), a.columns, values, upper_nnz_});
    }
    return triangles;
  }

  Context& context_;
  Index rows_;
  FactorVariant variant_;
  bool is_hermitian_;
  Precision wanted_precision_ = Precision::full;
  Index lower_nnz_ = 0;
  Index upper_nnz_ = 0;
  Buffer<Index> lower_end_;
  Buffer<Index> upper_first_;
  Buffer<T> inverse_pivots_;
  T dot_{};
  std::unique_ptr<BatchRoom<T>> room_;
  std::optional<std::variant<Triangles<T, T>, Triangles<T, Single<T>>>> triangles_;
  FactorReport report_;
};

}  // namespace

template <class T>
std::unique_ptr<NumericFactors<T>> make_serial_factors(Context& context, const Pattern& pattern, FactorVariant variant,
                                                       Precision precision, Index levels) {
  return std::make_unique<SerialFactors<T>>(context, pattern, variant, precision, levels);
}

template std::unique_ptr<NumericFactors<double>> make_serial_factors(Context&, const Pattern&, FactorVariant, Precision,
                                                                     Index);
template std::unique_ptr<NumericFactors<Complex>> make_serial_factors(Context&, const Pattern&, FactorVariant,
                                                                      Precision, Index);

}  // namespace krylane::cpu
