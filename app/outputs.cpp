// Tells whether an output is one of the run's inputs, or a file that Krylane did not write.
#include "app/outputs.hpp"

#include <fmt/format.h>

#include <fstream>

#include "io/format_version.hpp"
#include "io/location.hpp"

namespace krylane::app {
namespace {

// One to which the user has added data is theirs.
bool is_own_hdf5(const std::string& file, const std::string& format, const std::vector<std::string>& datasets) try {
  const hdf5::Reader reader(file);
  require_known_format(reader);
  const auto is_own = [&](const std::string& path) {
    return !reader.is_dataset(path) || std::ranges::count(datasets, path) > 0 ||
           reader.text_attribute(path, "krylane_format") == format;
  };
  return reader.text_attribute("/", "krylane_format") == format && std::ranges::all_of(reader.paths(), is_own);
} catch (const FormatTooNew&) {
  throw;
} catch (const InputError&) {
  return false;
}

bool is_of_its_kind(const Output& output) {
  if (output.kind == OutputKind::result) return is_own_hdf5(output.file, "result", {"/x", "/history"});
  if (output.kind == OutputKind::problem)
    return is_own_hdf5(output.file, "problem",
                       {"/A/pointers_to_1", "/A/indices_1", "/A/values", "/b/values", "/x0/values"});
  std::string start(tuned_deck_heading.size(), '\0');
  std::ifstream(output.file).read(start.data(), std::ssize(start));
  return start == tuned_deck_heading;
}

bool is_read(const std::string& output, const std::vector<std::string>& inputs) {
  const auto is_output = [&](const std::string& file) {
    std::error_code missing;
    return std::filesystem::equivalent(output, file, missing);
  };
  return std::ranges::any_of(inputs, [&](const std::string& file) {
    return is_output(file) || std::ranges::any_of(hdf5::linked_files(file), is_output);
  });
}

}  // namespace

void refuse_deck_name(const std::string& output) {
  if (is_deck_name(output))
    throw InputError(output + ": is the name of a deck, but HDF5 is to be written; end it in .h5");
}

void require_safe_output(const Output& output, const std::string& input, Deck deck) {
  if (std::error_code missing; std::filesystem::is_regular_file(output.file, missing)) {
    const bool is_own = is_of_its_kind(output);
    if (is_own && output.kind == OutputKind::result) deck.problem.guess.value = "zero";
    std::vector<std::string> inputs = input_files(deck);
    inputs.push_back(Location::parse(input).file);
    if (is_read(output.file, inputs)) {
      throw InputError(
          fmt::format("{}: is an input of this run, and would be overwritten; name another output", output.file));
    }
    if (!is_own && !output.is_forced && !std::filesystem::is_empty(output.file)) {
      constexpr std::array kinds{"a result", "a problem file", "a tuned deck"};
      throw InputError(fmt::format(
          "{}: exists, and is not {} of Krylane's, or has other data too; name another output, or give --force",
          output.file, kinds.at(static_cast<std::size_t>(output.kind))));
    }
  }
  hdf5::require_writable(output.file);
}

}  // namespace krylane::app
