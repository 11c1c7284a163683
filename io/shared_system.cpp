// Has each rank read its own rows, or the first read all and scatter them; and gathers x again.
#include "io/shared_system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "io/named_file.hpp"
#include "io/node_size.hpp"
#include "io/partition.hpp"

namespace krylane {
namespace {

// Hands out the rows of a system that the first rank has, one rank at a time.
template <class T>
class Dealer {
 public:
  Dealer(const Communicator& ranks, System<T> whole, Partition partition) : ranks_(ranks) {
    shared_.is_gathered = true;
    shared_.whole = std::move(whole);
    std::vector<Count> starts;
    if (ranks.is_first()) starts = partition == Partition::metis ? renumber_by_parts() : balance_rows();
    ranks.broadcast_list(0, starts);
    shared_.blocks = RowBlocks(std::move(starts));
  }

  SharedSystem<T> deal() && {
    const System<T>& whole = shared_.whole;
    System<T>& own = shared_.own;
    HostDistCsr<T> a = deal_matrix(whole.a);
    own.a = std::move(a.local);
    own.off_diagonal = std::move(a.off_diagonal);
    if (ranks_.any(whole.preconditioning_matrix.has_value())) {
      const HostDistCsr<T> p = std::exchange(shared_.whole.preconditioning_matrix, {}).value_or(HostDistCsr<T>());
      own.preconditioning_matrix = deal_matrix(p.local);
    }
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      const RowRange rows = rows_for(rank);
      pass(rank, own.b, shared_.take_rows(whole.b, rows));
      pass(rank, own.guess, shared_.take_rows(whole.guess, rows));
      pass(rank, own.null_vectors, shared_.take_rows(whole.null_vectors, rows));
      pass(rank, own.near_null_vectors, shared_.take_rows(whole.near_null_vectors, rows));
      pass(rank, own.fields, shared_.take_rows(whole.fields, rows));
      pass(rank, own.nodes.coordinates, take_coordinates(rows));
    }
    own.nodes.block_size = ranks_.broadcast(0, whole.nodes.block_size);
    own.nodes.dimensions = ranks_.broadcast(0, whole.nodes.dimensions);
    return std::move(shared_);
  }

 private:
  // Only the first rank has any to give.
  RowRange rows_for(int rank) const { return ranks_.is_first() ? shared_.blocks.of(rank) : RowRange{}; }

  template <class Value>
  void pass(int rank, std::vector<Value>& to, std::vector<Value> list) const {
    list = ranks_.send_receive(0, rank, std::move(list));
    if (rank == ranks_.rank()) to = std::move(list);
  }

  HostDistCsr<T> deal_matrix(const HostCsr<T>& whole) const {
    HostRows<T> own;
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      HostRows<T> taken = take_rows(whole, rows_for(rank));
      pass(rank, own.starts, std::move(taken.starts));
      pass(rank, own.columns, std::move(taken.columns));
      pass(rank, own.values, std::move(taken.values));
    }
    HostDistCsr<T> split = split_rows(std::move(own), shared_.blocks.of(ranks_.rank()));
    sort_and_sum_rows(split.local);
    sort_and_sum_rows(split.off_diagonal.nonlocal);
    return split;
  }

  // The rows that each of the coordinates' positions stands for, or 0 if there are none.
  Count rows_at_position() const {
    const HostNodes& nodes = shared_.whole.nodes;
    return nodes.dimensions == 0 ? 0 : shared_.whole.a.rows / (std::ssize(nodes.coordinates) / nodes.dimensions);
  }

  // 0 if there is none to keep to.
  int block_size() const {
    const HostCsr<T>& a = shared_.whole.a;
    if (rows_at_position() > 1) return static_cast<int>(rows_at_position());
    if (shared_.whole.nodes.block_size > 0) return shared_.whole.nodes.block_size;
    return node_size_of({pattern_view(a)}, RowBlocks({0, a.rows}), {}, ranks_.size());
  }

  std::vector<double> take_coordinates(RowRange rows) const {
    const HostNodes& nodes = shared_.whole.nodes;
    const Count step = rows_at_position();
    std::vector<double> taken;
    for (Count row = rows.first; step > 0 && row < rows.end; row += step)
      std::copy_n(&nodes.coordinates[shared_.old_row(row) / step * nodes.dimensions], nodes.dimensions,
                  std::back_inserter(taken));
    return taken;
  }

  std::vector<Count> balance_rows() const {
    const HostCsr<T>& a = shared_.whole.a;
    const int size = block_size();
    std::vector<Count> starts(ranks_.size() + 1, a.rows);
    for (int rank = 0; rank < ranks_.size(); ++rank) {
      starts[rank] =
          RowBlocks::balanced_start(rank, ranks_.size(), a.rows, size, [&](Count row) { return a.starts[row]; });
    }
    return starts;
  }

  // A node stays whole, and within a part the rows keep their order. Empty parts come last, since the first rank must
  // have rows.
  std::vector<Count> renumber_by_parts() {
    const HostCsr<T>& a = shared_.whole.a;
    std::vector<int> part = partition_with_metis(a.starts, a.columns, ranks_.size());
    for (Index i = 0, size = std::max(block_size(), 1); i < a.rows; ++i) part[i] = part[i - i % size];
    std::vector<Index>& old_of_new = shared_.old_of_new;
    old_of_new.resize(a.rows);
    std::iota(old_of_new.begin(), old_of_new.end(), 0);
    std::ranges::stable_sort(old_of_new, {}, [&](Index row) { return part[row]; });
    new_of_old_.resize(a.rows);
    std::vector<Count> starts;
    for (Index i = 0; i < a.rows; ++i) {
      new_of_old_[old_of_new[i]] = i;
      if (i == 0 || part[old_of_new[i]] != part[old_of_new[i - 1]]) starts.push_back(i);
    }
    starts.resize(ranks_.size() + 1, a.rows);
    return starts;
  }

  HostRows<T> take_rows(const HostCsr<T>& a, RowRange rows) const {
    HostRows<T> taken;
    for (Count row = rows.first; row < rows.end; ++row) {
      for (Index k = a.starts[shared_.old_row(row)]; k < a.starts[shared_.old_row(row) + 1]; ++k) {
        taken.columns.push_back(new_of_old_.empty() ? a.columns[k] : new_of_old_[a.columns[k]]);
        taken.values.push_back(a.values[k]);
      }
      taken.starts.push_back(static_cast<Index>(taken.columns.size()));
    }
    return taken;
  }

  const Communicator& ranks_;
  SharedSystem<T> shared_;
  std::vector<Index> new_of_old_;
};

bool has_stream(const ProblemSettings& settings) { return std::ranges::any_of(settings.files(), is_stream); }

std::string why_whole(const ProblemSettings& settings, bool is_checked) {
  if (has_stream(settings)) return "only one rank can read a pipe";
  if (settings.partition.value == Partition::metis) return "METIS needs it";
  if (is_checked) return "the check with Eigen needs it";
  if (!settings.terms.empty()) return "problem.terms are added there";
  if (settings.uses_preconditioning_terms()) return "problem.preconditioning_terms are added there";
  if (settings.is_generated() && !row_model(settings.generate)) return "only the grid families can be made by rows";
  return "only CSR with both triangles, in an HDF5 file that all ranks see, can be read by rows";
}

}  // namespace

template <class T>
std::vector<T> SharedSystem<T>::gather(const Communicator& ranks, std::vector<T> x) const {
  if (ranks.is_alone()) return x;
  std::vector<T> all(whole.b.size());
  RowRange rows;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::vector<T> part = ranks.send_receive(rank, 0, rank == ranks.rank() ? x : std::vector<T>());
    if (!part.empty()) rows = {rows.end, rows.end + std::ssize(part) / (std::ssize(all) / blocks.rows())};
    for (Count k = 0; k < std::ssize(part); ++k) {
      all[k / rows.size() * blocks.rows() + old_row(rows.first + k % rows.size())] = part[k];
    }
  }
  return all;
}

template <class T>
std::vector<T> SharedSystem<T>::scatter(const Communicator& ranks,
                                        const std::function<std::vector<T>(RowRange)>& read) const {
  const std::vector<T> all = old_of_new.empty() ? std::vector<T>() : read({0, blocks.rows()});
  std::vector<T> own_rows;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    std::vector<T> part;
    if (ranks.is_first()) part = all.empty() ? read(blocks.of(rank)) : take_rows(all, blocks.of(rank));
    part = ranks.send_receive(0, rank, std::move(part));
    if (rank == ranks.rank()) own_rows = std::move(part);
  }
  return own_rows;
}

template struct SharedSystem<double>;
template struct SharedSystem<Complex>;

AnySharedSystem read_shared_system(ProblemSettings& settings, const Communicator& ranks, bool is_checked, Notes& notes,
                                   std::vector<std::string>& warnings, SourceCache* cache) {
  const Partition partition = ranks.is_alone() ? Partition::rows : settings.partition.value;
  if (partition == Partition::metis) require_metis();
  std::optional<ProblemData> data;
  if (!ranks.is_alone() && partition == Partition::rows && !is_checked && !ranks.any(has_stream(settings)))
    data = read_own_part(settings, ranks, cache);
  const bool is_gathered = !data && !ranks.is_alone();
  if (!data && ranks.is_first()) data = read_problem(settings, StoredGuess::mention, cache);

  AnySystem system;
  RowBlocks blocks;
  if (data) {
    notes = std::move(data->notes);
    blocks = data->a.blocks.value_or(RowBlocks({0, rows_of(data->a.local)}));
    system = make_system(*std::move(data), settings, warnings);
  }
  if (is_gathered)
    notes.push_back(fmt::format("rank 0 held the whole matrix, because {}", why_whole(settings, is_checked)));
  if (ranks.any(system.index() == 1) && system.index() == 0) system.emplace<System<Complex>>();
  const auto share = [&]<class T>(System<T>& typed) -> AnySharedSystem {
    if (is_gathered) return Dealer<T>(ranks, std::move(typed), partition).deal();
    return SharedSystem<T>{std::move(typed), std::move(blocks)};
  };
  return std::visit(share, system);
}

}  // namespace krylane
