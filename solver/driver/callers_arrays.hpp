// Copies between a caller's arrays, wherever they lie, and the back end's memory.
#pragma once

#include <krylane/arrays.hpp>

#include "comm/context.hpp"

namespace krylane::KRYLANE_BACKEND {

// Waits for the caller's work on the device. Throws InputError for an array that this back end cannot reach.
template <class Given>
void require_reachable(Context& context, Array<Given> array, const std::string& name) {
  narrow(static_cast<Count>(std::min<std::size_t>(array.size, std::numeric_limits<Count>::max())),
         "elements of " + name);
  if (array.size == 0) return;
  if (array.data == nullptr) throw InputError(name + " is a null pointer");
  if (array.memory == Memory::host) return;
  if (!on_gpu) throw InputError(name + " is marked Memory::device, but the solver runs on the CPU");
  if (!context.can_read(array.data))
    throw InputError(name + " is marked Memory::device, but is not on the solver's GPU; see compute.gpu");
  context.wait_for_caller();
}

template <class T, class Given>
Buffer<T> copy_in(Context& context, Array<const Given> array, const std::string& name) {
  static_assert(sizeof(T) == sizeof(Given));
  require_reachable(context, array, name);
  Buffer<T> copy(context, static_cast<Count>(array.size));
  if (array.memory == Memory::host) {
    context.upload(copy.data(), array.data, array.size * sizeof(T));
  } else {
    context.copy_on_device(copy.data(), array.data, array.size * sizeof(T));
  }
  context.synchronize();  // the caller may change it at once
  return copy;
}

template <class T, class Given>
void copy_out(Context& context, Span<const T> from, Array<Given> array) {
  if (array.memory == Memory::host) return context.download(array.data, from.data(), array.size * sizeof(T));
  context.copy_on_device(array.data, from.data(), array.size * sizeof(T));
  context.synchronize();
}

}  // namespace krylane::KRYLANE_BACKEND
