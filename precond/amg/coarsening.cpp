// The steps of smoothed aggregation on one level: strength, aggregates, prolongator and Galerkin product.
#include "precond/amg/coarsening.hpp"

#include "core/parallel.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// A rank may take several times its share of a limit, and any amount that is small for one.
NnzLimit limit_in_blocks(Count most_scalars, double share, int block_size) {
  constexpr double imbalance = 8, small = 1e7;
  const auto most = static_cast<double>(most_scalars);
  const double on_rank = std::min({most, std::max(imbalance * share * most, small), double{index_limit}});
  return {static_cast<Count>(on_rank) / block_size, most_scalars / block_size};
}

// False if one of them would pass its limit, which counts scalars.
bool find_patterns(Context& context, const DistPattern& a, BlockShape of_p, Count most_nnz, Coarsening& found) {
  constexpr Count room_for_ap = 4;
  const Communicator& ranks = context.ranks();
  const double share = a.local->nnz() / ranks.all_reduce<double>(a.local->nnz());
  const NnzLimit on_the_way = limit_in_blocks(room_for_ap * most_nnz, share, of_p.size());
  found.p = prolongator_pattern(context, *a.local, found.strength, found.aggregates, on_the_way.on_rank);
  if (!on_the_way.admits(ranks, found.p)) return false;
  found.ap = DistProduct::analyse(context, a, {found.p, found.aggregates.map}, on_the_way);
  if (!found.ap) return false;
  found.r = transpose(context, *found.p);
  found.coarse = DistAdjointProduct::analyse(context, *found.r.pattern, *found.aggregates.map, found.ap->pattern(),
                                             limit_in_blocks(most_nnz, share, of_p.columns * of_p.columns));
  if (!found.coarse) return false;

  const GhostedPattern& coarse = found.coarse->pattern();
  const Communicator& members = found.coarse_ranks = ranks.split(coarse.own.size() > 0);
  members.together([&] {
    found.coarse_columns =
        std::make_shared<const GhostMap>(members, RowBlocks::of_sizes(members, coarse.own.size()), coarse.ghosts);
  });
  return true;
}

template <class T>
Buffer<double> coarse_magnitudes(Context& context, const BlockCsr<T>& restriction, Span<const double> magnitudes,
                                 Span<const T> diagonal) {
  Buffer<double> coarse(context, restriction.rows());
  const BlockView r = restriction.view();
  const Span<const T> values = *restriction.values;
  const Span<double> out = coarse;
  reduce_groups<double>(
      context, restriction.rows(), setup_lanes(context.shape(), restriction.pattern->profile),
      [=] KRYLANE_DEVICE(Index row, Team team) {
        const Index node = row / r.block.rows, offset = row % r.block.rows * r.stride(node);
        double sum = 0;
        for (Index k = r.starts[node] + team.lane; k < r.starts[node + 1]; k += team.size) {
          for (int c = 0; c < r.block.columns; ++c) {
            const Index i = r.columns[k] * r.block.columns + c;
            sum += abs2(values[r.corner(node, k) + offset + c]) *
                   (magnitudes.empty() ? modulus(diagonal[i]) : magnitudes[i]);
          }
        }
        return sum;
      },
      [=] KRYLANE_DEVICE(Index row, double sum) { out[row] = sum; });
  return coarse;
}

// A vector that its aggregate has dropped has no magnitude, and takes the largest of its node.
template <class T>
void mend_null_rows(Context& context, BlockView a, Span<const double> magnitudes, Pin pin, Span<T> values) {
  constexpr double rounding = 16 * epsilon;
  const int size = a.block.rows;
  for_each(context, static_cast<Index>(a.starts.size() - 1) * size, [=] KRYLANE_DEVICE(Index row) {
    const Index node = row / size, r = row % size, k = a.find(node, node);
    if (k == no_index) return;
    T& entry = values[a.corner(node, k) + r * a.stride(node) + r];
    if ((pin.sign == 0 ? modulus(entry) : pin.sign * real_part(entry)) > rounding * magnitudes[row]) return;
    double magnitude = magnitudes[row];
    for (int other = 0; magnitudes[row] == 0 && other < size; ++other)
      magnitude = std::fmax(magnitude, magnitudes[node * size + other]);
    entry = (pin.sign < 0 ? -1 : 1) * (magnitude > 0 ? magnitude : pin.size);
  });
}

}  // namespace

template <class T>
CoarseningEnd coarsen(Context& context, const DistBlockCsr<T>& a, Span<const T> diagonal,
                      const CoarseningLimits& limits, Coarsening& found) {
  constexpr double least_reduction = 0.8;
  found.strength = strength_of(context, a, diagonal, limits.threshold);
  found.aggregates = aggregate(context, a.dist_pattern(), found.strength, [&](Count count) {
    return count * limits.modes <= limits.coarsest_rows ? count : divide_up<Count>(limits.rows_on_rank, limits.modes);
  });
  const auto coarse_rows = static_cast<double>(found.aggregates.count() * limits.modes);
  if (coarse_rows == 0) return CoarseningEnd::nothing_strong;
  if (coarse_rows > least_reduction * context.ranks().template all_reduce<double>(a.rows()))
    return CoarseningEnd::stalled;
  const BlockShape of_p{a.block.rows, limits.modes};
  if (find_patterns(context, a.dist_pattern(), of_p, limits.smoothed_nnz, found)) return CoarseningEnd::none;
  found.strength = {};
  return find_patterns(context, a.dist_pattern(), of_p, limits.coarse_nnz, found) ? CoarseningEnd::none
                                                                                  : CoarseningEnd::filled_in;
}

template <class T>
LevelSystem<T> coarse_system(Context& context, LevelSystem<T> fine, Buffer<T> diagonal, Coarsening& coarsening,
                             Refresh refresh, JacobiStep<T> step, Pin pin, StoredAs stored, Transfers<T>& transfers) {
  const SharedGhostMap aggregates = coarsening.aggregates.map, columns = coarsening.coarse_columns;
  const int size = fine.a.block.rows, modes = fine.near_null_space.count;
  if (Buffer<T>& vectors = fine.near_null_space.values; !vectors.empty())
    vectors = with_ghosts(context, *fine.a.columns, std::move(vectors), size * modes);
  LevelSystem<T> coarse{
      {}, coarse_near_null_space(context, fine.near_null_space, size, coarsening.aggregates, *coarsening.r.pattern)};
  BlockCsr<T> p = prolongator<T>(context, fine.a, coarsening.strength, coarsening.aggregates, coarsening.p, step,
                                 fine.near_null_space, coarse.near_null_space);
  const BlockCsr<T> r = adjoint_of(context, p, coarsening.r);
  coarse.magnitudes = coarse_magnitudes<T>(context, r, fine.magnitudes, std::exchange(diagonal, {}));
  Halo<double>(context, *aggregates, modes, Adjoint::needed).add_to_owners(coarse.magnitudes);

  // What is not kept is freed as soon as its product is done.
  Coarsening spent;
  if (refresh == Refresh::unused) std::swap(spent, coarsening);
  const Coarsening& products = refresh == Refresh::unused ? spent : coarsening;
  spent.aggregates = {};
  spent.strength = {};
  spent.r = {};
  BlockCsr<T> ap = products.ap->template multiply<T>(context, std::exchange(fine, {}).a, p);
  spent.ap.reset();
  transfers.p.emplace(context, std::exchange(p, {}), stored, aggregates, GhostsIn::columns);
  const DistAdjointProduct& product = *products.coarse;
  Buffer<T> values = product.multiply(context, r, std::move(ap));
  const BlockView view{product.pattern().local->view(), {modes, modes}};
  mend_null_rows<T>(context, view, coarse.magnitudes, pin, values);
  coarse.a = {{product.pattern().local, view.block, std::move(values)}, columns};
  transfers.r.emplace(context, r, stored, aggregates, GhostsIn::rows);
  return coarse;
}

template CoarseningEnd coarsen(Context&, const DistBlockCsr<double>&, Span<const double>, const CoarseningLimits&,
                               Coarsening&);
template CoarseningEnd coarsen(Context&, const DistBlockCsr<Complex>&, Span<const Complex>, const CoarseningLimits&,
                               Coarsening&);
template LevelSystem<double> coarse_system(Context&, LevelSystem<double>, Buffer<double>, Coarsening&, Refresh,
                                           JacobiStep<double>, Pin, StoredAs, Transfers<double>&);
template LevelSystem<Complex> coarse_system(Context&, LevelSystem<Complex>, Buffer<Complex>, Coarsening&, Refresh,
                                            JacobiStep<Complex>, Pin, StoredAs, Transfers<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
