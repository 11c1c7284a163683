// libFuzzer's entry points. KRYLANE_FUZZ_TARGET names the reader. An input must be refused with a message that names
// its file, or give something valid.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "core/options.hpp"
#include "io/input/binary_formats.hpp"
#include "io/input/input_files.hpp"
#include "io/input/matlab5_frame.hpp"
#include "io/input/matrix_market.hpp"
#include "io/input/text_formats.hpp"
#include "io/study_axes.hpp"
#include "tests/fuzz/hdf5_script.hpp"

namespace krylane::testing {
namespace {

const std::string& scratch_file() {
  static const std::string file = fmt::format("{}/fuzzed-{}.yaml", std::filesystem::current_path().string(), getpid());
  return file;
}

const std::string& stored(const std::string& bytes) {
  std::ofstream(scratch_file(), std::ios::binary) << bytes;
  return scratch_file();
}

void require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "not so: {}\n", what);
  std::abort();
}

// False if it was refused.
template <class Read>
bool is_read(Read read) {
  try {
    read();
    return true;
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    require(message.starts_with(scratch_file()) || message.starts_with("--set"), message);
    return false;
  } catch (const OutOfMemory&) {
    return false;
  }
}

template <class T>
void require_valid(const HostCsr<T>& a) {
  require(std::ssize(a.starts) == a.rows + 1 && a.starts[0] == 0 && std::ranges::is_sorted(a.starts),
          "pointers ascend");
  require(std::ssize(a.columns) == a.nnz() && std::ssize(a.values) == a.nnz(), "the arrays agree");
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      require(a.columns[k] > (k == a.starts[i] ? -1 : a.columns[k - 1]) && a.columns[k] < a.column_count,
              "columns ascend");
      require(is_finite(a.values[k]), "values are finite");
    }
  }
}

// As the program would: the matrix, and then the last rows of whatever might be b.
void read_system(const std::string& file, const FileHints& hints) {
  InputFiles files(hints);
  Notes notes;
  Count length = 3;
  is_read([&] {
    Location location{file};
    const AnyMatrix matrix = files.read_matrix(location, notes);
    std::visit([](const auto& a) { require_valid(a); }, matrix);
    length = std::clamp(rows_of(matrix), 1, 100);
    files.find_beside(location, "x0");
  });
  is_read([&] {
    Location location{file};
    const RowRange rows{length / 3, length};
    const Count size = size_of(files.read_vectors(location, length, rows, {"b"}, notes));
    require(size > 0 && size % rows.size() == 0, "whole vectors are read");
  });
  is_read([&] {
    Location location{file};
    const auto part = files.read_own_rows(location, Communicator(), 0, notes);
    if (part) std::visit([](const auto& a) { require_valid(a); }, part->local);
  });
}

void fuzz_deck(const std::string& bytes) {
  Deck deck;
  if (!is_read([&] { require_complete(deck = load_deck(stored(bytes)), scratch_file()); })) return;
  Deck again = parse_deck(to_yaml(deck), "the stored deck", {});
  const Options before = options_in_use(deck), after = options_in_use(again);
  for (std::size_t k = 0; k < before.size(); ++k)
    require(before[k].read() == after[k].read(), before[k].key + " reads back");
  // A glob would roam the machine's files.
  if (bytes.find_first_of("*?\\!") == std::string::npos) is_read([&] { axes_of(deck); });
}

void fuzz_matrix_market(const std::string& bytes) {
  read_system(stored(bytes), {});
  Notes notes;
  std::array<HostCsr<Complex>, 2> found;
  const auto in_blocks = [&](std::size_t size, HostCsr<Complex>& a) {
    const auto file = open_matrix_market(scratch_file(), size);
    if (file->items().front().shape[0] < 1000) a = promote<Complex>(file->read_matrix("", notes));
  };
  if (!is_read([&] { in_blocks(64, found[0]); })) return;
  require(is_read([&] { in_blocks(TextFile::usual_block, found[1]); }), "large blocks take what small ones do");
  require(
      found[0].starts == found[1].starts && found[0].columns == found[1].columns && found[0].values == found[1].values,
      "blocks change nothing");
}

void fuzz_text_table(const std::string& bytes) {
  FileHints hints;
  hints.text_columns.value = static_cast<TextColumns>(bytes.size() % names(TextColumns{}).size());
  read_system(stored("\n" + bytes), hints);
}

void fuzz_harwell_boeing(const std::string& bytes) {
  if (starts_like_harwell_boeing(bytes)) read_system(stored(bytes), {});
}

void fuzz_octave_text(const std::string& bytes) {
  if (starts_like_octave_text(bytes)) read_system(stored(bytes), {});
}

void fuzz_matlab4(const std::string& bytes) {
  if (starts_like_matlab4(bytes)) read_system(stored(bytes), {});
}

// A tar header's checksum would stop the fuzzer, so the members are the pieces between form feeds: a name, a line end
// and the content.
void fuzz_archive(const std::string& bytes) {
  std::string tar;
  std::istringstream pieces(bytes);
  for (std::string name, content; std::getline(pieces, name) && std::getline(pieces, content, '\f');) {
    constexpr std::size_t block = 512;
    std::string header = name.substr(0, 99);
    header.resize(block);
    header.replace(124, 11, fmt::format("{:011o}", content.size()))
        .replace(148, 9, "        0")
        .replace(257, 5, "ustar");
    const auto add = [](unsigned sum, unsigned char byte) { return sum + byte; };
    header.replace(148, 7, fmt::format("{:06o}{}", std::accumulate(header.begin(), header.end(), 0U, add), '\0'));
    content.resize(divide_up(content.size(), block) * block);
    tar += header + content;
  }
  read_system(stored(tar), {});
}

void fuzz_numpy(const std::string& bytes) {
  if (bytes.starts_with("\x93NUMPY") || bytes.starts_with("PK")) read_system(stored(bytes), {});
}

void fuzz_petsc(const std::string& bytes) {
  if (!bytes.starts_with('\0')) return;
  FileHints hints;
  read_system(stored(bytes), hints);
  hints.petsc_scalars.value = PetscScalars::complex;
  read_system(scratch_file(), hints);
}

void fuzz_matlab5_frame(const std::string& bytes) {
  is_read([&] {
    for (const Count size : measure_matlab5_variables(stored(bytes))) {
      require(size >= 0 && size <= best_deflate_ratio * std::ssize(bytes), "the file can hold the variable");
    }
  });
}

void fuzz_hdf5_layouts(const std::string& bytes) {
  is_read([&] { read_system(scratch_file(), write_hdf5_from_script(scratch_file(), bytes).problem.hints); });
}

}  // namespace
}  // namespace krylane::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace krylane::testing;
  static const auto target = [] {
    const std::map<std::string, void (*)(const std::string&)> targets{{"deck", fuzz_deck},
                                                                      {"matrix_market", fuzz_matrix_market},
                                                                      {"text_table", fuzz_text_table},
                                                                      {"harwell_boeing", fuzz_harwell_boeing},
                                                                      {"octave_text", fuzz_octave_text},
                                                                      {"matlab4", fuzz_matlab4},
                                                                      {"archive", fuzz_archive},
                                                                      {"numpy", fuzz_numpy},
                                                                      {"petsc", fuzz_petsc},
                                                                      {"matlab5_frame", fuzz_matlab5_frame},
                                                                      {"hdf5_layouts", fuzz_hdf5_layouts}};
    const char* const name = std::getenv("KRYLANE_FUZZ_TARGET");
    require(name != nullptr && targets.contains(name), "KRYLANE_FUZZ_TARGET names a target");
    return targets.at(name);
  }();
  target({data, size});
  return 0;
}
