// A caller's arrays, checked and made into distributed CSR on the device.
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
  GivenMatrix(Context& context, Index rows, std::string place, std::function<Count(Count)> renamed)
      : context_(context), place_(std::move(place)), renamed_(std::move(renamed)), rows_(rows) {}

  // One of these two comes first, and fixes the pattern.
  DistCsr<T> take(const SplitArrays<Scalar>& a) {
    local_ = std::make_unique<GivenPattern>(context_, place_ + "local", copy_of<Index>(a.local.starts, "local.starts"),
                                            copy_of<Index>(a.local.columns, "local.columns"), rows_);
    const RowBlocks blocks = RowBlocks::of_sizes(context_.ranks(), rows_);
    const std::vector<Count> ghosts = copy_of<Count>(a.ghosts, "ghosts").to_host();
    require_others_rows(ghosts, blocks);
    take_nonlocal("nonlocal", copy_of<Index>(a.nonlocal.starts, "nonlocal.starts"),
                  copy_of<Index>(a.nonlocal.columns, "nonlocal.columns"), ghosts, blocks);
    return with_values(a.local.values, a.nonlocal.values);
  }

  DistCsr<T> take(const RowArrays<Scalar>& a) {
    if (a.base != 0 && a.base != 1) throw InputError(fmt::format("{}base is {}, but must be 0 or 1", place_, a.base));
    const RowBlocks blocks = RowBlocks::of_sizes(context_.ranks(), rows_);
    const Count nnz = std::visit([](const auto& columns) { return static_cast<Count>(columns.size); }, a.columns);
    whole_nnz_ = nnz;
    Buffer<Index> starts = from_zero<Index>(a.starts, "A.starts", a.base, nnz + 1);
    if (context_.ranks().is_alone()) {
      local_ = std::make_unique<GivenPattern>(context_, place_ + "A", std::move(starts),
                                              from_zero<Index>(a.columns, "A.columns", a.base, rows_), rows_);
      take_nonlocal("A", {}, {}, {}, blocks);
      return with_values(a.values, {});
    }
    auto [local, nonlocal, ghosts] = split_at_own_columns(
        context_, place_ + "A", starts, from_zero<Count>(a.columns, "A.columns", a.base, blocks.rows()),
        blocks.of(context_.ranks().rank()));
    local_ = std::make_unique<GivenPattern>(context_, place_ + "A", std::move(local.starts), std::move(local.columns),
                                            rows_);
    take_nonlocal("A", std::move(nonlocal.starts), std::move(nonlocal.columns), ghosts.to_host(), blocks);
    local_source_ = std::move(local.source);
    nonlocal_source_ = std::move(nonlocal.source);
    return with_values(a.values, {});
  }

  // In the order of the given columns.
  DistCsr<T> with_values(Array<const Scalar> values, Array<const Scalar> nonlocal_values) const {
    if (!whole_nnz_) return joined(copy_of<T>(values, "local.values"), copy_of<T>(nonlocal_values, "nonlocal.values"));
    if (std::cmp_not_equal(values.size, *whole_nnz_) || nonlocal_values.size > 0) {
      throw InputError(fmt::format("{}A has {} entries, but {} values were given{}", place_, *whole_nnz_, values.size,
                                   nonlocal_values.size > 0 ? ", and non-local ones that whole rows do not have" : ""));
    }
    Buffer<T> all = copy_of<T>(values, "A.values");
    if (!halo_) return joined(std::move(all), {});
    require_finite(context_, place_ + "A.values", all);
    return joined(values_of_block<T>(context_, all, local_source_),
                  values_of_block<T>(context_, all, nonlocal_source_));
  }

  const GhostMap& map() const { return *map_; }

 private:
  template <class Value, class Given>
  Buffer<Value> copy_of(Array<const Given> array, const char* name) const {
    return copy_in<Value>(context_, array, place_ + name);
  }

  template <class Number>
  Buffer<Number> from_zero(const Indices& indices, const char* name, int base, Count count) const {
    const auto convert = [&]<class Given>(Array<const Given> array) {
      return counted_from_zero<Number>(context_, place_ + name, copy_of<Given>(array, name), base, count);
    };
    return std::visit(convert, indices);
  }

  DistCsr<T> joined(Buffer<T> local_values, Buffer<T> nonlocal_values) const {
    DistCsr<T> matrix{local_->with_values(std::move(local_values)), {}, renamed_};
    Csr<T> nonlocal = nonlocal_->with_values(std::move(nonlocal_values));
    if (halo_) matrix.off_diagonal = {std::move(nonlocal), map_, halo_};
    return matrix;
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

  // It also makes the map, whose ghosts ascend, and the halo.
  void take_nonlocal(const char* name, Buffer<Index> starts, Buffer<Index> columns, const std::vector<Count>& given,
                     const RowBlocks& blocks) {
    const Communicator& ranks = context_.ranks();
    std::vector<Count> ghosts = sorted_set(given);
    std::vector<Index> places(given.size());
    std::ranges::transform(given, places.begin(), [&](Count row) {
      return static_cast<Index>(std::ranges::lower_bound(ghosts, row) - ghosts.begin());
    });
    if (starts.empty()) {
      starts = {context_, std::vector<Index>(ranks.is_alone() ? 1 : rows_ + 1)};
    } else if (starts.size() != rows_ + 1) {
      throw InputError(
          fmt::format("{}nonlocal.starts has {} elements, but local.starts has {}", place_, starts.size(), rows_ + 1));
    }
    nonlocal_ = std::make_unique<GivenPattern>(context_, place_ + name, std::move(starts), std::move(columns),
                                               static_cast<Index>(ghosts.size()), Buffer<Index>(context_, places));
    map_ = std::make_shared<const GhostMap>(ranks, blocks, std::move(ghosts));
    if (!ranks.is_alone()) halo_ = std::make_shared<Halo<T>>(context_, *map_, 1, Adjoint::needed);
  }

  Context& context_;
  std::string place_;
  std::function<Count(Count)> renamed_;
  Index rows_;
  SharedGhostMap map_;
  std::unique_ptr<GivenPattern> local_;
  std::unique_ptr<GivenPattern> nonlocal_;
  std::shared_ptr<Halo<T>> halo_;  // null on one rank

  // If whole rows were given: their entries, and on several ranks those that go to each block.
  std::optional<Count> whole_nnz_;
  Buffer<Index> local_source_;
  Buffer<Index> nonlocal_source_;
};

}  // namespace krylane::KRYLANE_BACKEND
