// Packs the entries that neighbours need, and adds returned ghost values in a fixed order.
#include "comm/halo.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

Buffer<Index> order_by_place(Context& context, Span<const Index> places, Index most) {
  auto keys = tabulate<std::uint32_t>(context, static_cast<Index>(places.size()),
                                      [=] KRYLANE_DEVICE(Index k) { return places[k]; });
  return sorting_order<std::uint32_t>(context, keys, most);
}

}  // namespace

Buffer<Index> places_of(Context& context, Span<const Index> rows, VectorOrder order) {
  return tabulate<Index>(context, static_cast<Index>(rows.size()),
                         [=] KRYLANE_DEVICE(Index i) { return order(rows[i]); });
}

template <class T>
Halo<T>::Halo(Context& context, const GhostMap& map, int width, Adjoint adjoint, VectorOrder order)
    : context_(context), width_(width) {
  if (context.ranks().is_alone()) return;
  exchange_.emplace(context, map.readers, map.owners, width * sizeof(T));
  ghosts_ = Buffer<T>(context, narrow(std::ssize(map.ghosts) * width, "values that other ranks send to one"));
  packed_ = Buffer<T>(context, narrow(std::ssize(map.sent) * width, "values that one rank sends to others"));
  sent_ = places_of(context, Buffer<Index>(context, map.sent), order);
  if (adjoint == Adjoint::needed) grouped_ = order_by_place(context, sent_, static_cast<Index>(map.own.size()));
}

template <class T>
void Halo<T>::begin_gather(Span<const T> x) {
  if (!exchange_) return;
  const Span<const Index> sent = sent_;
  const Span<T> packed = packed_;
  const int width = width_;
  for_each(context_, static_cast<Index>(packed.size()),
           [=] KRYLANE_DEVICE(Index k) { packed[k] = x[width == 1 ? sent[k] : sent[k / width] * width + k % width]; });
  exchange_->begin(packed_.data(), ghosts_.data());
}

template <class T>
Span<const T> Halo<T>::end_gather() {
  if (exchange_) exchange_->end();
  return std::as_const(ghosts_);
}

template <class T>
void Halo<T>::begin_return() {
  if (grouped_.size() != sent_.size()) throw std::logic_error("this halo was made without its adjoint");
  if (exchange_) exchange_->begin(ghosts_.data(), packed_.data(), Exchange::Way::backwards);
}

template <class T>
void Halo<T>::end_return(Span<T> y, double weight, Span<const T> diagonal) {
  if (!exchange_) return;
  exchange_->end();
  const Span<const Index> sent = sent_, grouped = grouped_;
  const Span<const T> packed = packed_;
  const int width = width_;
  for_each(context_, static_cast<Index>(packed.size()), [=] KRYLANE_DEVICE(Index item) {
    const Index first = item / width, within = item % width, row = sent[grouped[first]], i = row * width + within;
    if (first > 0 && sent[grouped[first - 1]] == row) return;
    T sum{};
    for (Index k = first; k < grouped.size() && sent[grouped[k]] == row; ++k)
      sum += packed[grouped[k] * width + within];
    y[i] += weight * (diagonal.empty() ? sum : diagonal[i] * sum);
  });
}

template <class T>
void Halo<T>::update_ghosts(Span<T> ghosted) {
  gather(ghosted);
  context_.copy_on_device(ghosted.from(ghosted.size() - ghosts_.size()).data(), ghosts_.data(),
                          ghosts_.size() * sizeof(T));
}

template <class T>
void Halo<T>::add_to_owners(Span<T> ghosted) {
  context_.copy_on_device(ghosts_.data(), ghosted.from(ghosted.size() - ghosts_.size()).data(),
                          ghosts_.size() * sizeof(T));
  begin_return();
  end_return(ghosted);
}

template class Halo<double>;
template class Halo<Complex>;

// Numbers are only gathered.
template Halo<Count>::Halo(Context&, const GhostMap&, int, Adjoint, VectorOrder);
template void Halo<Count>::begin_gather(Span<const Count>);
template Span<const Count> Halo<Count>::end_gather();
template void Halo<Count>::update_ghosts(Span<Count>);
template Halo<std::uint32_t>::Halo(Context&, const GhostMap&, int, Adjoint, VectorOrder);
template void Halo<std::uint32_t>::update_ghosts(Span<std::uint32_t>);

}  // namespace krylane::KRYLANE_BACKEND
