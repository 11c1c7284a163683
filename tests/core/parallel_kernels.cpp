// Small kernels that use each parallel primitive, and return what they found to the host.
#include "tests/core/parallel_kernels.hpp"

#include <algorithm>
#include <numeric>

#include "comm/column_reductions.hpp"
#include "comm/reductions.hpp"

#ifdef KRYLANE_GPU_PASS
#include "core/gpu/shim_memory.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {

Count sum_of_indices(Context& context, Index n) {
  return reduce<Count>(context, n, [] KRYLANE_DEVICE(Index i) { return Count{i}; });
}

double norm_of(Context& context, Index n, double entry) {
  return global_sum<Norm>(context, n, [=] KRYLANE_DEVICE(Index) { return Norm(entry); }).value();
}

std::vector<double> project_and_combine(Context& context, Index n, Index count) {
  const Buffer<Index> wanted(context, std::vector{count});
  Buffer<double> storage(context, (count + 1) * Columns<double>::stride_for(n));
  const Columns<double> v{storage, n, wanted.data()};
  for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
    for (Index k = 0; k <= count; ++k) v.column(k)[i] = k * (i % 2);
  });
  Projection<double> sums(context, count + 2);
  fill<double>(context, sums.totals, -1);
  global_project<double>(context, v, Buffer<double>(context, std::vector<double>(n, 2)), sums);
  double* const last = sums.totals.data() + count + 2;
  global_reduce_combination<double, double>(
      context, v, sums.totals, [] KRYLANE_DEVICE(Index, double row) { return row; },
      [=] KRYLANE_DEVICE(double sum) { *last = sum; });
  return sums.totals.to_host();
}

struct SumBelow {
  KRYLANE_DEVICE Index operator()(Index i, Team team) const {
    Index sum = 0;
    for (Index k = team.lane; k < i; k += team.size) sum += k;
    return sum;
  }
};

std::vector<Index> team_sums(Context& context, Index n, int lanes) {
  Buffer<Index> sums(context, n);
  const Span<Index> out = sums;
  reduce_groups<Index>(context, n, lanes, SumBelow{}, [=] KRYLANE_DEVICE(Index i, Index sum) { out[i] = sum; });
  return sums.to_host();
}

std::vector<Index> interleaved_team_sums(Context& context, Index n, int lanes, int neighbours) {
  Buffer<Index> sums(context, n);
  const Span<Index> out = sums;
  reduce_interleaved_groups<Index>(context, n, lanes, neighbours, SumBelow{},
                                   [=] KRYLANE_DEVICE(Index i, Index sum) { out[i] = sum; });
  return sums.to_host();
}

Index count_teams(Context& context, Index n, int lanes) {
  Buffer<Index> parts(context, part_count(n, lanes));
  reduce_groups<Index>(
      context, n, lanes, [] KRYLANE_DEVICE(Index, Team team) { return team.lane == team.size - 1 ? 1 : 0; },
      [] KRYLANE_DEVICE(Index, Index one) { return one; }, Span<Index>(parts));
  const std::vector<Index> counts = parts.to_host();
  return std::accumulate(counts.begin(), counts.end(), 0);
}

std::vector<Index> rows_of_entries(Context& context, const std::vector<Index>& starts) {
  Buffer<Index> rows(context, starts.back());
  const Span<Index> out = rows;
  const Buffer<Index> uploaded(context, starts);
  for_each_nonzero(context, uploaded, starts.back(), [=] KRYLANE_DEVICE(Index row, Index k) { out[k] = row; });
  return rows.to_host();
}

std::vector<Index> multiples_of_seven(Context& context, Index n) {
  return select(context, n, [] KRYLANE_DEVICE(Index i) { return i % 7 == 0; }).to_host();
}

void count_to_five(Context& context, Span<int> state) {
  global_reduce<int>(
      context, 1000, [] KRYLANE_DEVICE(Index i) { return i == 0 ? 1 : 0; },
      [=] KRYLANE_DEVICE(int one) { state[0] = (state[1] += one) == 5 ? 1 : 0; });
  once(context, [=] KRYLANE_DEVICE() { ++state[2]; });
}

std::vector<Index> order_of(Context& context, const std::vector<std::uint64_t>& keys) {
  Buffer<std::uint64_t> uploaded(context, keys);
  return sorting_order(context, uploaded, *std::max_element(keys.begin(), keys.end())).to_host();
}

std::vector<Index> upload_and_overwrite(Context& context, Index n) {
  Buffer<Index> uploaded(context, n);
  const Span<Index> out = uploaded;
#ifdef KRYLANE_GPU_PASS
  void* pinned = nullptr;
  check(allocate_pinned(&pinned, n * sizeof(Index)), "pin host memory");
  const std::unique_ptr<void, Error (*)(void*)> owner(pinned, free_pinned);
  auto* const source = static_cast<Index*>(pinned);
#else
  std::vector<Index> owner(n);
  Index* const source = owner.data();
#endif
  std::fill_n(source, n, 1);
  once(context, [=] KRYLANE_DEVICE() {
    for (Index k = 0; k < 100'000; ++k) out[k % n] = k;
  });
  context.upload(out.data(), source, n * sizeof(Index));
  std::fill_n(source, n, 0);
  return uploaded.to_host();
}

}  // namespace krylane::KRYLANE_BACKEND
