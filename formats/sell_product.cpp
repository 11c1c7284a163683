// SELL-C-sigma (Kreutzer, Hager, Wellein, Fehske and Bishop, 2014): slices of C rows, stored column by column and
// padded to their longest row, after sorting rows by length within windows of sigma rows.
#include "formats/product.hpp"
#include "formats/sparse_dot.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// A slot is a row's place after sorting.
struct SlotView {
  Index height;
  Span<const Index> slice_starts;  // in slice columns of `height` entries
  Span<const Index> row_of_slot;   // empty if rows are not sorted

  KRYLANE_ANYWHERE Index row(Index slot) const { return row_of_slot.empty() ? slot : row_of_slot[slot]; }

  // The slot's entries lie `height` apart, from `first` and below `end`.
  KRYLANE_ANYWHERE Count first(Index slot) const { return Count{slice_starts[slot / height]} * height + slot % height; }
  KRYLANE_ANYWHERE Count end(Index slot) const { return Count{slice_starts[slot / height + 1]} * height; }
};

struct KeptLength {
  PatternView a;
  Index longest_row;
  KRYLANE_ANYWHERE Index operator()(Index row) const { return a.length(row) > longest_row ? 0 : a.length(row); }
};

struct Layout {
  Index height = 1;
  Buffer<Index> slice_starts;
  Buffer<Index> row_of_slot;
  Count stored = 0;
  Count padding = 0;

  SlotView view() const { return {height, slice_starts, row_of_slot}; }
};

Buffer<Index> longest_first_in_windows(Context& context, const Pattern& pattern, const SellShape& shape) {
  const KeptLength length{pattern.view(), shape.longest_row};
  const Index window = shape.sort_window;
  const std::uint64_t longest = std::min(shape.longest_row, pattern.profile.longest);
  auto keys = tabulate<std::uint64_t>(context, pattern.rows(), [=] KRYLANE_DEVICE(Index i) {
    return (i / window) * (longest + 1) + (longest - length(i));
  });
  return sorting_order<std::uint64_t>(context, keys, divide_up(pattern.rows(), window) * (longest + 1));
}

Layout lay_out(Context& context, const Pattern& pattern, const SellShape& shape) {
  Layout layout;
  layout.height = shape.slice_height;
  if (shape.sort_window > 1) layout.row_of_slot = longest_first_in_windows(context, pattern, shape);

  const KeptLength length{pattern.view(), shape.longest_row};
  const SlotView slots = layout.view();
  const Index rows = pattern.rows();
  const Index slices = divide_up(rows, layout.height);
  layout.slice_starts = starts_of(context, slices, [=] KRYLANE_DEVICE(Index slice) {
    Largest<Index> width;
    for (Index slot = slice * slots.height; slot < (slice + 1) * slots.height && slot < rows; ++slot) {
      width = width + Largest<Index>{length(slots.row(slot))};
    }
    return width.value;
  });
  layout.stored = Count{layout.slice_starts.read(slices)} * layout.height;
  layout.padding = layout.stored - reduce<Index>(context, rows, length);
  return layout;
}

template <class T>
void fill_slices(Context& context, const Csr<T>& matrix, Index longest_row, SlotView slots, Span<Index> columns,
                 Span<T> values) {
  const PatternView a = matrix.pattern->view();
  const Span<const T> from = *matrix.values;
  const KeptLength length{a, longest_row};
  for_each(context, matrix.rows(), [=] KRYLANE_DEVICE(Index slot) {
    const Index row = slots.row(slot);
    const Index row_end = a.starts[row] + length(row);
    const Count end = slots.end(slot);
    Index k = a.starts[row];
    for (Count at = slots.first(slot); at < end; at += slots.height, ++k) {
      columns[at] = k < row_end ? a.columns[k] : no_index;
      values[at] = k < row_end ? from[k] : T{};
    }
  });
}

template <class T>
class SellProduct final : public Product<T> {
 public:
  SellProduct(Context& context, const Csr<T>& matrix, const ProductPlan& plan)
      : context_(context),
        rows_(matrix.rows()),
        lanes_(plan.lanes_per_row),
        layout_(lay_out(context, *matrix.pattern, plan.shape)),
        columns_(context, layout_.stored),
        values_(context, layout_.stored) {
    fill_slices<T>(context, matrix, plan.shape.longest_row, layout_.view(), columns_, values_);
  }

  void multiply(Span<const T> x, Span<T> y, Update update) override {
    const SlotView slots = layout_.view();
    const Span<const Index> columns = columns_;
    const Span<const T> values = values_;
    const auto part = [=] KRYLANE_DEVICE(Index slot, Team team) {
      return sparse_dot<Padding::marked, T, Count>(columns, values, x,
                                                   slots.first(slot) + Count{team.lane} * slots.height, slots.end(slot),
                                                   Count{team.size} * slots.height);
    };
    const auto store = [=] KRYLANE_DEVICE(Index slot, T sum) {
      T& target = y[slots.row(slot)];
      target = update == Update::add ? target + sum : sum;
    };
    if (lanes_ == 1) {
      for_each(context_, rows_, [=] KRYLANE_DEVICE(Index slot) { store(slot, part(slot, Team{})); });
    } else {
      reduce_groups<T>(context_, rows_, lanes_, part, store);
    }
  }

  Count padding_entries() const override { return layout_.padding; }

 private:
  Context& context_;
  Index rows_;
  int lanes_;
  Layout layout_;
  Buffer<Index> columns_;
  Buffer<T> values_;
};

}  // namespace

Count sell_padding_entries(Context& context, const Pattern& pattern, const SellShape& shape) {
  return lay_out(context, pattern, shape).padding;
}

template <class T>
std::unique_ptr<Product<T>> make_sell_product(Context& context, const Csr<T>& matrix, const ProductPlan& plan) {
  return std::make_unique<SellProduct<T>>(context, matrix, plan);
}

template std::unique_ptr<Product<double>> make_sell_product(Context&, const Csr<double>&, const ProductPlan&);
template std::unique_ptr<Product<Complex>> make_sell_product(Context&, const Csr<Complex>&, const ProductPlan&);

}  // namespace krylane::KRYLANE_BACKEND
