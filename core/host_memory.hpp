// Work on arrays of the size of a whole matrix, which one thread would keep the device waiting for.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/index.hpp"

namespace krylane {

inline constexpr std::size_t huge_page = 2 << 20;

// A few threads use all the memory bandwidth that there is.
int memory_threads();

// Only advice, which the system is free to ignore.
void prefer_huge_pages(void* memory, std::size_t bytes);

// Has all threads take the page faults of fresh memory, in huge pages if the system allows. It writes to the memory.
void touch_pages(void* memory, std::size_t bytes);

void copy_in_parallel(void* to, const void* from, std::size_t bytes);

// False if the file does not hold that many bytes from `offset` on.
bool read_in_parallel(const std::string& file, std::size_t offset, void* to, std::size_t bytes);

template <class T>
void reserve_large(std::vector<T>& values, Count size) {
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(T));
}

// Zeros.
template <class T>
std::vector<T> large_vector(Count size) {
  std::vector<T> values;
  values.reserve(size);
  touch_pages(values.data(), size * sizeof(T));
  values.resize(size);
  return values;
}

}  // namespace krylane
