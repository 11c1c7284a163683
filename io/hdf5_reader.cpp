#include "io/hdf5_reader.hpp"

#include <fmt/core.h>

#include <array>
#include <memory>

#include "core/host_memory.hpp"
#include "io/hdf5_handle.hpp"
#include "io/text_file.hpp"

namespace krylane::hdf5 {
namespace {

Handle open_object(hid_t file, const std::string& path) { return Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT)); }

Handle type_of(hid_t file, const std::string& path) { return Handle(H5Dget_type(open_object(file, path))); }

// Invalid unless it exists and holds one value of this class.
Handle open_attribute(hid_t file, const std::string& path, const std::string& name, H5T_class_t kind) {
  Handle attribute(H5Aopen_by_name(file, path.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  const bool fits = attribute.is_valid() && H5Tget_class(Handle(H5Aget_type(attribute))) == kind &&
                    H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) == 1;
  return fits ? std::move(attribute) : Handle(H5I_INVALID_HID);
}

// The type to read a complex compound with, as h5py, MATLAB or a hand-written program names its parts.
Handle complex_memory_type(hid_t stored) {
  constexpr std::array<std::pair<const char*, const char*>, 3> spellings{{{"r", "i"}, {"real", "imag"}, {"re", "im"}}};
  for (const auto& [real, imaginary] : spellings) {
    if (H5Tget_class(stored) == H5T_COMPOUND && H5Tget_member_index(stored, real) >= 0 &&
        H5Tget_member_index(stored, imaginary) >= 0) {
      return complex_type(real, imaginary);
    }
  }
  return Handle(H5I_INVALID_HID);
}

// A link may lead into another file.
std::string file_of(hid_t object) {
  std::string name(std::max<ssize_t>(H5Fget_name(object, nullptr, 0), 0), '\0');
  H5Fget_name(object, name.data(), name.size() + 1);
  return name;
}

// Selects the smallest box that holds these elements and has no gaps, and returns the elements of that box.
RowRange select_around(hid_t space, const std::vector<Count>& shape, RowRange part) {
  std::vector<hsize_t> first(shape.size()), extents(shape.begin(), shape.end());
  Count stride = H5Sget_simple_extent_npoints(space);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    stride /= shape[axis];
    first[axis] = part.first / stride % shape[axis];
    extents[axis] = (part.end - 1) / stride - part.first / stride + 1;
    if (extents[axis] > 1) break;
  }
  H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, extents.data(), nullptr);
  return {part.first / stride * stride, divide_up(part.end, stride) * stride};
}

hid_t open_file(const std::string& file) {
  require_readable(file);
  if (!is_hdf5_file(file)) throw InputError(fmt::format("{}: is not an HDF5 file", file));
  const hid_t id = H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (id < 0) throw InputError(fmt::format("{}: this HDF5 file is cut off, corrupt, or still open for writing", file));
  return id;
}

}  // namespace

bool is_hdf5_file(const std::string& file) {
  silence_library();
  return H5Fis_hdf5(file.c_str()) > 0;
}

std::string child(const std::string& group, const std::string& name) {
  return group.ends_with('/') ? group + name : group + "/" + name;
}

Reader::Reader(std::string file) : file_(std::move(file)), id_(open_file(file_)) {}

Reader::~Reader() { H5Fclose(id_); }

void Reader::fail(const std::string& path, const std::string& cause) const {
  throw InputError(fmt::format("{}: {}", where(path), cause));
}

std::vector<std::string> Reader::paths() const {
  std::vector<std::string> found{"/"};
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* list) {
    static_cast<std::vector<std::string>*>(list)->push_back(child("/", name));
    return herr_t{0};
  };
  if (H5Lvisit(id_, H5_INDEX_NAME, H5_ITER_INC, note, &found) < 0) fail("/", "its list of contents is corrupt");
  return found;
}

bool Reader::exists(const std::string& path) const { return open_object(id_, path).is_valid(); }

bool Reader::is_dataset(const std::string& path) const { return H5Iget_type(open_object(id_, path)) == H5I_DATASET; }

std::optional<std::string> Reader::text_attribute(const std::string& path, const std::string& name) const {
  const Handle attribute = open_attribute(id_, path, name, H5T_STRING);
  if (!attribute.is_valid()) return std::nullopt;
  const Handle type(H5Aget_type(attribute));
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    if (H5Aread(attribute, type, static_cast<void*>(&text)) < 0) fail(path, "its attribute '" + name + "' is corrupt");
    const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
    return text == nullptr ? "" : text;
  }
  std::string text(H5Tget_size(type), '\0');
  if (H5Aread(attribute, type, text.data()) < 0) fail(path, "its attribute '" + name + "' is corrupt");
  return text.substr(0, text.find('\0'));
}

std::optional<Count> Reader::integer_attribute(const std::string& path, const std::string& name) const {
  const Handle attribute = open_attribute(id_, path, name, H5T_INTEGER);
  Count value = 0;
  if (!attribute.is_valid() || H5Aread(attribute, H5T_NATIVE_INT64, &value) < 0) return std::nullopt;
  return value;
}

std::vector<Count> Reader::shape(const std::string& path) const {
  if (!is_dataset(path)) fail(path, "there is no such dataset");
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(Handle(H5Dget_space(open_object(id_, path))), extents.data(), nullptr);
  if (rank < 0) fail(path, "this dataset is corrupt");
  return {extents.begin(), extents.begin() + rank};
}

bool Reader::holds_numbers(const std::string& path) const {
  if (!is_dataset(path)) return false;
  const Handle type = type_of(id_, path);
  const H5T_class_t kind = H5Tget_class(type);  // Booleans come as enums or bit fields
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM || kind == H5T_BITFIELD ||
         complex_memory_type(type).is_valid();
}

template <class T>
std::vector<T> Reader::read(const std::string& path, Count count, RowRange part, hid_t memory_type) const {
  const Handle dataset = open_object(id_, path);
  const Handle space(H5Dget_space(dataset));
  const hssize_t stored = H5Sget_simple_extent_npoints(space);
  if (stored != count) fail(path, fmt::format("holds {} values, but should hold {}", stored, count));
  if (part.size() == 0) return {};
  const RowRange box = part.size() == count ? part : select_around(space, shape(path), part);
  std::vector<T> values = large_vector<T>(box.size());
  const std::size_t bytes = values.size() * sizeof(T);
  // HDF5 reads with one thread, which takes longer than a solve. So it only locates a large array that needs no
  // decoding.
  const haddr_t offset = H5Dget_offset(dataset);
  const bool is_plain = bytes >= huge_page && offset != HADDR_UNDEF &&
                        H5Tequal(Handle(H5Dget_type(dataset)), memory_type) > 0 && file_of(dataset) == file_;
  const hsize_t length = values.size();
  const Handle in_memory(part.size() == count ? H5Scopy(space) : H5Screate_simple(1, &length, nullptr));
  const bool is_read = is_plain ? read_in_parallel(file_, offset + box.first * sizeof(T), values.data(), bytes)
                                : H5Dread(dataset, memory_type, in_memory, space, H5P_DEFAULT, values.data()) >= 0;
  if (!is_read) fail(path, "this dataset is corrupt, or needs a compression filter that is not installed");
  return part_of(std::move(values), {part.first - box.first, part.end - box.first});
}

template <class Integer>
std::vector<Integer> Reader::read_indices(const std::string& path, Count count, std::optional<RowRange> part) const {
  if (!is_dataset(path)) fail(path, "there is no such dataset");
  if (H5Tget_class(type_of(id_, path)) != H5T_INTEGER) fail(path, "indices must be stored as integers");
  return read<Integer>(path, count, part.value_or(RowRange{0, count}),
                       sizeof(Integer) == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64);
}

template std::vector<Index> Reader::read_indices(const std::string&, Count, std::optional<RowRange>) const;
template std::vector<Count> Reader::read_indices(const std::string&, Count, std::optional<RowRange>) const;

AnyVector Reader::read_numbers(const std::string& path, Count count, std::optional<RowRange> part) const {
  if (!is_dataset(path)) fail(path, "there is no such dataset");
  if (!holds_numbers(path)) fail(path, "holds neither real nor complex numbers");
  const RowRange wanted = part.value_or(RowRange{0, count});
  const Handle complex = complex_memory_type(type_of(id_, path));
  if (complex.is_valid()) return read<Complex>(path, count, wanted, complex);
  if (H5Tget_class(type_of(id_, path)) == H5T_BITFIELD) {
    const auto bits = read<std::uint8_t>(path, count, wanted, H5T_NATIVE_B8);
    return std::vector<double>(bits.begin(), bits.end());
  }
  return read<double>(path, count, wanted, H5T_NATIVE_DOUBLE);
}

}  // namespace krylane::hdf5
