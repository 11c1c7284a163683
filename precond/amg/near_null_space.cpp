// Builds the rigid-body modes, and factors the near-null space on each aggregate by Cholesky QR.
#include "precond/amg/near_null_space.hpp"

#include "comm/reductions.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

struct Extents {
  Largest<double> along[3];

  KRYLANE_ANYWHERE Extents operator+(Extents other) const {
    for (int axis = 0; axis < 3; ++axis) other.along[axis] = other.along[axis] + along[axis];
    return other;
  }
};

// Positions are taken from the middle node, since a far origin would make rotations nearly translations.
struct NodePositions {
  Span<const double> points;
  Index stride;  // more than the dimensions if each unknown repeats its node's position
  Tile<double, 3> origin{};

  KRYLANE_DEVICE double at(Index node, int axis) const {
    return points[node * stride + axis] - (axis == 0 ? origin.sums[0] : axis == 1 ? origin.sums[1] : origin.sums[2]);
  }
};

NodePositions positions_from_middle(Context& context, RowRange nodes, Span<const double> points, int dimensions) {
  const Communicator& ranks = context.ranks();
  NodePositions positions{points, static_cast<Index>(points.size() / nodes.size())};
  if (dimensions == 0) return positions;
  const Count middle = ranks.all_reduce_max(nodes.end) - divide_up<Count>(ranks.all_reduce(nodes.size()), 2);
  if (nodes.contains(middle)) {
    context.download(positions.origin.sums, points.from((middle - nodes.first) * positions.stride).data(),
                     dimensions * sizeof(double));
  }
  positions.origin = ranks.all_reduce(positions.origin);
  return positions;
}

// The first unknowns of a node are taken for displacements. Two of them move in the plane in which the mesh is widest.
template <class T>
NearNullSpace<T> rigid_body_modes(Context& context, RowRange own_nodes, int size, Span<const double> points,
                                  int dimensions) {
  const auto nodes = static_cast<Index>(own_nodes.size());
  const Index rows = nodes * size;
  const NodePositions positions = positions_from_middle(context, own_nodes, points, dimensions);
  const int moves = std::min(dimensions, size), count = size + moves * (moves - 1) / 2;
  const Extents extents =
      dimensions == 0 ? Extents{} : global_sum<Extents>(context, nodes, [=] KRYLANE_DEVICE(Index node) {
        Extents own;
        for (int axis = 0; axis < 3; ++axis)
          own.along[axis] = {axis < dimensions ? std::fabs(positions.at(node, axis)) : 0};
        return own;
      });
  const auto [x, y, z] = extents.along;
  const double extent = (x + y + z).value;
  const int flat_axis = moves == 3 ? 3 : z.value <= std::min(x.value, y.value) ? 2 : y.value <= x.value ? 1 : 0;
  return {count, tabulate<T>(context, narrow(Count{rows} * count, "values of the near-null space"),
                             [=] KRYLANE_DEVICE(Index k) {
                               const Index node = k / count / size, unknown = k / count % size, mode = k % count;
                               if (mode < size) return unknown == mode ? 1.0 : 0.0;
                               const int one = mode - size, other = (one + 1) % moves;
                               if (extent == 0 || (unknown != one && unknown != other)) return 0.0;
                               const int across = unknown == one ? other : one;
                               const double arm = positions.at(node, across < flat_axis ? across : across + 1) / extent;
                               return unknown == one ? -arm : arm;
                             })};
}

// In place, on the upper triangle of a Gram matrix.
template <class T>
KRYLANE_DEVICE void factor_gram(Span<T> r, int count) {
  constexpr double dependent = 1e-12;
  for (int p = 0; p < count; ++p) {
    const double squared_norm = real_part(r[p * count + p]);
    for (int m = 0; m < p; ++m) {
      for (int q = p; q < count; ++q) r[p * count + q] -= conjugate(r[m * count + p]) * r[m * count + q];
    }
    const double pivot = real_part(r[p * count + p]);
    const double scale = pivot > dependent * squared_norm ? 1 / std::sqrt(pivot) : 0;
    r[p * count + p] = pivot;
    for (int q = p; q < count; ++q) r[p * count + q] = scale * r[p * count + q];
  }
}

}  // namespace

template <class T>
NearNullSpace<T> finest_near_null_space(Context& context, RowRange nodes, int block_size, const NodeData<T>& given) {
  const auto rows = static_cast<Index>(nodes.size() * block_size);
  if (const Span<const T> vectors = given.near_null_vectors; !vectors.empty()) {
    const auto count = static_cast<int>(vectors.size() / rows);
    return {count, tabulate<T>(context, rows * count,
                               [=] KRYLANE_DEVICE(Index k) { return vectors[k % count * rows + k / count]; })};
  }
  if (block_size == 1) return {};
  const bool has_rotations = block_size + 3 <= largest_block;
  return rigid_body_modes<T>(context, nodes, block_size, given.coordinates, has_rotations ? given.dimensions : 0);
}

template <class T>
NearNullSpace<T> coarse_near_null_space(Context& context, const NearNullSpace<T>& fine, int block_size,
                                        const Aggregates& aggregates, const Pattern& members) {
  if (fine.values.empty()) return {};
  const int count = fine.count, square = count * count;
  Buffer<T> factors(context, Count{members.rows()} * square);
  const PatternView listed = members.view();
  const Span<const Index> aggregate_of = aggregates.of_node;
  const Span<const T> b = fine.values;
  const Span<T> r = factors;
  reduce_groups<T>(
      context, members.rows() * square, team_size(context.shape(), members.profile.mean(), 64),
      [=] KRYLANE_DEVICE(Index item, Team team) {
        const Index own = item / square, p = item % square / count, q = item % count;
        T sum{};
        for (Index k = listed.starts[own] + team.lane; q >= p && k < listed.starts[own + 1]; k += team.size) {
          const Index node = listed.columns[k];
          if (aggregate_of[node] != own) continue;
          for (Index row = node * block_size; row < (node + 1) * block_size; ++row)
            sum += conjugate(b[row * count + p]) * b[row * count + q];
        }
        return sum;
      },
      [=] KRYLANE_DEVICE(Index item, T sum) { r[item] = sum; });
  Halo<T> halo(context, *aggregates.map, square, Adjoint::needed);
  halo.add_to_owners(r);
  for_each(context, static_cast<Index>(aggregates.map->own.size()),
           [=] KRYLANE_DEVICE(Index own) { factor_gram(r.subspan(Count{own} * square, square), count); });
  halo.update_ghosts(r);
  return {count, std::move(factors)};
}

template NearNullSpace<double> finest_near_null_space(Context&, RowRange, int, const NodeData<double>&);
template NearNullSpace<Complex> finest_near_null_space(Context&, RowRange, int, const NodeData<Complex>&);
template NearNullSpace<double> coarse_near_null_space(Context&, const NearNullSpace<double>&, int, const Aggregates&,
                                                      const Pattern&);
template NearNullSpace<Complex> coarse_near_null_space(Context&, const NearNullSpace<Complex>&, int, const Aggregates&,
                                                       const Pattern&);

}  // namespace krylane::KRYLANE_BACKEND
