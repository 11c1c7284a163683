// Gathers the graph for an estimate of fill, and runs a few steps of CG on noise.
#include "solver/auto/survey.hpp"

#include "core/noise.hpp"
#include "core/parallel.hpp"
#include "formats/block_size.hpp"
#include "formats/dist_block_csr.hpp"
#include "formats/spmv/dist_block_spmv.hpp"
#include "krylov/eigenvalues.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// On the first rank.
template <class T>
HostPattern whole_pattern(Context& context, const DistCsr<T>& a) {
  const Communicator& ranks = context.ranks();
  HostPattern own = a.local.pattern->to_host();
  if (!a.off_diagonal) return own;
  const HostPattern outside = a.off_diagonal->nonlocal.pattern->to_host();
  std::vector<std::vector<Index>> outgoing(ranks.size());
  std::vector<Index>& rows = outgoing.front();  // each with its length, and then its columns
  for (Index i = 0; i < own.rows(); ++i) {
    rows.push_back(static_cast<Index>(own.row(i).size() + outside.row(i).size()));
    for (const Index j : own.row(i)) rows.push_back(static_cast<Index>(a.first_row() + j));
    for (const Index j : outside.row(i)) rows.push_back(static_cast<Index>(a.off_diagonal->map->ghosts[j]));
    std::sort(rows.end() - std::ssize(own.row(i)) - std::ssize(outside.row(i)), rows.end());
  }
  HostPattern whole;
  for (const std::vector<Index>& of_rank : ranks.all_to_all(std::move(outgoing))) {
    for (auto row = of_rank.begin(); row != of_rank.end(); row += 1 + *row) {
      whole.columns.insert(whole.columns.end(), row + 1, row + 1 + *row);
      whole.starts.push_back(static_cast<Index>(whole.columns.size()));
    }
  }
  return whole;
}

// A matrix too large for one rank to hold its graph is taken for a cube.
template <class T>
FillEstimate fill_of(Context& context, const ExaminedMatrix<T>& matrix) {
  constexpr Count most_gathered = 200'000'000;
  const MatrixProperties& a = matrix.properties;
  if (const auto rows = static_cast<double>(a.rows); a.nnz > most_gathered)
    return {3 * std::cbrt(rows), 8 * rows * rows, 2 * rows * std::sqrt(rows)};
  HostPattern graph = whole_pattern(context, matrix.a);
  if (!a.symmetry.pattern_is_symmetric) graph = with_transpose(graph);
  const bool is_counted = needs_counted_fill(a) && context.ranks().is_first();
  return context.ranks().broadcast(0, is_counted ? count_fill(graph) : estimate_fill(graph));
}

// A in CSR, and the inverse of its diagonal, each with no set-up to speak of.
template <class T>
class PlainOperator final : public Operator<T> {
 public:
  PlainOperator(Index rows, DistBlockSpmv<T>* a, Span<const T> factors) : rows_(rows), a_(a), factors_(factors) {}

  Shape shape() const override { return {rows_, rows_}; }
  void apply(Span<const T> x, Span<T> y) override { a_->relax(x, {y}); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { apply(x, y); }
  Span<const T> diagonal() const override { return factors_; }
  Work work() const override { return {}; }

 private:
  Index rows_;
  DistBlockSpmv<T>* a_;
  Span<const T> factors_;
};

template <class T>
double soft_share_of(Context& context, const ExaminedMatrix<T>& matrix) {
  constexpr int steps = 11;
  const DistCsr<T>& a = matrix.a;
  Buffer<T> diagonal = diagonal_of(context, a.local);
  const Span<T> inverses = diagonal;
  const Count first_row = a.first_row();
  Buffer<T> r = tabulate<T>(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    const T entry = inverses[i];
    inverses[i] = is_zero(entry) ? T{} : T{1} / entry;
    return noise_of_row(first_row + i) * std::sqrt(modulus(entry));
  });
  DistPattern nodes;
  const DistBlockCsr<T> whole = to_dist_blocks(context, a, 1, nodes);
  DistBlockSpmv<T> spmv(context, whole, {}, whole.columns, GhostsIn::columns);
  PlainOperator<T> product(a.rows(), &spmv, {}), scaling(a.rows(), nullptr, inverses);
  const double sign = matrix.properties.sign();
  return undamped_share<T>(context, product, scaling, {sign, sign}, r, steps).value_or(Survey::indefinite);
}

}  // namespace

template <class T>
Survey survey_of(Context& context, const DeviceShape& device, const ExaminedMatrix<T>& matrix, NodeData<T> nodes,
                 Findings& findings) {
  return {.has_modes = nodes.dimensions > 0 || !nodes.near_null_vectors.empty(),
          .has_fields = !nodes.fields.empty(),
          .gpu_bandwidth = device.is_gpu ? context.ranks().all_reduce(Smallest{device.speeds.bandwidth}).value : 0,
          .block_size = [&context, &matrix,
                         given = nodes.block_size] { return given > 0 ? given : find_block_size(context, matrix.a); },
          .fill = [&] { return findings.fill ? *findings.fill : findings.fill.emplace(fill_of(context, matrix)); },
          .soft_share =
              [&] {
                return findings.soft_share ? *findings.soft_share
                                           : findings.soft_share.emplace(soft_share_of(context, matrix));
              }};
}

template Survey survey_of(Context&, const DeviceShape&, const ExaminedMatrix<double>&, NodeData<double>, Findings&);
template Survey survey_of(Context&, const DeviceShape&, const ExaminedMatrix<Complex>&, NodeData<Complex>, Findings&);

}  // namespace krylane::KRYLANE_BACKEND
