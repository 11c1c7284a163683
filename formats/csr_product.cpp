#include "formats/product.hpp"
#include "formats/sparse_dot.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class CsrProduct final : public Product<T> {
 public:
  CsrProduct(Context& context, Csr<T> matrix, const ProductPlan& plan)
      : context_(context), matrix_(std::move(matrix)), plan_(plan) {}

  void multiply(Span<const T> x, const ProductOutput<T>& output) override {
    const PatternView a = matrix_.pattern->view();
    const Span<const T> values = *matrix_.values;
    const Index longest_row = plan_.shape.longest_row;
    reduce_groups<T>(
        context_, matrix_.rows(), plan_.lanes_per_row,
        [=] KRYLANE_DEVICE(Index i, Team team) {
          if (a.length(i) > longest_row) return T{};
          return sparse_dot(ListedColumns{a.columns}, values, x, a.starts[i] + team.lane, a.starts[i + 1], team.size);
        },
        [=] KRYLANE_DEVICE(Index i, T sum) { return output.store(i, sum); }, output.parts);
  }

  void refresh(const Csr<T>& matrix) override { matrix_ = matrix; }
  Index dot_parts() const override { return part_count(matrix_.rows(), plan_.lanes_per_row); }
  Count padding_entries() const override { return 0; }

 private:
  Context& context_;
  Csr<T> matrix_;
  ProductPlan plan_;
};

}  // namespace

template <class T>
std::unique_ptr<Product<T>> make_csr_product(Context& context, const Csr<T>& matrix, const ProductPlan& plan) {
  return std::make_unique<CsrProduct<T>>(context, matrix, plan);
}

template std::unique_ptr<Product<double>> make_csr_product(Context&, const Csr<double>&, const ProductPlan&);
template std::unique_ptr<Product<Complex>> make_csr_product(Context&, const Csr<Complex>&, const ProductPlan&);

}  // namespace krylane::KRYLANE_BACKEND
