// The kernels of parallel_test.cpp. They stand apart because HIP 5.2 crashes on GoogleTest's headers.
#pragma once

#include <vector>

#include "comm/context.hpp"

namespace krylane::KRYLANE_BACKEND {

Count sum_of_indices(Context& context, Index n);
double norm_of(Context& context, Index n, double entry);

// Column k holds k in its odd rows, and w is all twos. Returns the projection, and then the sum of V times it.
std::vector<double> project_and_combine(Context& context, Index n, Index count);
std::vector<Index> team_sums(Context& context, Index n, int lanes);
std::vector<Index> interleaved_team_sums(Context& context, Index n, int lanes, int neighbours);
Index count_teams(Context& context, Index n, int lanes);
std::vector<Index> rows_of_entries(Context& context, const std::vector<Index>& starts);
std::vector<Index> multiples_of_seven(Context& context, Index n);

// `state` is the stop flag, the rounds begun and the rounds that went on after the stopping step.
void count_to_five(Context& context, Span<int> state);
std::vector<Index> order_of(Context& context, const std::vector<std::uint64_t>& keys);

// Uploads ones from pinned memory behind some slow work, and at once overwrites them there.
std::vector<Index> upload_and_overwrite(Context& context, Index n);

}  // namespace krylane::KRYLANE_BACKEND
