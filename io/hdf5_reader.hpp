#pragma once

#include <optional>

#include "io/arrays.hpp"

namespace krylane::hdf5 {

bool is_hdf5_file(const std::string& file);

// The path of a group's member.
std::string child(const std::string& group, const std::string& name);

// An open HDF5 file. Paths start with a slash. Every failure is an InputError that names file and path.
class Reader {
 public:
  explicit Reader(std::string file);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  // FILE:/path
  std::string where(const std::string& path) const { return path == "/" ? file_ : file_ + ":" + path; }
  [[noreturn]] void fail(const std::string& path, const std::string& cause) const;

  // Every group and dataset, the root first.
  std::vector<std::string> paths() const;
  bool exists(const std::string& path) const;
  bool is_dataset(const std::string& path) const;

  // Empty if there is no attribute of that name and kind.
  std::optional<std::string> text_attribute(const std::string& path, const std::string& name) const;
  std::optional<Count> integer_attribute(const std::string& path, const std::string& name) const;

  std::vector<Count> shape(const std::string& path) const;
  bool holds_numbers(const std::string& path) const;

  // Each reads a dataset that must have `count` elements: all of them, or a part, counted row after row.
  // Integer is Index or Count, and what lies beyond its range becomes its extremes.
  template <class Integer>
  std::vector<Integer> read_indices(const std::string& path, Count count, std::optional<RowRange> part = {}) const;
  AnyVector read_numbers(const std::string& path, Count count, std::optional<RowRange> part = {}) const;

 private:
  template <class T>
  std::vector<T> read(const std::string& path, Count count, RowRange part, std::int64_t memory_type) const;

  std::string file_;
  std::int64_t id_;
};

}  // namespace krylane::hdf5
