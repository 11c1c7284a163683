#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "core/host_memory.hpp"
#include "core/span.hpp"

namespace krylane::KRYLANE_BACKEND {

// Uninitialised memory on the context's device, with one owner.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Context& context, Count size)
      : context_(&context), span_(size == 0 ? nullptr : static_cast<T*>(context.allocate(size * sizeof(T))), size) {}
  Buffer(Context& context, const std::vector<T>& host) : Buffer(context, static_cast<Count>(host.size())) {
    context.upload(data(), host.data(), bytes());
  }
  Buffer(Buffer&& other) noexcept : context_(other.context_), span_(std::exchange(other.span_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer taken(std::move(other));
    std::swap(context_, taken.context_);
    std::swap(span_, taken.span_);
    return *this;
  }
  ~Buffer() {
    if (data() != nullptr) context_->release(data(), bytes());
  }

  T* data() { return span_.data(); }
  const T* data() const { return span_.data(); }
  Count size() const { return span_.size(); }
  bool empty() const { return span_.empty(); }
  operator Span<T>() { return span_; }
  operator Span<const T>() const { return span_; }

  std::vector<T> to_host() const {
    std::vector<T> host = large_vector<T>(size());
    if (!empty()) context_->download(host.data(), data(), bytes());
    return host;
  }

  // Single elements. Reading waits for all queued work.
  T read(Count i) const {
    T value{};
    context_->download(&value, data() + i, sizeof(T));
    return value;
  }
  void write(Count i, const T& value) { context_->upload(data() + i, &value, sizeof(T)); }

 private:
  std::size_t bytes() const { return size() * sizeof(T); }

  Context* context_ = nullptr;
  Span<T> span_;
};

}  // namespace krylane::KRYLANE_BACKEND
