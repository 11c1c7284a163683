// Real SELL slices of eight rows, multiplied in vector registers.
#pragma once

#include "core/cpu/shared_lists.hpp"
#include "core/parallel.hpp"
#include "formats/product.hpp"
#include "formats/sell.hpp"

namespace krylane::cpu {

class VectorSlices {
 public:
  static constexpr int height = 8;

  // `matrix` must outlive it. Its columns are no longer needed.
  VectorSlices(Context& context, const Sell<double>& matrix)
      : matrix_(matrix),
        leads_(find_leads(context, matrix.columns)),
        listed_(context, Count{height} * std::count_if(leads_.data(), leads_.data() + leads_.size(), is_listed)),
        lists_(context, matrix.layout.slice_starts.size() - 1) {
    const Span<const Index> columns = matrix.columns, starts = matrix.layout.slice_starts;
    std::vector<Index> own;
    for (Index slice = 0; slice < lists_.size(); ++slice) {
      own.clear();
      for (Count k = starts[slice]; k < starts[slice + 1]; ++k) {
        if (is_listed(leads_.data()[k])) own.insert(own.end(), &columns[k * height], &columns[k * height] + height);
      }
      const Index base = own.empty() ? 0 : std::max(own.front(), 0);
      const auto offset = [&](Index k) { return own[k] == no_index ? no_offset : own[k] - base; };
      lists_.data()[slice] = {listed_.add(static_cast<Index>(own.size()), offset), base};
    }
  }

  // For the slices from `first` and below `end`. Returns their terms of the dot product.
  double multiply(Span<const double> x, const ProductOutput<double> output, Index first, Index end) const {
    const SlotView slots = matrix_.layout.view();
    const Span<const Index> leads = leads_, listed = listed_.all();
    const Span<const List> lists = lists_;
    const Span<const double> values = matrix_.values;
    const bool is_plain = slots.row_of_slot.empty() && output.update == Update::assign;
    Half dots{};
    double dot = 0;
    for (Index slice = first; slice < end; ++slice) {
      Half low{}, high{};
      const double* from = nullptr;
      Count next_listed = no_index;  // looked up late, since most slices of a grid have no list
      prefetch_ahead<double>(output.y, Count{slice} * height, 1);
      for (Index k = slots.slice_starts[slice], last = slots.slice_starts[slice + 1]; k < last; ++k) {
        const Count at = Count{k} * height;
        prefetch_ahead(values, at, 1);
        Half x_low, x_high;
        if (leads[k] >= 0) {
          x_low = half_at(&x[leads[k]]);
          x_high = half_at(&x[leads[k] + 4]);
        } else {
          if (next_listed == no_index) {
            from = x.data() + lists[slice].base;
            next_listed = lists[slice].first;
          }
          prefetch_ahead(listed, next_listed, 1);
          const Index* const c = &listed[next_listed];
          next_listed += height;
          if (leads[k] == scattered) {
            x_low = Half{from[c[0]], from[c[1]], from[c[2]], from[c[3]]};
            x_high = Half{from[c[4]], from[c[5]], from[c[6]], from[c[7]]};
          } else {
            const auto take = [&](int lane) { return *(c[lane] == no_offset ? &zero : &from[c[lane]]); };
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
      dot += store_by_rows({low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]}, slots, slot, output);
    }
    return dot + (dots[0] + dots[1]) + (dots[2] + dots[3]);
  }

  double column_bytes() const {
    const auto stored = static_cast<double>(std::max<Count>(matrix_.layout.stored, 1));
    return sizeof(Index) * static_cast<double>(leads_.size() + listed_.all().size()) / stored;
  }

 private:
  // Four doubles at any address. Without AVX the compiler takes them two at a time.
  using Half [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;

  static const Half& half_at(const double* first) { return *reinterpret_cast<const Half*>(first); }
  static Half& half_at(double* first) { return *reinterpret_cast<Half*>(first); }

  static constexpr double zero = 0;
  static constexpr Index scattered = -1;
  static constexpr Index padded = -2;
  static constexpr Index no_offset = std::numeric_limits<Index>::min();

  // A slice's stretch of listed_, and the column that its offsets count from.
  struct List {
    Count first;
    Index base;
  };

  static bool is_listed(Index lead) { return lead < 0; }

  static Buffer<Index> find_leads(Context& context, Span<const Index> columns) {
    return tabulate<Index>(context, static_cast<Index>(columns.size() / height), [=](Index k) {
      const Index* const column = &columns[Count{k} * height];
      Index marks = 0;
      Index breaks = 0;
      for (int lane = 0; lane < height; ++lane) {
        marks |= column[lane];
        breaks |= column[lane] - column[0] - lane;
      }
      return marks == no_index ? padded : (breaks == 0 ? column[0] : scattered);
    });
  }

  // Returns the slice's terms of the dot product.
  double store_by_rows(const std::array<double, height>& sums, const SlotView& slots, Index slot,
                       const ProductOutput<double>& output) const {
    double dot = 0;
    for (int lane = 0; lane < std::min(height, matrix_.rows - slot); ++lane) {
      dot += output.store(slots.row(slot + lane), sums[lane]);
    }
    return dot;
  }

  const Sell<double>& matrix_;

  // For each eight entries their first column, if the others follow it one by one, as they mostly do on a grid. Their
  // columns are then not stored, and x comes in two loads.
  Buffer<Index> leads_;
  SharedLists listed_;  // the columns of all others
  Buffer<List> lists_;  // for each slice
};

}  // namespace krylane::cpu
