// Smooths the tentative prolongator by one step of Jacobi's method (Vanek, Mandel and Brezina, 1996).
//
// The tentative one is never stored. The term of a weak neighbour, or of one that the pattern has no room for, goes to
// the node's own aggregate. For a scalar problem that is the usual filtering, and for any other it keeps the near-null
// space in the range all the same.
#include "precond/amg/prolongator.hpp"

#include "core/parallel.hpp"
#include "precond/amg/interpolation.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
void smooth_constant(Context& context, Interpolation from, Span<const T> values, const Pattern& pattern,
                     JacobiStep<T> step, Span<T> out) {
  const PatternView p = pattern.view();
  const auto finish = [=] KRYLANE_DEVICE(Index i, Index entry, T sum) {
    out[entry] = T(p.columns[entry] == from.aggregate_of[i] ? 1 : 0) - step.weight * (step.diagonal[i] * sum);
  };
#ifdef KRYLANE_GPU_PASS
  const auto sum_of = [=] KRYLANE_DEVICE(Index i, Index entry, Team team) {
    T sum{};
    from.for_each_term(p, i, p.columns[entry], team,
                       [&](Index k, bool counts) { sum += (counts ? 1.0 : 0.0) * values[k]; });
    return sum;
  };
  const DeviceShape& device = context.shape();
  const Index rows = pattern.rows(), nnz = pattern.nnz();
  const int lanes = std::min(team_size(device, static_cast<double>(values.size()) / std::max(rows, 1), 4),
                             team_size(device, 2.0 * device.resident_threads, nnz));
  if (lanes == 1) {
    return for_each_nonzero(context, p.starts, nnz,
                            [=] KRYLANE_DEVICE(Index i, Index entry) { finish(i, entry, sum_of(i, entry, {})); });
  }
  // A coarse level has few rows, but long ones.
  const auto row_of = [=] KRYLANE_DEVICE(Index entry) { return first_not_below(p.starts, 0, rows, entry + 1) - 1; };
  reduce_groups<T>(
      context, nnz, lanes, [=] KRYLANE_DEVICE(Index entry, Team team) { return sum_of(row_of(entry), entry, team); },
      [=] KRYLANE_DEVICE(Index entry, T sum) { finish(row_of(entry), entry, sum); });
#else
  for_each(context, pattern.rows(), [=](Index i) {
    T sums[most_sources]{};
    from.for_each_place(p, i,
                        [&](Index k, Index place, bool counts) { sums[place] += (counts ? 1.0 : 0.0) * values[k]; });
    for (Index t = 0; t < p.length(i); ++t) finish(i, p.starts[i] + t, sums[t]);
  });
#endif
}

// row = row R^-1, where a zero row of R stands for a vector that was dropped.
template <class T>
KRYLANE_DEVICE void divide_by_factor(Span<T> row, Span<const T> r) {
  const auto count = static_cast<int>(row.size());
  for (int q = 0; q < count; ++q) {
    T value = row[q];
    for (int m = 0; m < q; ++m) value -= row[m] * r[m * count + q];
    const double pivot = real_part(r[q * count + q]);
    row[q] = pivot == 0 ? T{} : value / pivot;
  }
}

// One row of a block of P is the smoothed near-null space there, times the inverse of its aggregate's R.
template <int most, bool is_exact, class T>
void smooth_vectors(Context& context, Interpolation from, const BlockCsr<T>& matrix, const Pattern& pattern,
                    JacobiStep<T> step, const NearNullSpace<T>& fine, Span<const T> factors, Span<T> out) {
  const int size = matrix.block.rows, count = fine.count;
  const BlockView a = matrix.view(), p{pattern.view(), {size, count}};
  const Span<const T> values = *matrix.values, b = fine.values;
  const Index nodes = pattern.rows();
  const auto add_term = [=] KRYLANE_DEVICE(Index i, Index r, Index k, T * sums) {
    const Index in_row = a.corner(i, k) + r * a.stride(i);
    for (int m = 0; m < size; ++m) {
      const T value = values[in_row + m];
      const Index first = (a.columns[k] * size + m) * count;
      KRYLANE_UNROLL
      for (int q = 0; q < most; ++q) sums[q] += is_exact || q < count ? value * b[first + q] : T{};
    }
  };
  const auto finish = [=] KRYLANE_DEVICE(Index i, Index r, Index entry, const T* sums) {
    const Index row = i * size + r, source = p.columns[entry], first = p.corner(i, entry) + r * p.stride(i);
    const bool is_own = source == from.aggregate_of[i];
    KRYLANE_UNROLL
    for (int q = 0; q < most; ++q) {
      if (q < count)
        out[first + q] = (is_own ? b[row * count + q] : T{}) - step.weight * (step.diagonal[row] * sums[q]);
    }
    divide_by_factor(out.subspan(first, count), factors.from(Count{source} * count * count));
  };
#ifdef KRYLANE_GPU_PASS
  for_each(context, pattern.nnz() * size, [=] KRYLANE_DEVICE(Index item) {
    const Index entry = item / size, r = item % size, i = first_not_below(p.starts, 0, nodes, entry + 1) - 1;
    T sums[most]{};
    from.for_each_term(p, i, p.columns[entry], {}, [&](Index k, bool counts) {
      if (counts) add_term(i, r, k, sums);
    });
    finish(i, r, entry, sums);
  });
#else
  for_each(context, nodes, [=](Index i) {
    std::array<std::array<T, most>, most_sources * largest_block>
        sums;  // NOLINT(*-member-init): cleared as far as it is used
    std::fill_n(sums.begin(), p.length(i) * size, std::array<T, most>{});
    from.for_each_place(p, i, [&](Index k, Index place, bool counts) {
      for (int r = 0; counts && r < size; ++r) add_term(i, r, k, sums[place * size + r].data());
    });
    for (Index t = 0; t < p.length(i) * size; ++t) finish(i, t % size, p.starts[i] + t / size, sums[t].data());
  });
#endif
}

}  // namespace

SharedPattern prolongator_pattern(Context& context, const Pattern& a, Span<const Strength> strength,
                                  const Aggregates& aggregates, Count most_nnz) {
  const Interpolation from{a.view(), strength, aggregates.of_node};
  Buffer<Index> starts = starts_of(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    Index count = 0;
    from.for_each_source(i, [&](Index /*source*/) { ++count; });
    return count;
  });
  const Index nnz = starts.read(a.rows());
  if (nnz > most_nnz) return nullptr;
  Buffer<Index> columns(context, nnz);
  const Span<const Index> start = starts;
  const Span<Index> column = columns;
  for_each(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    Index k = start[i];
    from.for_each_source(i, [&](Index source) { column[k++] = source; });
  });
  return make_pattern(context, aggregates.map->with_ghosts(), std::move(starts), std::move(columns));
}

template <class T>
BlockCsr<T> prolongator(Context& context, const BlockCsr<T>& a, Span<const Strength> strength,
                        const Aggregates& aggregates, SharedPattern pattern, JacobiStep<T> step,
                        const NearNullSpace<T>& fine, const NearNullSpace<T>& coarse) {
  const BlockShape block{a.block.rows, fine.count};
  const Interpolation from{a.view(), strength, aggregates.of_node};
  Buffer<T> values(context, Count{pattern->nnz()} * block.size());
  if (fine.values.empty()) {
    smooth_constant<T>(context, from, *a.values, *pattern, step, values);
  } else if (on_gpu ? fine.count <= 6 : fine.count == 6) {  // half a GPU's registers, or a CPU's loops unrolled
    smooth_vectors<6, !on_gpu, T>(context, from, a, *pattern, step, fine, coarse.values, values);
  } else {
    smooth_vectors<largest_block, false, T>(context, from, a, *pattern, step, fine, coarse.values, values);
  }
  return {std::move(pattern), block, std::move(values)};
}

template BlockCsr<double> prolongator(Context&, const BlockCsr<double>&, Span<const Strength>, const Aggregates&,
                                      SharedPattern, JacobiStep<double>, const NearNullSpace<double>&,
                                      const NearNullSpace<double>&);
template BlockCsr<Complex> prolongator(Context&, const BlockCsr<Complex>&, Span<const Strength>, const Aggregates&,
                                       SharedPattern, JacobiStep<Complex>, const NearNullSpace<Complex>&,
                                       const NearNullSpace<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
