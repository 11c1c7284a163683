#include "formats/product.hpp"
#include "formats/sell.hpp"
#include "formats/sparse_dot.hpp"

namespace krylane::gpu {
namespace {

template <class T, class Columns>
void multiply_slices(Context& context, const Sell<T>& matrix, Columns columns, int lanes, Span<const T> x,
                     const ProductOutput<T>& output) {
  const SlotView slots = matrix.layout.view();
  const Span<const T> values = matrix.values;
  reduce_groups<T>(
      context, matrix.rows, lanes,
      [=] KRYLANE_DEVICE(Index slot, Team team) {
        return sparse_dot<T, Count>(columns, values, x, slots.first(slot) + team.lane * slots.height, slots.end(slot),
                                    team.size * slots.height);
      },
      [=] KRYLANE_DEVICE(Index slot, T sum) { return output.store(slots.row(slot), sum); }, output.parts);
}

template <class T>
class SellProduct final : public Product<T> {
 public:
  SellProduct(Context& context, Sell<T> matrix, const ProductPlan& plan)
      : context_(context),
        matrix_(std::move(matrix)),
        columns_(store_columns(context, std::move(matrix_.columns), plan.shares_columns)),
        lanes_(plan.lanes_per_row) {}

  void multiply(Span<const T> x, const ProductOutput<T>& output) override {
    with_reader(columns_, [&](auto reader) { multiply_slices(context_, matrix_, reader, lanes_, x, output); });
  }

  void refresh(const Csr<T>& matrix) override { refresh_sell(context_, matrix, matrix_); }
  Index dot_parts() const override { return part_count(matrix_.rows, lanes_); }
  Count padding_entries() const override { return matrix_.layout.padding; }
  double column_bytes() const override { return columns_.bytes_per_entry(); }

 private:
  Context& context_;
  Sell<T> matrix_;
  SliceColumns columns_;  // taken from the matrix
  int lanes_;
};

}  // namespace

template <class T>
std::unique_ptr<Product<T>> make_sell_product(Context& context, Csr<T> matrix, const ProductPlan& plan) {
  Sell<T> sell = make_sell(context, std::move(matrix), plan.shape);
  return std::make_unique<SellProduct<T>>(context, std::move(sell), plan);
}

template std::unique_ptr<Product<double>> make_sell_product(Context&, Csr<double>, const ProductPlan&);
template std::unique_ptr<Product<Complex>> make_sell_product(Context&, Csr<Complex>, const ProductPlan&);

}  // namespace krylane::gpu
