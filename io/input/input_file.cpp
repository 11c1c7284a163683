#include "io/input/input_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/format_version.hpp"
#include "io/input/binary_formats.hpp"
#include "io/input/matrix_market.hpp"
#include "io/input/plain_vector.hpp"
#include "io/input/tree_file.hpp"

namespace krylane {
namespace {

using namespace std::string_view_literals;

bool has_at(std::string_view start, std::size_t offset, std::string_view mark) {
  return start.size() >= offset && start.substr(offset).starts_with(mark);
}

bool starts_like_matlab5(std::string_view start) {
  return start.starts_with("MATLAB 5.0 MAT-file") || has_at(start, 124, "\0\1IM"sv) || has_at(start, 124, "\1\0MI"sv);
}

// What people bring by mistake.
void refuse_other_formats(const std::string& file, std::string_view start) {
  struct Mistake {
    std::size_t offset;
    std::string_view mark;
    const char* advice;
  };
  constexpr std::array mistakes{
      Mistake{257, "ustar", "is a tar archive; unpack it, and name the matrix file in it"},
      Mistake{0, "BZh", "is packed with bzip2; unpack it, or pack it with gzip"},
      Mistake{0,
              "\xFD"
              "7zXZ",
              "is packed with xz; unpack it, or pack it with gzip"},
      Mistake{0, "\x28\xB5\x2F\xFD", "is packed with zstd; unpack it, or pack it with gzip"},
      Mistake{0, "\xFF\xFE", "is text in UTF-16; save it as UTF-8"},
      Mistake{0, "\xFE\xFF", "is text in UTF-16; save it as UTF-8"},
      Mistake{0, "MATLAB 7.3", "this MAT file is cut off or corrupt"},
      Mistake{0, "Octave-1-", "is in Octave's own binary format; save it with -v7"},
      Mistake{0, "version https://git-lfs", "is a pointer of Git LFS, and not the file itself; run git lfs pull"}};
  for (const auto& [offset, mark, advice] : mistakes) {
    if (has_at(start, offset, mark)) throw InputError(fmt::format("{}: {}", file, advice));
  }
}

std::unique_ptr<InputFile> open_binary(const std::string& file, std::string_view start, const FileHints& hints) {
  if (start.starts_with("\x93NUMPY")) return open_tree(open_npy(file), hints);
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return open_tree(open_npz(file), hints);
  if (starts_like_matlab5(start)) return open_tree(open_matlab5(file), hints);
  if (!starts_like_petsc(start)) return nullptr;
  TreeTraits traits{.is_petsc = true};
  auto tree = open_petsc(file, hints, traits.note);
  return open_tree(std::move(tree), hints, traits);
}

}  // namespace

std::unique_ptr<InputFile> open_input(const std::string& file, const FileHints& hints) {
  constexpr std::size_t telling_bytes = 4096;
  TextFile text(file, telling_bytes);
  if (hdf5::is_hdf5_file(file)) {
    auto tree = std::make_unique<hdf5::Reader>(file);
    require_known_format(*tree);
    return open_tree(std::move(tree), hints, {.is_hdf5 = true});
  }
  const std::string_view start = text.next_bytes();
  if (start.empty()) throw InputError(file + ": is empty");
  if (auto binary = text.is_gzipped() ? nullptr : open_binary(file, start, hints)) return binary;
  refuse_other_formats(file, start);
  if (has_matrix_market_banner(start)) return open_matrix_market(file);
  if (start.substr(0, 256).find('\0') == std::string_view::npos) return open_plain_vector(file);
  throw InputError(
      file + (text.is_gzipped()
                  ? ": only text is read from a gzipped file; unpack this one first"
                  : ": is binary, but not HDF5, a .mat of -v6 or later, .npz, .npy or PETSc's format; or its start "
                    "is corrupt"));
}

}  // namespace krylane
