// The dense inverse of a small matrix, such as multigrid's coarsest, by block Gauss-Jordan elimination without
// pivoting.
//
// A pivot that is only rounding is replaced by the size of its row. That pins one unknown of a singular matrix, so the
// result still solves any system that has a solution. On several ranks, each inverts the whole matrix and applies its
// own rows, which takes one exchange.
#include <numeric>

#include "core/parallel.hpp"
#include "precond/registry.hpp"
#include "precond/schwarz/schwarz.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr Index most_dense_rows = 1000;

// The pivots of one step, whose block a GPU's thread keeps in its registers.
template <class T>
constexpr int pivots_at_once = is_complex<T> ? 4 : 8;

template <class T>
struct PivotBlock {
  static constexpr int size = pivots_at_once<T>;

  Span<const T> a;
  Index n;
  Index first;
  Span<const double> weights;
  double sign;
  double null_pivot;
  bool is_semidefinite;

  KRYLANE_DEVICE bool is_rounding(T pivot, double weight) const {
    constexpr double negligible = 1e-12, small = 1e-3;
    const double share = modulus(pivot) * weight;
    const bool has_wrong_sign = is_semidefinite && sign * real_part(pivot) < 0;
    return !(share > negligible) || (share < small && (modulus(pivot) <= null_pivot || has_wrong_sign));
  }

  KRYLANE_DEVICE bool has(Index j) const { return j >= first && j < first + size; }

  // Beyond the matrix lies the identity.
  KRYLANE_DEVICE T at(int row, Index j) const {
    return first + row < n && j < n ? a[(first + row) * n + j] : T(first + row == j ? 1 : 0);
  }

  // Column j of the pivots' rows, or of the identity in the pivots' own columns, times the block's inverse.
  KRYLANE_DEVICE void solve(Index j, Span<T> solved) const {
    T rows[size][size + 1];
    KRYLANE_UNROLL
    for (int r = 0; r < size; ++r) {
      KRYLANE_UNROLL
      for (int c = 0; c < size; ++c) rows[r][c] = at(r, first + c);
      rows[r][size] = has(j) ? T(j == first + r ? 1 : 0) : at(r, j);
    }
    KRYLANE_UNROLL
    for (int p = 0; p < size; ++p) {
      const double weight = first + p < n ? weights[first + p] : 1;
      const T inverse = T{1} / (is_rounding(rows[p][p], weight) ? T{sign / weight} : rows[p][p]);
      KRYLANE_UNROLL
      for (int c = p + 1; c <= size; ++c) {
        rows[p][c] = inverse * rows[p][c];
        KRYLANE_UNROLL
        for (int r = 0; r < size; ++r) {
          if (r != p) rows[r][c] -= rows[r][p] * rows[p][c];
        }
      }
    }
    KRYLANE_UNROLL
    for (int r = 0; r < size; ++r) solved[r * n + j] = rows[r][size];
  }
};

GhostMap map_of_all_rows(const Communicator& ranks, Index own_rows) {
  const RowBlocks blocks = RowBlocks::of_sizes(ranks, own_rows);
  std::vector<Count> others(blocks.rows());
  std::iota(others.begin(), others.end(), 0);
  std::erase_if(others, [own = blocks.of(ranks.rank())](Count row) { return own.contains(row); });
  return {ranks, blocks, std::move(others)};
}

template <class T>
class DenseInverse final : public Preconditioner<T> {
 public:
  using Preconditioner<T>::Preconditioner;

  PreconditionerReport setup(const SetupBudget& /*budget*/) override {
    Context& context = this->context();
    const auto all_rows = context.ranks().template all_reduce<Count>(this->shape().rows);
    if (all_rows > most_dense_rows) {
      return {this->settings(), SetupFailure{"dense failed: the matrix has " + std::to_string(all_rows) +
                                                 " rows, and its limit is " + std::to_string(most_dense_rows),
                                             "try " + this->settings().key("type") + ": ilut"}};
    }
    const Index n = n_ = static_cast<Index>(all_rows);
    const GhostMap map = map_of_all_rows(context.ranks(), this->shape().rows);
    first_row_ = static_cast<Index>(map.own.first);
    halo_.emplace(context, map);
    const Buffer<double> weights = weights_of_block(context, map, this->matrix().hints().row_weights);
    inverse_ = whole_matrix(map);
    Buffer<T> next(context, inverse_.size()), solved(context, Count{pivots_at_once<T>} * n);
    for (Index pivot = 0; pivot < n; pivot += pivots_at_once<T>) {
      eliminate(pivot, weights, solved, next);
      std::swap(inverse_, next);
    }
    const Span<const T> values = inverse_;
    PreconditionerReport report{.settings = this->settings(), .sign = this->matrix().hints().sign, .nnz = Count{n} * n};
    if (reduce<Index>(context, n * n, [=] KRYLANE_DEVICE(Index k) { return is_finite(values[k]) ? 0 : 1; }) > 0)
      report.failure = {"dense failed: the inverse overflowed", "try " + this->settings().key("type") + ": ilut"};
    return report;
  }

  std::optional<PreconditionerReport> update() override { return setup({}); }

  void apply(Span<const T> x, Span<T> y) override { multiply(x, y, false); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { multiply(x, y, true); }

  Work work() const override {
    const double nnz = 1.0 * n_ * this->shape().rows;
    return Work{nnz * sizeof(T), nnz * flops_per_multiply_add<T>} + (halo_ ? halo_->work() : Work{});
  }

  Buffer<T> whole_matrix(const GhostMap& map) {
    Context& context = this->context();
    const DistCsr<T>& a = this->matrix().csr();
    const Index n = n_;
    Buffer<T> own(context, Count{a.rows()} * n);
    fill<T>(context, own, T{});
    scatter(a.local, {}, first_row_, own);
    if (context.ranks().is_alone()) return own;
    const OffDiagonal<T>& others = a.with_off_diagonal();
    scatter(others.nonlocal, Buffer<Count>(context, others.map->ghosts), map.own.first - a.first_row(), own);
    Halo<T> rows(context, map, n);
    const InGlobalOrder<T> whole{own, rows.gather(own), first_row_ * n};
    return tabulate<T>(context, n * n, [=] KRYLANE_DEVICE(Index k) { return whole[k]; });
  }

  // Column j goes to columns[j] + offset, or with no list to j + offset.
  void scatter(const Csr<T>& part, Span<const Count> columns, Count offset, Span<T> dense) {
    const PatternView a = part.pattern->view();
    const Span<const T> values = *part.values;
    const Index n = n_;
    for_each_nonzero(this->context(), a.starts, part.pattern->nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
      dense[i * n + offset + (columns.empty() ? a.columns[k] : columns[a.columns[k]])] = values[k];
    });
  }

  void eliminate(Index first, Span<const double> weights, Span<T> solved, Span<T> next) {
    constexpr int size = pivots_at_once<T>;
    const Index n = n_;
    const MatrixHints& hints = this->matrix().hints();
    const PivotBlock<T> block{
        inverse_, n, first, weights, hints.sign, hints.null_pivot, hints.may_be_definite && hints.may_be_singular};
    for_each(this->context(), n, [=] KRYLANE_DEVICE(Index j) { block.solve(j, solved); });
    constexpr Index run = on_gpu ? 256 : most_dense_rows;  // of a row, for one team
    const Index runs = divide_up(n, run);
    for_each_group(
        this->context(), n * runs, this->context().shape().lane_width, [=] KRYLANE_DEVICE(Index item, Team team) {
          const Index i = item / runs, begin = item % runs * run, end = begin + run < n ? begin + run : n;
          const bool is_pivot = block.has(i);
          T factors[size];
          KRYLANE_UNROLL
          for (int p = 0; p < size; ++p)
            factors[p] = is_pivot ? T(i == first + p ? 1 : 0) : first + p < n ? -block.a[i * n + first + p] : T{};
          for (Index j = begin + team.lane; j < end; j += team.size) {
            T sum = (is_pivot || block.has(j) ? 0.0 : 1.0) * block.a[i * n + j];
            KRYLANE_UNROLL
            for (int p = 0; p < size; ++p) sum += factors[p] * solved[p * n + j];
            next[i * n + j] = sum;
          }
        });
  }

  void multiply(Span<const T> x, Span<T> y, bool is_adjoint) {
    const Span<const T> a = inverse_;
    const Index n = n_, first = first_row_;
    const InGlobalOrder<T> whole{x, halo_ ? halo_->gather(x) : Span<const T>{}, first};
    reduce_groups<T>(
        this->context(), this->shape().rows, this->context().shape().lane_width,
        [=] KRYLANE_DEVICE(Index own, Team team) {
          const Index i = first + own;
          T sum{};
          for (Index j = team.lane; j < n; j += team.size)
            sum += (is_adjoint ? conjugate(a[j * n + i]) : a[i * n + j]) * whole[j];
          return sum;
        },
        [=] KRYLANE_DEVICE(Index i, T sum) { y[i] = sum; });
  }

 private:
  Index n_ = 0;
  Index first_row_ = 0;
  std::optional<Halo<T>> halo_;
  Buffer<T> inverse_;
};

}  // namespace

RegisteredPreconditioner dense_preconditioner() {
  return register_preconditioner<DenseInverse>(
      {.name = "dense",
       .help = "dense inverts a matrix of at most 1,000 rows.",
       .traits =
           [](const PreconditionerSettings&) {
             return PreconditionerTraits{.uses_symmetry = true, .is_for_elliptic = true, .most_rows = most_dense_rows};
           },
       .memory = [](const PreconditionerSettings&,
                    bool) { return MemoryUse{.scalars = 2.0 * most_dense_rows * most_dense_rows}; }});
}

}  // namespace krylane::KRYLANE_BACKEND
