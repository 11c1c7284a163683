// MATLAB's level-4 files: five integers, a name and the values, for each variable. A sparse matrix is a table of
// triplets whose last row is its size. matio takes those to be sorted by column, which SciPy's are not.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/input/binary_formats.hpp"
#include "io/input/parsed_file.hpp"
#include "io/input/scanner.hpp"

namespace krylane {
namespace {

struct Matlab4Header {
  static constexpr Count bytes = 20;
  enum class Kind { full, text, sparse };

  Kind kind;
  RawType type;
  Index rows, columns;
  bool is_complex;
  Count name_bytes;

  Count values() const { return Count{rows} * columns * (is_complex ? 2 : 1); }
};

// The first integer's digits are the byte order, 0, the type of the values and the kind.
std::optional<Matlab4Header> parse_matlab4_header(const std::byte* raw) {
  using enum RawType::Kind;
  constexpr std::array<RawType, 6> types{
      {{real, 8}, {real, 4}, {signed_integer, 4}, {signed_integer, 2}, {unsigned_integer, 2}, {unsigned_integer, 1}}};
  constexpr Index longest_name = 4096;
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    std::array<Index, 5> numbers{};
    decode<Index>(raw, {signed_integer, 4, order}, numbers);
    const auto [code, rows, columns, parts, name_bytes] = numbers;
    if (std::ranges::min(numbers) < 0 || code / 100 != (order == std::endian::big ? 10 : 0) || code % 10 > 2) continue;
    if (code % 100 / 10 >= std::ssize(types) || parts > 1 || name_bytes < 2 || name_bytes > longest_name) continue;
    RawType type = types.at(code % 100 / 10);
    type.order = order;
    return Matlab4Header{static_cast<Matlab4Header::Kind>(code % 10), type, rows, columns, parts == 1, name_bytes};
  }
  return std::nullopt;
}

AnyVector joined(std::span<const double> real, std::span<const double> imaginary) {
  if (imaginary.empty()) return std::vector(real.begin(), real.end());
  std::vector<Complex> values(real.size());
  std::ranges::transform(real, imaginary, values.begin(), [](double re, double im) { return Complex(re, im); });
  return values;
}

SparseEntries sparse_from(const std::string& where, const Matlab4Header& header, std::span<const double> table) {
  if (header.rows == 0 || header.columns < 3 || header.columns > 4 || header.is_complex)
    throw InputError(where + ": this sparse matrix is corrupt: it has neither 3 nor 4 numbers for an entry");
  const auto column = [&](Count j) { return table.subspan(j * header.rows, header.rows - 1); };
  const auto whole = [&](double value, const char* what, Index least, Index most) {
    if (is_whole_within(value, least, most)) return static_cast<Index>(value);
    throw InputError(
        fmt::format("{}: {} is {}, but must be a whole number from {} to {}", where, what, value, least, most));
  };
  SparseEntries a{whole(table[header.rows - 1], "the number of rows", 0, index_limit),
                  whole(table[2 * Count{header.rows} - 1], "the number of columns", 0, index_limit)};
  for (const double i : column(0)) a.row_indices.push_back(whole(i, "a row", 1, a.rows) - 1);
  for (const double j : column(1)) a.column_indices.push_back(whole(j, "a column", 1, a.columns) - 1);
  a.values = joined(column(2), header.columns == 4 ? column(3) : std::span<const double>());
  return a;
}

}  // namespace

bool starts_like_matlab4(std::string_view start) {
  return std::ssize(start) >= Matlab4Header::bytes &&
         parse_matlab4_header(reinterpret_cast<const std::byte*>(start.data())).has_value();
}

std::unique_ptr<InputFile> open_matlab4(const NamedFile& file) {
  auto variables = std::make_unique<ParsedFile>(file.name);
  const Fetch fetch = fetch_from_file(file);
  const Count file_bytes = file.size();
  for (Count at = 0; at < file_bytes;) {
    const auto take = [&](Count count, int width) {
      if (count > (file_bytes - at) / width)
        throw InputError(fmt::format("{}: this level-4 MAT file is cut off or corrupt at byte {}", file.name, at));
      require_host_memory(4.0 * sizeof(double) * static_cast<double>(count), "reading " + file.name);
      std::vector<std::byte> raw(count * width);
      fetch(std::exchange(at, at + count * width), raw);
      return raw;
    };
    const auto header = parse_matlab4_header(take(Matlab4Header::bytes, 1).data());
    if (!header) throw InputError(fmt::format("{}: the variable before byte {} is corrupt", file.name, at));
    const std::vector<std::byte> name = take(header->name_bytes, 1);
    const auto* const letters = reinterpret_cast<const char*>(name.data());
    const std::string path = child("/", std::string(letters, std::find(letters, letters + name.size(), '\0')));
    const std::vector<std::byte> raw = take(header->values(), header->type.bytes);
    std::vector<double> numbers(header->values());
    decode<double>(raw.data(), header->type, numbers);
    if (header->kind == Matlab4Header::Kind::text) {
      variables->add_unreadable(path, "holds text");
    } else if (header->kind == Matlab4Header::Kind::sparse) {
      variables->add_sparse(path, sparse_from(file.name + ":" + path, *header, numbers));
    } else {
      const std::span<const double> real = std::span(numbers).first(Count{header->rows} * header->columns);
      variables->add_dense_by_columns(path, header->rows, header->columns,
                                      joined(real, std::span(numbers).subspan(real.size())));
    }
  }
  return variables;
}

}  // namespace krylane
