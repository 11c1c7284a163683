#include "formats/product.hpp"
#include "formats/sell.hpp"
#include "formats/sparse_dot.hpp"

namespace krylane::gpu {
namespace {

template <class T>
class SellProduct final : public Product<T> {
 public:
  SellProduct(Context& context, Sell<T> matrix, int lanes)
      : context_(context), matrix_(std::move(matrix)), lanes_(lanes) {}

  void multiply(Span<const T> x, const ProductOutput<T>& output) override {
    const SlotView slots = matrix_.layout.view();
    const Span<const Index> columns = matrix_.columns;
    const Span<const T> values = matrix_.values;
    reduce_groups<T>(
        context_, matrix_.rows, lanes_,
        [=] KRYLANE_DEVICE(Index slot, Team team) {
          return sparse_dot<Padding::marked, T, Count>(columns, values, x, slots.first(slot) + team.lane * slots.height,
                                                       slots.end(slot), team.size * slots.height);
        },
        [=] KRYLANE_DEVICE(Index slot, T sum) { return output.store(slots.row(slot), sum); }, output.parts);
  }

  void refresh(const Csr<T>& matrix) override { refresh_sell(context_, matrix, matrix_); }
  Index dot_parts() const override { return part_count(matrix_.rows, lanes_); }
  Count padding_entries() const override { return matrix_.layout.padding; }

 private:
  Context& context_;
  Sell<T> matrix_;
  int lanes_;
};

}  // namespace

template <class T>
std::unique_ptr<Product<T>> make_sell_product(Context& context, Csr<T> matrix, const ProductPlan& plan) {
  return std::make_unique<SellProduct<T>>(context, make_sell(context, std::move(matrix), plan.shape),
                                          plan.lanes_per_row);
}

template std::unique_ptr<Product<double>> make_sell_product(Context&, Csr<double>, const ProductPlan&);
template std::unique_ptr<Product<Complex>> make_sell_product(Context&, Csr<Complex>, const ProductPlan&);

}  // namespace krylane::gpu
