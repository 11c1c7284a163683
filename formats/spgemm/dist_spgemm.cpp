// Distributed SpGEMM as local SpGEMM between transfers of rows. Adding up returned rows is one more product.
#include "formats/spgemm/dist_spgemm.hpp"

#include "core/parallel.hpp"
#include "formats/spgemm/spgemm.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

SharedPattern adder_for(Context& context, const GhostMap& map) {
  const auto own = static_cast<Index>(map.own.size());
  const Index parts = narrow(own + std::ssize(map.sent), "rows that other ranks send to one");
  const Buffer<Index> uploaded(context, map.sent);
  const Span<const Index> sent = uploaded;
  const SharedPattern row_of_part = make_pattern(
      context, own, tabulate<Index>(context, parts + 1, [] KRYLANE_DEVICE(Index k) { return k; }),
      tabulate<Index>(context, parts, [=] KRYLANE_DEVICE(Index k) { return k < own ? k : sent[k - own]; }));
  return transpose(context, *row_of_part).pattern;
}

template <class T>
BlockCsr<T> with_identity_blocks(Context& context, const SharedPattern& pattern, int size) {
  const BlockView a{pattern->view(), {size, size}};
  Buffer<T> values(context, Count{pattern->nnz()} * size * size);
  const Span<T> out = values;
  for_each_nonzero(context, a.starts, pattern->nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    for (int t = 0; t < size * size; ++t)
      out[a.corner(i, k) + t / size * a.stride(i) + t % size] = t / size == t % size ? 1.0 : 0.0;
  });
  return {pattern, a.block, std::move(values)};
}

template <class T>
BlockCsr<T> product_on(Context& context, const BlockCsr<T>& a, const BlockCsr<T>& b, const SharedPattern& pattern) {
  return {pattern, {a.block.rows, b.block.columns}, product_values(context, a, b, *pattern)};
}

}  // namespace

std::unique_ptr<DistProduct> DistProduct::analyse(Context& context, const DistPattern& a, const DistPattern& b,
                                                  NnzLimit limit) {
  auto found = std::make_unique<DistProduct>();
  GhostedPattern& product = found->product_ = {b.local, b.columns->own, b.columns->ghosts};
  if (!context.ranks().is_alone())
    product = found->fetch_.emplace(context, product, *a.columns, Exchange::Way::forwards).pattern();
  product.local = product_pattern(context, *a.local, *product.local, limit.on_rank);
  return limit.admits(context.ranks(), product.local) ? std::move(found) : nullptr;
}

template <class T>
BlockCsr<T> DistProduct::multiply(Context& context, const BlockCsr<T>& a, const BlockCsr<T>& b) const {
  return product_on(context, a, fetch_ ? fetch_->with_values_of(context, b) : b, product_.local);
}

std::unique_ptr<DistAdjointProduct> DistAdjointProduct::analyse(Context& context, const Pattern& r,
                                                                const GhostMap& rows_of_r, const GhostedPattern& b,
                                                                NnzLimit limit) {
  const Communicator& ranks = context.ranks();
  auto found = std::make_unique<DistAdjointProduct>();
  found->partial_ = product_pattern(context, r, *b.local, limit.on_rank);
  if (!ranks.all(found->partial_ != nullptr)) return nullptr;
  GhostedPattern& product = found->product_ = {found->partial_, b.own, b.ghosts};
  if (!ranks.is_alone()) {
    product = found->return_.emplace(context, product, rows_of_r, Exchange::Way::backwards).pattern();
    found->adder_ = adder_for(context, rows_of_r);
    product.local = product_pattern(context, *found->adder_, *product.local, limit.on_rank);
  }
  return limit.admits(ranks, product.local) ? std::move(found) : nullptr;
}

template <class T>
Buffer<T> DistAdjointProduct::multiply(Context& context, const BlockCsr<T>& r, BlockCsr<T> b) const {
  if (!return_) return product_values(context, r, b, *partial_);
  b = product_on(context, r, b, partial_);
  b = return_->with_values_of(context, b);
  return product_values(context, with_identity_blocks<T>(context, adder_, b.block.rows), b, *product_.local);
}

template BlockCsr<double> DistProduct::multiply(Context&, const BlockCsr<double>&, const BlockCsr<double>&) const;
template BlockCsr<Complex> DistProduct::multiply(Context&, const BlockCsr<Complex>&, const BlockCsr<Complex>&) const;
template Buffer<double> DistAdjointProduct::multiply(Context&, const BlockCsr<double>&, BlockCsr<double>) const;
template Buffer<Complex> DistAdjointProduct::multiply(Context&, const BlockCsr<Complex>&, BlockCsr<Complex>) const;

}  // namespace krylane::KRYLANE_BACKEND
