// The kernel of SpMM. A CPU thread keeps a whole batch in its vector registers. On a GPU, interleaved teams take a
// row's pairs of vectors, and so share its entries and read x in whole sectors.
#include "formats/spmv/block_spmm.hpp"

#include "core/parallel.hpp"

#ifndef KRYLANE_GPU_PASS
#include "core/cpu/four.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
constexpr int pack_size = on_gpu ? (is_complex<T> ? 1 : 2) : batch_width;

template <class T>
struct alignas(16) Pack {
  T of[pack_size<T>];
};

template <class T, class Stored, int height>
struct BatchDots {
  static constexpr int size = pack_size<T>, packs = batch_width / size;

  const Index *starts, *columns, *firsts, *ends, *nodes;
  const Stored* values;
  const Pack<T>* x;
  const Pack<T>* b_ahead;    // what the finish will read, if it takes the items in order
  std::uint64_t over_width;  // a product with it, less the low 32 bits, divides by the blocks' width
  int width, tiles;
  Index first_node, first_column;

  KRYLANE_DEVICE Index node_of(Index item) const {
    const Index place = tiles == 1 ? item / packs : item / packs / tiles;
    return nodes == nullptr ? first_node + place : nodes[place];
  }
  KRYLANE_DEVICE int tile_of(Index item) const { return tiles == 1 ? 0 : item / packs % tiles; }

  KRYLANE_DEVICE Tile<T, height * size> operator()(Index item, [[maybe_unused]] Team team) const {
    const Index node = node_of(item), first = firsts[node], length = (ends[node] - first) * width;
    const Index stride = (starts[node + 1] - starts[node]) * width;
    const Stored* const row = values + starts[node] * (tiles * height * width) + tile_of(item) * height * stride +
                              (first - starts[node]) * width;
    Tile<T, height * size> dots;
    const auto add = [&](const Stored(&entries)[height], const Pack<T>& factors) {
      KRYLANE_UNROLL
      for (int h = 0; h < height; ++h) {
        const auto value = to_double(entries[h]);
        KRYLANE_UNROLL
        for (int c = 0; c < size; ++c) dots.sums[h * size + c] += value * factors.of[c];
      }
    };
    const auto factors_at = [&](Index t) -> const Pack<T>& {
      const auto block = static_cast<Index>(t * over_width >> 32);
      return x[((columns[first + block] - first_column - block) * width + t) * packs + item % packs];
    };
    Index t = team.lane;
#ifdef KRYLANE_GPU_PASS
    // Or each turn of the loop would wait for memory before it could ask for x.
    constexpr int sector = 32, values_in_sector = sector / sizeof(Stored), columns_in_sector = sector / sizeof(Index);
    const int thread = team.lane * packs + item % packs, threads = team.size * packs;
    for (Index at = thread * values_in_sector; at < length; at += threads * values_in_sector) {
      KRYLANE_UNROLL
      for (int h = 0; h < height; ++h) prefetch(row + h * stride + at);
    }
    for (Index at = thread * columns_in_sector; at * width < length; at += threads * columns_in_sector)
      prefetch(columns + first + at);
    if (team.lane == 0 && b_ahead != nullptr) {
      KRYLANE_UNROLL
      for (int h = 0; h < height; ++h) prefetch(b_ahead + (item / packs * height + h) * packs + item % packs);
    }
#else
    if constexpr (!is_complex<T>) {
      Four sums[height][size / 4]{};  // the compiler would not keep them in registers by itself
      for (; t < length; ++t) {
        prefetch_ahead(Span(row, 0), height * t, 1);
        const double* const factors = factors_at(t).of;
        KRYLANE_UNROLL
        for (int h = 0; h < height; ++h) {
          const double value = row[h * stride + t];
          KRYLANE_UNROLL
          for (int f = 0; f < size / 4; ++f) add_product(sums[h][f], factors + 4 * f, Four{value, value, value, value});
        }
      }
      std::memcpy(dots.sums, sums, sizeof sums);
    }
#endif
    constexpr int in_flight = on_gpu ? 2 : 1;  // more would cost registers, and so resident threads
    for (; t < length; t += in_flight * team.size) {
      Stored entries[in_flight][height];
      Pack<T> factors[in_flight];
      KRYLANE_UNROLL
      for (int u = 0; u < in_flight; ++u) {
        const Index at = t + u * team.size;
        KRYLANE_UNROLL
        for (int h = 0; h < height; ++h) entries[u][h] = at < length ? row[h * stride + at] : Stored{};
        factors[u] = factors_at(at < length ? at : t);
      }
      KRYLANE_UNROLL
      for (int u = 0; u < in_flight; ++u) add(entries[u], factors[u]);
    }
    return dots;
  }
};

template <class T>
const Pack<T>* as_packs(Span<const T> batch) {
  return batch.empty() ? nullptr : reinterpret_cast<const Pack<T>*>(batch.data());
}

template <class T, class Stored, int height>
void relax_packs(Context& context, const BlockRows<T>& rows, const Stored* values, Span<const T> x,
                 const Relaxation<T>& step) {
  using Dots = BatchDots<T, Stored, height>;
  const BlockShape block = rows.a.block;
  const Dots dots{rows.a.starts.data(),
                  rows.a.columns.data(),
                  rows.firsts.data(),
                  rows.ends.data(),
                  rows.nodes.data(),
                  values,
                  as_packs(x),
                  rows.nodes.empty() ? as_packs(step.b) : nullptr,
                  divide_up<std::uint64_t>(std::uint64_t{1} << 32, block.columns),
                  block.columns,
                  block.rows / height,
                  rows.first_node,
                  rows.first_column};
  const Count nodes = rows.nodes.empty() ? step.y.size() / batch_width / block.rows : rows.nodes.size();
  const auto items = static_cast<Index>(nodes * dots.tiles * Dots::packs);

  // Teams cost a sum over their lanes, and pay only for long rows or where the items are too few to fill the device.
  constexpr Index many_items = 200'000;
  const DeviceShape& device = context.shape();
  const int most_lanes = std::max(device.lane_width / Dots::packs, team_size(device, device.resident_threads, items));
  const int lanes =
      std::min(team_size(device, rows.mean_blocks * block.columns, items < many_items ? 8 : 32), most_lanes);
  auto* const y = reinterpret_cast<Pack<T>*>(step.y.data());
  const Pack<T>*const base = as_packs(step.base), *const b = as_packs(step.b);
  const T* const diagonal = step.diagonal.data();
  const double weight = step.weight, scale = rows.scale;
  const Index* const list = dots.nodes;
  const int tiles = dots.tiles;
  reduce_interleaved_groups<Tile<T, height * Dots::size>>(
      context, items, lanes, Dots::packs, dots, [=] KRYLANE_DEVICE(Index item, Tile<T, height * Dots::size> tile) {
        const Index place = item / Dots::packs;
        const Index first_row = height * (list == nullptr ? place : list[place / tiles] * tiles + place % tiles);
        KRYLANE_UNROLL
        for (int h = 0; h < height; ++h) {
          const Index at = (first_row + h) * Dots::packs + item % Dots::packs;
          const T factor = diagonal == nullptr ? T{weight} : weight * diagonal[first_row + h];
          const Pack<T> of_b = b == nullptr ? Pack<T>{} : b[at];
          Pack<T> next = base == nullptr ? Pack<T>{} : base[at];
          KRYLANE_UNROLL
          for (int c = 0; c < Dots::size; ++c)
            next.of[c] += factor * (of_b.of[c] - scale * tile.sums[h * Dots::size + c]);
          y[at] = next;
        }
      });
}

}  // namespace

template <class T>
void relax_batch(Context& context, const BlockRows<T>& rows, Span<const T> x, const Relaxation<T>& step) {
  const auto run = [&]<class Stored>(const Stored* values) {
    rows.a.block.rows % 3 == 0 ? relax_packs<T, Stored, 3>(context, rows, values, x, step)
                               : relax_packs<T, Stored, 1>(context, rows, values, x, step);
  };
  rows.singles.empty() ? run(rows.values.data()) : run(rows.singles.data());
}

template void relax_batch(Context&, const BlockRows<double>&, Span<const double>, const Relaxation<double>&);
template void relax_batch(Context&, const BlockRows<Complex>&, Span<const Complex>, const Relaxation<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
