// PETSc's binary files: big-endian objects, one after another. The width of their integers shows in the first, and that
// of their values only in where the file ends.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "core/host_limits.hpp"
#include "io/input/binary_formats.hpp"
#include "io/input/petsc_values.hpp"

namespace krylane {
namespace {

constexpr Count petsc_matrix = 1211216, petsc_vector = 1211214, petsc_index_set = 1211218;

struct PetscObject {
  Count kind = 0;
  std::vector<Count> shape{};
  std::optional<Count> entries{};  // of a sparse matrix
  Count integers_at = 0;
  Count values_at = 0;
  RawType scalar{};
};

// The objects that a file would hold if its values had this type.
class PetscWalk {
 public:
  PetscWalk(const Fetch& fetch, Count file_bytes, RawType integer, RawType scalar)
      : fetch_(&fetch), file_bytes_(file_bytes), integer_(integer), scalar_(scalar) {
    while (at_ < file_bytes_ && fault_.empty()) take_object();
  }

  const std::vector<PetscObject>& objects() const { return objects_; }
  RawType scalar() const { return scalar_; }

  // Empty if the objects end where the file does.
  const std::string& fault() const { return fault_; }

 private:
  void stop(const std::string& cause) {
    if (fault_.empty()) fault_ = fmt::format("object {}, at byte {}, {}", objects_.size(), object_at_, cause);
  }

  void skip(Count count, int width, const char* what) {
    if (count < 0) return stop(fmt::format("claims {} {}", count, what));
    if (count > (file_bytes_ - at_) / width) return stop(fmt::format("is cut off in its {} {}", count, what));
    if (fault_.empty()) at_ += count * width;
  }

  std::optional<Count> integer_at(Count offset) const {
    if (offset + integer_.bytes > file_bytes_) return std::nullopt;
    std::vector<std::byte> raw(integer_.bytes);
    (*fetch_)(offset, raw);
    Count value = 0;
    decode(raw.data(), integer_, std::span(&value, 1));
    return value;
  }

  Count take_integer() {
    const auto value = integer_at(at_);
    if (!value) stop("is cut off in its header");
    if (value) at_ += integer_.bytes;
    return value.value_or(0);
  }

  void take_object() {
    object_at_ = at_;
    PetscObject& object = objects_.emplace_back();
    object.kind = take_integer();
    object.scalar = scalar_;
    if (object.kind == petsc_matrix) return take_matrix(object);
    if (object.kind != petsc_vector && object.kind != petsc_index_set) return stop("is neither a matrix nor a vector");
    object.shape = {take_integer()};
    object.values_at = at_;
    if (object.kind == petsc_index_set) object.scalar = integer_;
    if (is_real_label(object)) object.scalar = {RawType::Kind::real, scalar_.bytes / 2, scalar_.order};
    skip(object.shape[0], object.scalar.bytes, "values");
  }

  // PETSc's own sample files end in words, stored as real vectors even where the system is complex. A vector that could
  // belong to the system gets no such allowance, lest one that is cut in half pass.
  bool is_real_label(const PetscObject& vector) const {
    const std::vector<Count>& system = objects_.front().shape;
    const Count length = vector.shape[0];
    return vector.scalar.kind == RawType::Kind::complex && system.size() == 2 && length != system[0] &&
           length != system[1] && !is_boundary(length, scalar_.bytes) && is_boundary(length, scalar_.bytes / 2);
  }

  // Whether the file ends, or a vector starts, after so many values.
  bool is_boundary(Count count, int width) const {
    if (count < 0 || count > (file_bytes_ - at_) / width) return false;
    const Count end = at_ + count * width;
    return end == file_bytes_ || integer_at(end) == petsc_vector;
  }

  // A count of -1 marks a dense one, stored row after row.
  void take_matrix(PetscObject& object) {
    const Count rows = take_integer(), columns = take_integer(), entries = take_integer();
    object.shape = {rows, columns};
    if (rows < 0 || columns < 0 || (entries == -1 && rows > count_limit / std::max<Count>(columns, 1))) {
      return stop(fmt::format("claims {} rows and {} columns", rows, columns));
    }
    if (entries != -1) {
      object.entries = entries;
      object.integers_at = at_;
      skip(rows, integer_.bytes, "row lengths");
      skip(entries, integer_.bytes, "column indices");
    }
    object.values_at = at_;
    skip(entries == -1 ? rows * columns : entries, scalar_.bytes, "values");
  }

  const Fetch* fetch_;
  Count file_bytes_;
  RawType integer_;
  RawType scalar_;
  Count at_ = 0;
  Count object_at_ = 0;
  std::vector<PetscObject> objects_;
  std::string fault_;
};

// The likeliest first.
std::vector<RawType> scalar_candidates(PetscScalars scalars) {
  const auto real = [](int bytes) { return RawType{RawType::Kind::real, bytes, std::endian::big}; };
  const auto complex = [](int bytes) { return RawType{RawType::Kind::complex, bytes, std::endian::big}; };
  if (scalars == PetscScalars::real) return {real(8), real(4)};
  if (scalars == PetscScalars::complex) return {complex(16), complex(8), complex(32)};
  if (scalars == PetscScalars::quad) return {real(16), complex(32)};
  return {real(8), complex(16), real(4), complex(32)};
}

int bytes_of_part(RawType type) { return type.kind == RawType::Kind::complex ? type.bytes / 2 : type.bytes; }

std::string name_of_scalar(RawType type) {
  const int part = bytes_of_part(type);
  return fmt::format("{} numbers in {} precision", type.kind == RawType::Kind::real ? "real" : "complex",
                     part == 4   ? "single"
                     : part == 8 ? "double"
                                 : "quadruple");
}

// Values from all over the objects, one after another.
std::vector<std::byte> sample_values(const Fetch& fetch, const PetscWalk& walk) {
  constexpr Count most_of_each = 256, most_objects = 8;
  const int width = walk.scalar().bytes;
  std::vector<std::byte> sample;
  for (const PetscObject& object : walk.objects() | std::views::take(most_objects)) {
    if (object.kind == petsc_index_set || object.scalar.bytes != width) continue;
    const Count count = object.entries.value_or(object.shape[0] * (object.shape.size() == 2 ? object.shape[1] : 1));
    const Count taken = std::min(count, most_of_each);
    for (Count k = 0; k < taken; ++k) {
      sample.resize(sample.size() + width);
      fetch(object.values_at + (count / taken * k) * width, std::span(sample).last(width));
    }
  }
  return sample;
}

void require_clear_scalars(const std::string& file, const Fetch& fetch, const PetscWalk& walk) {
  const auto refuse = [&](const char* other, const char* values) {
    throw InputError(
        fmt::format("{}: PETSc does not record the type of its values, and these could be {} or {}; set "
                    "problem.petsc_scalars to {}",
                    file, name_of_scalar(walk.scalar()), other, values));
  };
  if (walk.scalar().bytes == 8 && may_be_single_complex(sample_values(fetch, walk)))
    refuse("complex ones in single precision", "real or complex");
  if (walk.scalar().bytes == 16 && may_be_real_quad(sample_values(fetch, walk)))
    refuse("real ones in quadruple precision", "complex or quad");
}

// The file has the rows' lengths. They are summed when the pointers are first read.
RawTree::Node row_pointers(const std::string& where, const Fetch& lengths, RawType integer, Count rows, Count entries) {
  const auto fetch = [=, sums = std::make_shared<std::vector<Count>>()](Count offset, std::span<std::byte> to) {
    if (sums->empty()) {
      require_host_memory(2.0 * sizeof(Count) * static_cast<double>(rows), "reading " + where);
      std::vector<std::byte> raw(rows * integer.bytes);
      std::vector<Count> found(rows + 1);
      lengths(0, raw);
      decode(raw.data(), integer, std::span(found).subspan(1));
      for (Count i = 1; i <= rows; ++i) {
        if (found[i] < 0 || found[i] > entries - found[i - 1] || (i == rows && found[i] != entries - found[i - 1])) {
          throw InputError(fmt::format("{}: row {} (counted from 1) has the length {}, with {} of the {} entries left",
                                       where, i, found[i], entries - found[i - 1], entries));
        }
        found[i] += found[i - 1];
      }
      *sums = std::move(found);
    }
    std::memcpy(to.data(), std::as_bytes(std::span(*sums)).subspan(offset).data(), to.size());
  };
  return {fetch, {rows + 1}, {RawType::Kind::signed_integer, sizeof(Count)}};
}

void add_objects(RawTree& tree, const Fetch& fetch, RawType integer, const std::vector<PetscObject>& objects) {
  const bool is_system =
      objects.front().kind == petsc_matrix && std::ranges::count(objects, petsc_matrix, &PetscObject::kind) == 1;
  int matrices = 0, vectors = 0;
  for (const PetscObject& object : objects) {
    if (object.kind == petsc_index_set) continue;
    const bool is_matrix = object.kind == petsc_matrix;
    std::string path = is_matrix ? fmt::format("/matrix{}", ++matrices) : fmt::format("/vector{}", ++vectors);
    if (is_system && vectors < 2) path = is_matrix ? "/A" : "/b";
    if (is_system && vectors == 2 && object.shape[0] == objects.front().shape[1]) path = "/x0";
    Fetch values = skipping(fetch, object.values_at);
    RawType scalar = object.scalar;
    if (bytes_of_part(scalar) == 16) {
      values = rounding_quads(values);
      scalar = {scalar.kind, scalar.bytes / 2};
    }
    if (!object.entries) {
      tree[path] = {values, object.shape, scalar};
      continue;
    }
    const Count rows = object.shape[0], entries = *object.entries;
    tree[path] = {.texts = {{"format", "csr"}}, .numbers = {{"shape", {object.shape.begin(), object.shape.end()}}}};
    tree[path + "/indptr"] =
        row_pointers(tree.where(path), skipping(fetch, object.integers_at), integer, rows, entries);
    tree[path + "/indices"] = {skipping(fetch, object.integers_at + rows * integer.bytes), {entries}, integer};
    tree[path + "/data"] = {values, {entries}, scalar};
  }
}

}  // namespace

bool starts_like_petsc(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\0\0\0\0"sv)) start.remove_prefix(4);
  return start.starts_with("\0\x12\x7B"sv);
}

std::unique_ptr<RawTree> open_petsc(const NamedFile& file, const FileHints& hints, std::string& note) {
  const PetscScalars scalars = hints.petsc_scalars.value;
  const Fetch fetch = fetch_from_file(file);
  std::byte second{};
  fetch(1, std::span(&second, 1));
  const RawType integer{RawType::Kind::signed_integer, second == std::byte{0} ? 8 : 4, std::endian::big};
  std::vector<PetscWalk> walks;
  for (const RawType scalar : scalar_candidates(scalars)) {
    walks.emplace_back(fetch, file.size(), integer, scalar);
  }
  const PetscWalk& walk = *std::ranges::max_element(walks, {}, [](const PetscWalk& one) {
    const auto is_known = [](const PetscObject& object) { return !object.shape.empty(); };
    return std::pair(one.fault().empty(), std::ranges::count_if(one.objects(), is_known));
  });
  const std::string scalar = name_of_scalar(walk.scalar());
  if (!walk.fault().empty()) {
    throw InputError(
        fmt::format("{}: this PETSc file is cut off or corrupt: if it holds {}, {}", file.name, scalar, walk.fault()));
  }
  if (scalars == PetscScalars::automatic) {
    if (!hints.has_read_petsc) require_clear_scalars(file.name, fetch, walk);
    note = fmt::format("{}: its size fits {}, so it was read as such", file.name, scalar);
  }
  auto tree = std::make_unique<RawTree>(file.name);
  add_objects(*tree, fetch, integer, walk.objects());
  return tree;
}

}  // namespace krylane
