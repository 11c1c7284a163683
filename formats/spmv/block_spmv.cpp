// The kernels of SpMV in block CSR. A team of lanes takes a row, or three rows of a node, which then share their loads
// of columns and of x. On a GPU, short scalar rows are streamed instead.
#include "formats/spmv/block_spmv.hpp"

#include "core/parallel.hpp"
#include "formats/spmv/block_spmm.hpp"

#ifdef KRYLANE_GPU_PASS
#include "formats/spmv/gpu/csr_stream.hpp"
#else
#include "formats/spmv/cpu/block_dots.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr Index blocks_in_piece = 1024;
constexpr double values_per_lane = 8;

constexpr int tile_height(BlockShape block) { return block.rows % 3 == 0 ? 3 : 1; }

template <class T, class Stored, int height, bool is_scalar>
struct TileDots {
  BlockView a;
  const Index* ends;  // no Span, since nvcc makes a slower kernel of a lambda above 128 bytes
  Span<const Stored> values;
  Span<const T> x;
  std::uint64_t over_width;  // a product with it, less the low 32 bits, divides by the blocks' width
  bool is_short_stencil;     // a CPU then predicts a plain loop

  KRYLANE_ANYWHERE int tiles() const { return is_scalar ? 1 : a.block.rows / height; }

  // The sum over a node's blocks from `first` and below `end`.
  KRYLANE_DEVICE Tile<T, height> over(Index node, int tile, Index first, Index end, [[maybe_unused]] Team team) const {
    const int width = is_scalar ? 1 : a.block.columns;
    const Index stride = is_scalar ? 0 : a.stride(node);
    const Index corner = is_scalar ? first : a.corner(node, first) + tile * height * stride;
    Tile<T, height> dots;
#ifdef KRYLANE_GPU_PASS
    constexpr int batch = height == 1 ? 4 : 2;  // of loads in flight
    const Index length = (end - first) * width;
    for (Index along = team.lane; along < length; along += batch * team.size) {
      Index column[batch];
      Stored value[batch][height];
      T factor[batch];
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) {
        const Index t = along + u * team.size, block = is_scalar ? t : static_cast<Index>(t * over_width >> 32);
        column[u] =
            t < length ? (a.columns[first + block] - (is_scalar ? 0 : block)) * width + (is_scalar ? 0 : t) : no_index;
        KRYLANE_UNROLL
        for (int h = 0; h < height; ++h) value[u][h] = t < length ? values[corner + h * stride + t] : Stored{};
      }
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) factor[u] = column[u] == no_index ? T{} : x[column[u]];
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) {
        KRYLANE_UNROLL
        for (int h = 0; h < height; ++h) dots.sums[h] += to_double(value[u][h]) * factor[u];
      }
    }
#else
    if constexpr (!is_complex<T> && is_scalar) {
      if (!is_short_stencil && end + 3 <= values.size()) return {{scalar_row_dot(values, a.columns, first, end, x)}};
    } else if constexpr (!is_complex<T> && height == 3) {
      const Span<const Index> columns = a.columns.subspan(first, end - first);
      if (width == 6) return three_row_dots<6>(values, corner, stride, columns, x);
      if (width == 3 && first < end && end < a.columns.size() && 3 * a.columns[end - 1] + 3 < x.size())
        return three_row_dots<3>(values, corner, stride, columns, x);
    }
    for (Index k = first, at = corner; k < end; ++k) {
      for (int q = 0; q < width; ++q, ++at) {
        const T factor = x[a.columns[k] * width + q];
        for (int h = 0; h < height; ++h) dots.sums[h] += to_double(values[at + h * stride]) * factor;
      }
    }
#endif
    return dots;
  }
};

// Takes a row's sum, and returns its term of with^H y.
template <class T>
struct RelaxedRow {
  Relaxation<T> step;
  double scale;

  KRYLANE_DEVICE T operator()(Index i, T sum) const {
    T y = step.weight * ((step.b.empty() ? T{} : step.b[i]) - scale * sum);
    if (!step.diagonal.empty()) y = step.diagonal[i] * y;
    if (!step.base.empty()) y += step.base[i];
    const T term = step.with.empty() ? T{} : conjugate(step.with[i]) * y;
    step.y[i] = y;
    return term;
  }

#ifdef KRYLANE_GPU_PASS
  __device__ void prefetch_row(Index i) const {
    prefetch_unless_empty(step.b, i);
    prefetch_unless_empty(step.diagonal, i);
    prefetch_unless_empty(step.base, i);
  }
#endif
};

template <class T>
struct SpmvPieces {
  Span<const Index> first;
  Span<T> sums;
};

template <class T, class Stored, int height, bool is_scalar>
void sum_pieces(Context& context, const TileDots<T, Stored, height, is_scalar>& dots, SpmvPieces<T> pieces) {
  reduce_groups<Tile<T, height>>(
      context, static_cast<Index>(pieces.sums.size() / height), context.shape().lane_width,
      [=] KRYLANE_DEVICE(Index item, Team team) {
        const Index piece = item / dots.tiles();
        const Index node = first_not_below(pieces.first, 0, static_cast<Index>(pieces.first.size()), piece + 1) - 1;
        const Index first = dots.a.starts[node] + (piece - pieces.first[node]) * blocks_in_piece;
        const Index left = dots.ends[node] - first;
        return dots.over(node, item % dots.tiles(), first, first + (left < blocks_in_piece ? left : blocks_in_piece),
                         team);
      },
      [=] KRYLANE_DEVICE(Index item, Tile<T, height> tile) {
        for (int h = 0; h < height; ++h) pieces.sums[item * height + h] = tile.sums[h];
      });
}

template <class T, class Stored, int height, bool is_scalar>
void relax_tiles(Context& context, TileDots<T, Stored, height, is_scalar> dots, SpmvPieces<T> pieces, Index first_node,
                 int lanes, RelaxedRow<T> finish, Span<T> parts) {
  if constexpr (on_gpu) sum_pieces(context, dots, pieces);
  dots.a.starts = dots.a.starts.from(first_node);
  dots.ends += first_node;
  if (!pieces.first.empty()) pieces.first = pieces.first.from(first_node);
  reduce_groups<Tile<T, height>>(
      context, static_cast<Index>(finish.step.y.size() / height), lanes,
      [=] KRYLANE_DEVICE(Index item, Team team) {
        const Index node = item / dots.tiles(), tile = item % dots.tiles();
        const Index first = dots.a.starts[node], end = dots.ends[node];
        if (!on_gpu || end - first <= blocks_in_piece) return dots.over(node, tile, first, end, team);
        Tile<T, height> sum;
        for (Index piece = pieces.first[node] + team.lane; piece < pieces.first[node + 1]; piece += team.size) {
          for (int h = 0; h < height; ++h) sum.sums[h] += pieces.sums[(piece * dots.tiles() + tile) * height + h];
        }
        return sum;
      },
      [=] KRYLANE_DEVICE(Index item, Tile<T, height> tile) {
        T dot{};
        KRYLANE_UNROLL
        for (int h = 0; h < height; ++h) dot += finish(item * height + h, tile.sums[h]);
        return dot;
      },
      parts);
}

// Such rows are few, so there is one kernel for all shapes and both precisions.
template <class T>
struct GhostTerms {
  BlockView a;
  Span<const Index> own_ends;
  Index own_columns;
  Span<const T> values;
  Span<const Single<T>> singles;
  Span<const T> ghosts;

  KRYLANE_DEVICE T of_row(Index node, int r, Team team) const {
    const int width = a.block.columns;
    T sum{};
    for (Index k = own_ends[node] + team.lane; k < a.starts[node + 1]; k += team.size) {
      const Index at = a.corner(node, k) + r * a.stride(node), column = (a.columns[k] - own_columns) * width;
      for (int q = 0; q < width; ++q)
        sum += (values.empty() ? to_double(singles[at + q]) : values[at + q]) * ghosts[column + q];
    }
    return sum;
  }
};

Buffer<Index> ends_of_own_columns(Context& context, const Pattern& pattern, Index own) {
  const PatternView a = pattern.view();
  return tabulate<Index>(context, pattern.rows(), [=] KRYLANE_DEVICE(Index i) {
    return a.length(i) == 0 || a.columns[a.starts[i + 1] - 1] < own ? a.starts[i + 1] : a.seek(i, own);
  });
}

Buffer<Index> rows_with_ghosts(Context& context, Span<const Index> starts, Span<const Index> own_ends) {
  return select(context, static_cast<Index>(own_ends.size()),
                [=] KRYLANE_DEVICE(Index i) { return own_ends[i] < starts[i + 1]; });
}

template <class T>
Buffer<Single<T>> to_singles(Context& context, Span<const T> values, double factor) {
  return tabulate<Single<T>>(context, static_cast<Index>(values.size()),
                             [=] KRYLANE_DEVICE(Index k) { return to_single(factor * values[k]); });
}

Buffer<Index> count_block_pieces(Context& context, Span<const Index> starts, Span<const Index> ends) {
  return starts_of(context, static_cast<Index>(ends.size()), [=] KRYLANE_DEVICE(Index i) {
    const Index length = ends[i] - starts[i];
    return length <= blocks_in_piece ? 0 : divide_up(length, blocks_in_piece);
  });
}

}  // namespace

template <class T>
BlockSpmv<T>::BlockSpmv(Context& context, const BlockCsr<T>& matrix, StoredAs stored, Index ghosts)
    : context_(context),
      pattern_(matrix.pattern),
      block_(matrix.block),
      lanes_(team_size(context.shape(), pattern_->profile.mean() * block_.columns, values_per_lane)),
      own_columns_(pattern_->column_count - ghosts) {
  if (ghosts > 0) {
    own_ends_ = ends_of_own_columns(context, *pattern_, own_columns_);
    boundary_ = rows_with_ghosts(context, pattern_->starts, own_ends_);
    ghost_lanes_ = setup_lanes(context.shape(), pattern_->profile);
  }
  if (block_.size() == 1 && is_worth_streaming(context.shape(), pattern_->nnz()))
    chunks_ = cut_chunks(context, *pattern_, sizeof(T));
  parts_ =
      Buffer<T>(context, own_parts() + part_count(static_cast<Index>(boundary_.size()) * block_.rows, ghost_lanes_));
  if (stored.is_single) {
    scale_ = stored.scale;
    singles_ = to_singles<T>(context, *matrix.values, 1 / scale_);
  } else {
    values_ = matrix.values;
  }
  if (!on_gpu || pattern_->profile.longest <= blocks_in_piece) return;
  first_piece_ = count_block_pieces(context, pattern_->starts, own_ends());
  piece_sums_ = Buffer<T>(context, Count{first_piece_.read(matrix.nodes())} * block_.rows);
}

template <class T>
Index BlockSpmv<T>::own_parts() const {
  return !chunks_.empty() ? chunks_.count() : part_count(shape().rows / tile_height(block_), lanes_);
}

template <class T>
BlockRows<T> BlockSpmv<T>::own_blocks() const {
  return {{pattern_->view(), block_},
          values_ ? *values_ : Span<const T>{},
          singles_,
          scale_,
          pattern_->profile.mean(),
          pattern_->starts,
          own_ends()};
}

template <class T>
Span<const T> BlockSpmv<T>::relax(Span<const T> x, const Relaxation<T>& step, Index first_node) {
  if (step.is_batch) {
    BlockRows<T> rows = own_blocks();
    rows.first_node = first_node;
    relax_batch(context_, rows, x, step);
    return {};
  }
  const Span<T> parts = step.with.empty() ? Span<T>{} : Span<T>(parts_);
  const auto run = [&]<class Stored>(Span<const Stored> values) {
    const BlockView a{pattern_->view(), block_};
#ifdef KRYLANE_GPU_PASS
    if (!chunks_.empty() && step.y.size() == shape().rows) {
      return stream_product<T, Stored>(context_, chunks_, {a, values.data(), x.subspan(0, own_columns_)},
                                       RelaxedRow<T>{step, scale_}, parts);
    }
#endif
    const std::uint64_t over_width = divide_up<std::uint64_t>(std::uint64_t{1} << 32, block_.columns);
    const bool is_stencil =
        pattern_->profile.longest <= 8 && pattern_->profile.mean() > 0.9 * pattern_->profile.longest;
    const auto with = [&](auto dots) {
      relax_tiles(context_, dots, {first_piece_, piece_sums_}, first_node, lanes_, {step, scale_}, parts);
    };
    if (block_.size() == 1)
      return with(TileDots<T, Stored, 1, true>{a, own_ends().data(), values, x, over_width, is_stencil});
    if (tile_height(block_) == 3)
      return with(TileDots<T, Stored, 3, false>{a, own_ends().data(), values, x, over_width, is_stencil});
    with(TileDots<T, Stored, 1, false>{a, own_ends().data(), values, x, over_width, is_stencil});
  };
  values_ ? run(Span<const T>(*values_)) : run(Span<const Single<T>>(std::as_const(singles_)));
  return parts;
}

template <class T>
void BlockSpmv<T>::add_ghost_terms(Span<const T> ghosts, const Relaxation<T>& step) {
  if (step.is_batch) {
    BlockRows<T> rows = own_blocks();
    rows.firsts = std::exchange(rows.ends, rows.a.starts.from(1));
    rows.first_column = own_columns_;
    rows.nodes = std::as_const(boundary_);
    if (!boundary_.empty()) relax_batch<T>(context_, rows, ghosts, {step.y, step.y, {}, step.weight, step.diagonal});
    return;
  }
  const GhostTerms<T> terms{{pattern_->view(), block_},           own_ends(), own_columns_,
                            values_ ? *values_ : Span<const T>{}, singles_,   ghosts};
  const Span<const Index> nodes = boundary_;
  const int height = block_.rows;
  const double scale = scale_;
  reduce_groups<T>(
      context_, static_cast<Index>(nodes.size()) * height, ghost_lanes_,
      [=] KRYLANE_DEVICE(Index item, Team team) { return terms.of_row(nodes[item / height], item % height, team); },
      [=] KRYLANE_DEVICE(Index item, T sum) {
        const Index i = nodes[item / height] * height + item % height;
        T change = -step.weight * (scale * sum);
        if (!step.diagonal.empty()) change = step.diagonal[i] * change;
        step.y[i] += change;
        return step.with.empty() ? T{} : conjugate(step.with[i]) * change;
      },
      step.with.empty() ? Span<T>{} : Span<T>(parts_).from(own_parts()));
}

template <class T>
Work BlockSpmv<T>::work() const {
  const double blocks = pattern_->nnz(), nnz = blocks * block_.size();
  const auto [rows, columns] = shape();
  return {nnz * (values_ ? sizeof(T) : sizeof(Single<T>)) + (blocks + pattern_->rows()) * sizeof(Index) +
              (1.0 * rows + columns) * sizeof(T),
          nnz * flops_per_multiply_add<T>};
}

template class BlockSpmv<double>;
template class BlockSpmv<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
