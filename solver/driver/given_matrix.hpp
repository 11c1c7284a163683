// A caller's split arrays, checked and made into distributed CSR on the device.
#pragma once

#include <fmt/format.h>

#include "core/sorted.hpp"
#include "formats/dist_csr.hpp"
#include "formats/given_csr.hpp"
#include "solver/driver/callers_arrays.hpp"

namespace krylane::KRYLANE_BACKEND {

// T is the back end's name for Scalar. Each function throws InputError, whose message starts with `place`.
template <class Scalar, class T>
class GivenMatrix {
 public:
  GivenMatrix(Context& context, const SplitArrays<Scalar>& a, std::string place, std::function<Count(Count)> renamed)
      : context_(context),
        place_(std::move(place)),
        renamed_(std::move(renamed)),
        rows_(static_cast<Index>(a.local.starts.size - 1)),
        local_(context, place_ + "local", take<Index>(a.local.starts, "local.starts"),
               take<Index>(a.local.columns, "local.columns"), rows_),
        nonlocal_(take_nonlocal_pattern(a)) {
    if (!context.ranks().is_alone()) halo_ = std::make_shared<Halo<T>>(context, *map_, 1, Adjoint::needed);
  }

  // In the order of the given columns.
  DistCsr<T> with_values(Array<const Scalar> values, Array<const Scalar> nonlocal_values) const {
    DistCsr<T> matrix{local_.with_values(take<T>(values, "local.values")), {}, renamed_};
    Csr<T> nonlocal = nonlocal_.with_values(take<T>(nonlocal_values, "nonlocal.values"));
    if (halo_) matrix.off_diagonal = {std::move(nonlocal), map_, halo_};
    return matrix;
  }

  const GhostMap& map() const { return *map_; }

 private:
  template <class Value, class Given>
  Buffer<Value> take(Array<const Given> array, const char* name) const {
    return copy_in<Value>(context_, array, place_ + name);
  }

  void require_others_rows(const std::vector<Count>& ghosts, const RowBlocks& blocks) const {
    const RowRange own = blocks.of(context_.ranks().rank());
    for (std::size_t k = 0; k < ghosts.size(); ++k) {
      if (ghosts[k] >= 0 && ghosts[k] < blocks.rows() && !own.contains(ghosts[k])) continue;
      throw InputError(fmt::format(
          "{}ghosts[{}] is {}, but must be a row of another rank: the matrix has {} rows, and this rank has {} to {}",
          place_, k, ghosts[k], blocks.rows(), own.first, own.end - 1));
    }
  }

  // It also makes the map, whose ghosts ascend.
  GivenPattern take_nonlocal_pattern(const SplitArrays<Scalar>& a) {
    const Communicator& ranks = context_.ranks();
    const RowBlocks blocks = RowBlocks::of_sizes(ranks, rows_);
    const std::vector<Count> given = take<Count>(a.ghosts, "ghosts").to_host();
    require_others_rows(given, blocks);
    std::vector<Count> ghosts = sorted_set(given);
    std::vector<Index> places(given.size());
    std::ranges::transform(given, places.begin(), [&](Count row) {
      return static_cast<Index>(std::ranges::lower_bound(ghosts, row) - ghosts.begin());
    });
    Buffer<Index> starts = take<Index>(a.nonlocal.starts, "nonlocal.starts");
    if (starts.empty()) {
      starts = {context_, std::vector<Index>(ranks.is_alone() ? 1 : rows_ + 1)};
    } else if (starts.size() != rows_ + 1) {
      throw InputError(
          fmt::format("{}nonlocal.starts has {} elements, but local.starts has {}", place_, starts.size(), rows_ + 1));
    }
    GivenPattern pattern(context_, place_ + "nonlocal", std::move(starts),
                         take<Index>(a.nonlocal.columns, "nonlocal.columns"), static_cast<Index>(ghosts.size()),
                         Buffer<Index>(context_, places));
    map_ = std::make_shared<const GhostMap>(ranks, blocks, std::move(ghosts));
    return pattern;
  }

  Context& context_;
  std::string place_;
  std::function<Count(Count)> renamed_;
  Index rows_;
  SharedGhostMap map_;
  GivenPattern local_;
  GivenPattern nonlocal_;
  std::shared_ptr<Halo<T>> halo_;  // null on one rank
};

}  // namespace krylane::KRYLANE_BACKEND
