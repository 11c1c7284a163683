#pragma once

#include "formats/csr.hpp"
#include "formats/product_plan.hpp"

namespace krylane::KRYLANE_BACKEND {

enum class Update : bool { assign, add };

// y = Ax or y = y + Ax in one storage format. Rows longer than the plan allows count as empty.
template <class T>
class Product {
 public:
  Product() = default;
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  virtual ~Product() = default;

  virtual void multiply(Span<const T> x, Span<T> y, Update update) = 0;
  virtual Count padding_entries() const = 0;
};

template <class T>
std::unique_ptr<Product<T>> make_csr_product(Context& context, const Csr<T>& matrix, const ProductPlan& plan);

template <class T>
std::unique_ptr<Product<T>> make_sell_product(Context& context, const Csr<T>& matrix, const ProductPlan& plan);

// The padding entries that SELL would store in this shape.
Count sell_padding_entries(Context& context, const Pattern& pattern, const SellShape& shape);

}  // namespace krylane::KRYLANE_BACKEND
