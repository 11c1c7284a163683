// Real SELL slices of eight rows, multiplied in vector registers.
#pragma once

#include "core/parallel.hpp"
#include "formats/product.hpp"
#include "formats/sell.hpp"

namespace krylane::cpu {

class VectorSlices {
 public:
  static constexpr int height = 8;

  // `matrix` must outlive it. Its columns are no longer needed.
  VectorSlices(Context& context, const Sell<double>& matrix) : matrix_(matrix) {
    const Span<const Index> columns = matrix.columns;
    const auto count = static_cast<Index>(columns.size() / height);
    leads_ = tabulate<Index>(context, count, [=](Index k) {
      const Index* const column = &columns[Count{k} * height];
      Index marks = 0;
      Index breaks = 0;
      for (int lane = 0; lane < height; ++lane) {
        marks |= column[lane];
        breaks |= column[lane] - column[0] - lane;
      }
      return marks == no_index ? padded : (breaks == 0 ? column[0] : scattered);
    });
    const Span<const Index> leads = leads_;
    const Span<const Index> starts = matrix.layout.slice_starts;
    const auto slices = static_cast<Index>(starts.size() - 1);
    listed_starts_ = starts_of(context, slices, [=](Index slice) {
      Index listed = 0;
      for (Index k = starts[slice]; k < starts[slice + 1]; ++k) listed += leads[k] < 0 ? 1 : 0;
      return listed;
    });
    listed_ = Buffer<Index>(context, Count{listed_starts_.read(slices)} * height);
    Index* next = listed_.data();
    for (Index k = 0; k < count; ++k) {
      if (leads[k] < 0) next = std::copy_n(&columns[Count{k} * height], height, next);
    }
  }

  // For the slices from `first` and below `end`. Returns their terms of the dot product.
  double multiply(Span<const double> x, const ProductOutput<double> output, Index first, Index end) const {
    const SlotView slots = matrix_.layout.view();
    const Span<const Index> leads = leads_, listed = listed_;
    const Span<const double> values = matrix_.values;
    const bool is_plain = slots.row_of_slot.empty() && output.update == Update::assign;
    Count next_listed = Count{listed_starts_.data()[first]} * height;
    Half dots{};
    double dot = 0;
    for (Index slice = first; slice < end; ++slice) {
      Half low{}, high{};
      prefetch_ahead<double>(output.y, Count{slice} * height, 1);
      for (Index k = slots.slice_starts[slice], last = slots.slice_starts[slice + 1]; k < last; ++k) {
        const Count at = Count{k} * height;
        prefetch_ahead(values, at, 1);
        Half x_low, x_high;
        if (leads[k] >= 0) {
          x_low = half_at(&x[leads[k]]);
          x_high = half_at(&x[leads[k] + 4]);
        } else {
          prefetch_ahead(listed, next_listed, 1);
          const Index* const c = &listed[next_listed];
          next_listed += height;
          if (leads[k] == scattered) {
            x_low = Half{x[c[0]], x[c[1]], x[c[2]], x[c[3]]};
            x_high = Half{x[c[4]], x[c[5]], x[c[6]], x[c[7]]};
          } else {
            const auto take = [&](int lane) { return *(c[lane] == no_index ? &zero : &x[c[lane]]); };
            x_low = Half{take(0), take(1), take(2), take(3)};
            x_high = Half{take(4), take(5), take(6), take(7)};
          }
        }
        low += half_at(&values[at]) * x_low;
        high += half_at(&values[at + 4]) * x_high;
      }
      const Index slot = slice * height;
      if (is_plain && slot + height <= matrix_.rows) {
        if (!output.with.empty()) dots += half_at(&output.with[slot]) * low + half_at(&output.with[slot + 4]) * high;
        half_at(&output.y[slot]) = low;
        half_at(&output.y[slot + 4]) = high;
        continue;
      }
      double of_slice = 0;
      const std::array sums{low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
      for (int lane = 0; lane < std::min(height, matrix_.rows - slot); ++lane) {
        of_slice += output.store(slots.row(slot + lane), sums[lane]);
      }
      dot += of_slice;
    }
    return dot + (dots[0] + dots[1]) + (dots[2] + dots[3]);
  }

  double column_bytes() const {
    const auto stored = static_cast<double>(std::max<Count>(matrix_.layout.stored, 1));
    return sizeof(Index) * static_cast<double>(leads_.size() + listed_.size()) / stored;
  }

 private:
  // Four doubles at any address. Without AVX the compiler takes them two at a time.
  using Half [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;

  static const Half& half_at(const double* first) { return *reinterpret_cast<const Half*>(first); }
  static Half& half_at(double* first) { return *reinterpret_cast<Half*>(first); }

  static constexpr double zero = 0;
  static constexpr Index scattered = -1;
  static constexpr Index padded = -2;

  const Sell<double>& matrix_;

  // For each eight entries their first column, if the others follow it one by one, as they mostly do on a grid. Their
  // columns are then not stored, and x comes in two loads.
  Buffer<Index> leads_;
  Buffer<Index> listed_;         // the columns of all others
  Buffer<Index> listed_starts_;  // for each slice, in eights
};

}  // namespace krylane::cpu
