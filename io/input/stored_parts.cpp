// The one set of checks on the indices, pointers and values of every tree of arrays.
#include "io/input/stored_parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/input/search.hpp"

namespace krylane {
namespace {

constexpr const char* advice_on_base = "; if the file counts from 1, set problem.index_base: 1";

std::vector<Complex> joined_pairs(const std::vector<double>& parts) {
  std::vector<Complex> joined(parts.size() / 2);
  for (std::size_t k = 0; k < joined.size(); ++k) joined[k] = {parts[2 * k], parts[2 * k + 1]};
  return joined;
}

}  // namespace

void StoredParts::require_held(const std::string& path, Count count) const {
  if (is_.has_spare_room && count == 0) return;
  if (!is_.has_spare_room || tree_.size(path) < count) tree_.require_size(path, count);
  tree_.require_written(path);
}

// Binsparse stores a complex number as two reals; h5py's compound is taken as well.
bool StoredParts::has_split_values() const {
  return is_.is_complex == true && tree_.content(is_.datasets.values) != Content::complex_numbers;
}

bool StoredParts::has_complex_values() const {
  return is_.is_complex == true || tree_.content(is_.datasets.values) == Content::complex_numbers;
}

void StoredParts::require_values_held() const {
  const std::string& path = is_.datasets.values;
  if (is_.is_complex == false && has_complex_values()) tree_.fail(path, "is complex, but the descriptor says real");
  const Count count = (is_.is_iso ? 1 : is_.stored) * (has_split_values() ? 2 : 1);
  require_held(path, count);
  if (!is_.datasets.fill.empty()) require_zero_fill();
}

void StoredParts::require_zero_fill() const {
  const std::string& path = is_.datasets.fill;
  const Count count = tree_.size(path) == 2 ? 2 : 1;
  tree_.require_size(path, count);
  if (!std::ranges::all_of(promote<Complex>(tree_.read_numbers(path, {0, count})), is_zero)) {
    tree_.fail(path, "entries that are not stored must be zero");
  }
}

AnyVector StoredParts::values(RowRange part) const {
  if (part.size() == 0) return has_complex_values() ? AnyVector(std::vector<Complex>()) : AnyVector();
  const RowRange stored = is_.is_iso ? RowRange{0, 1} : part;
  const Count width = has_split_values() ? 2 : 1;
  AnyVector found = tree_.read_numbers(is_.datasets.values, {width * stored.first, width * stored.end});
  if (width == 2) found = joined_pairs(std::get<std::vector<double>>(found));
  if (!is_.is_iso) return found;
  const auto repeat = [&]<class T>(const std::vector<T>& one) {
    require_host_memory(static_cast<double>(part.size()) * sizeof(T), "reading " + tree_.where(is_.datasets.values));
    return AnyVector(std::vector<T>(part.size(), one.front()));
  };
  return std::visit(repeat, found);
}

// Read again, since a narrower integer may have cut it short.
std::string StoredParts::integer_at(const std::string& path, Count position) const {
  const Count value = tree_.read_indices<Count>(path, {position, position + 1}).front();
  return fmt::format("{}{}", value, value == std::numeric_limits<Count>::max() ? " or more" : "");
}

template <class Integer>
std::vector<Integer> StoredParts::indices(const std::string& path, Count extent, RowRange part) const {
  if (part.size() == 0) return {};
  std::vector<Integer> found = tree_.read_indices<Integer>(path, part);
  const Count base = is_.base.value_or(0);
  const Count bad = first_bad(part.size(), [=, index = found.data()](Count k) {
    return static_cast<std::uint64_t>(index[k]) - base >= static_cast<std::uint64_t>(extent);
  });
  if (bad < part.size()) {
    tree_.fail(path, fmt::format("the index at position {} (counted from 0) is {}, outside {} to {}{}",
                                 part.first + bad, integer_at(path, part.first + bad), base, base + extent - 1,
                                 is_.base == 0 && found[bad] == extent ? advice_on_base : ""));
  }
  if (base != 0) std::ranges::for_each(found, [](Integer& index) { --index; });
  return found;
}

template <class Integer>
std::vector<Integer> StoredParts::pointers(Count runs, Count nnz, RowRange part) const {
  const std::string& path = is_.datasets.pointers;
  const Count first = is_.first_pointer, last = first + nnz;
  std::vector<Integer> found = tree_.read_indices<Integer>(path, part);
  if ((part.first == 0 && found.front() != first) || (part.end == runs + 1 && found.back() != last)) {
    tree_.fail(path, fmt::format("runs from {} to {}, but must run from {} to {} for its {} entries{}",
                                 integer_at(path, 0), integer_at(path, runs), first, last, nnz,
                                 is_.base == 0 && integer_at(path, 0) == "1" ? advice_on_base : ""));
  }
  const auto position = [&](auto place) { return part.first + (place - found.begin()); };
  if (const auto bad = std::ranges::find_if(found, [&](Count at) { return at < first || at > last; });
      bad != found.end()) {
    tree_.fail(path, fmt::format("is {} at position {} (counted from 0), outside {} to {}",
                                 integer_at(path, position(bad)), position(bad), first, last));
  }
  if (const auto bad = std::ranges::is_sorted_until(found); bad != found.end()) {
    tree_.fail(path, fmt::format("falls from {} to {} at position {} (counted from 0)", bad[-1], *bad, position(bad)));
  }
  if (first != 0) std::ranges::for_each(found, [](Integer& pointer) { --pointer; });
  return found;
}

template std::vector<Index> StoredParts::indices(const std::string&, Count, RowRange) const;
template std::vector<Count> StoredParts::indices(const std::string&, Count, RowRange) const;
template std::vector<Index> StoredParts::pointers(Count, Count, RowRange) const;
template std::vector<Count> StoredParts::pointers(Count, Count, RowRange) const;

}  // namespace krylane
