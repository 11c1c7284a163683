// Lists each rank's entries in global numbers, and sends them and the rows of vectors point to point.
#include "precond/direct/gathered.hpp"

#include <numeric>

#include "core/host_limits.hpp"

namespace krylane {
namespace {

template <class T>
MumpsMatrix<T> list_entries(const OwnRows<T>& own, Count first_row, double sign, bool is_lower_triangle) {
  MumpsMatrix<T> listed;
  const std::size_t all = own.local.values.size() + own.nonlocal.values.size();
  const std::size_t expected = is_lower_triangle ? all / 2 + own.local.rows : all;
  require_host_memory(static_cast<double>(expected * (sizeof(T) + 2 * sizeof(Index))), "direct's copy of A");
  listed.rows.reserve(expected);
  listed.columns.reserve(expected);
  listed.values.reserve(expected);
  for (Index i = 0; i < own.local.rows; ++i) {
    const auto add = [&, row = first_row + i](Count column, T value) {
      if (is_lower_triangle && column > row) return;
      listed.rows.push_back(static_cast<Index>(row + 1));
      listed.columns.push_back(static_cast<Index>(column + 1));
      listed.values.push_back(sign * value);
    };
    Index outside = own.ghosts.empty() ? 0 : own.nonlocal.starts[i];
    const auto add_ghosts_below = [&](Count column) {
      const Index end = own.ghosts.empty() ? 0 : own.nonlocal.starts[i + 1];
      for (; outside < end && own.ghosts[own.nonlocal.columns[outside]] < column; ++outside)
        add(own.ghosts[own.nonlocal.columns[outside]], own.nonlocal.values[outside]);
    };
    add_ghosts_below(first_row);
    for (Index k = own.local.starts[i]; k < own.local.starts[i + 1]; ++k)
      add(first_row + own.local.columns[k], own.local.values[k]);
    add_ghosts_below(count_limit);
  }
  return listed;
}

template <class Value>
void append_on_first(const Communicator& ranks, const std::vector<Count>& counts, std::vector<Value>& list) {
  std::vector<Communicator::Message> sends, receives;
  if (!ranks.is_first()) sends.push_back({0, list.data(), list.size() * sizeof(Value)});
  if (ranks.is_first()) {
    list.resize(std::reduce(counts.begin(), counts.end()));
    Count at = counts.front();
    for (int peer = 1; peer < ranks.size(); at += counts[peer++])
      receives.push_back({peer, list.data() + at, counts[peer] * sizeof(Value)});
  }
  ranks.start(sends, receives);
  ranks.wait();
  if (!ranks.is_first()) list = {};
}

}  // namespace

template <class T>
MumpsMatrix<T> gather_matrix(const Communicator& ranks, const RowBlocks& blocks, const OwnRows<T>& own, double sign,
                             bool is_lower_triangle) {
  MumpsMatrix<T> a = list_entries(own, blocks.of(ranks.rank()).first, sign, is_lower_triangle);
  const std::vector<Count> counts = ranks.all_gather<Count>(std::ssize(a.values));
  if (ranks.is_first()) {
    const auto arriving = static_cast<double>(std::reduce(counts.begin() + 1, counts.end()));
    require_host_memory(arriving * (sizeof(T) + 2 * sizeof(Index)), "direct's copy of A");
  }
  a.size = static_cast<Index>(blocks.rows());
  append_on_first(ranks, counts, a.rows);
  append_on_first(ranks, counts, a.columns);
  append_on_first(ranks, counts, a.values);
  return a;
}

// The mirror images of the lower triangle's entries come up in the order in which each row lists them.
template <class T>
bool equals_its_transpose(const MumpsMatrix<T>& a) {
  constexpr double tolerance = 1e-12;
  const Count nnz = std::ssize(a.values);
  std::vector<double> largest(a.size + 1);
  std::vector<Count> next(a.size + 1, nnz);
  for (Count k = nnz; k-- > 0;) {
    const T value = a.values[k];
    largest[a.rows[k]] = std::max(largest[a.rows[k]], std::fabs(real_part(value)) + std::fabs(imaginary_part(value)));
    if (a.columns[k] > a.rows[k]) next[a.rows[k]] = k;
  }
  Count unmatched = 0;
  for (Count k = 0; k < nnz; ++k) {
    const Index i = a.rows[k], j = a.columns[k];
    unmatched += j > i ? 1 : j < i ? -1 : 0;
    if (j >= i) continue;
    const Count mirror = next[j]++;
    if (mirror == nnz || a.rows[mirror] != j || a.columns[mirror] != i) return false;
    const T gap = a.values[k] - a.values[mirror];
    if (std::fabs(real_part(gap)) + std::fabs(imaginary_part(gap)) > tolerance * std::min(largest[i], largest[j]))
      return false;
  }
  return unmatched == 0;
}

template <class T>
void keep_lower_triangle(MumpsMatrix<T>& a) {
  std::size_t kept = 0;
  for (std::size_t k = 0; k < a.values.size(); ++k) {
    if (a.columns[k] > a.rows[k]) continue;
    std::tie(a.rows[kept], a.columns[kept], a.values[kept]) = std::tuple(a.rows[k], a.columns[k], a.values[k]);
    ++kept;
  }
  a.rows.resize(kept);
  a.columns.resize(kept);
  a.values.resize(kept);
}

template <class T>
void move_vectors(const Communicator& ranks, const RowBlocks& blocks, std::span<T> vectors, Count count, Towards way) {
  std::vector<Communicator::Message> messages;
  const Count own = blocks.of(ranks.rank()).size();
  for (Count j = 0; j < count; ++j) {
    if (!ranks.is_first()) messages.push_back({0, vectors.data() + j * own, own * sizeof(T)});
    for (int peer = 1; ranks.is_first() && peer < ranks.size(); ++peer) {
      const RowRange rows = blocks.of(peer);
      messages.push_back({peer, vectors.data() + j * blocks.rows() + rows.first, rows.size() * sizeof(T)});
    }
  }
  ranks.is_first() == (way == Towards::owners) ? ranks.start(messages, {}) : ranks.start({}, messages);
  ranks.wait();
}

template MumpsMatrix<double> gather_matrix(const Communicator&, const RowBlocks&, const OwnRows<double>&, double, bool);
template MumpsMatrix<Complex> gather_matrix(const Communicator&, const RowBlocks&, const OwnRows<Complex>&, double,
                                            bool);
template bool equals_its_transpose(const MumpsMatrix<double>&);
template bool equals_its_transpose(const MumpsMatrix<Complex>&);
template void keep_lower_triangle(MumpsMatrix<double>&);
template void keep_lower_triangle(MumpsMatrix<Complex>&);
template void move_vectors(const Communicator&, const RowBlocks&, std::span<double>, Count, Towards);
template void move_vectors(const Communicator&, const RowBlocks&, std::span<Complex>, Count, Towards);

}  // namespace krylane
