#include "app/inputs.hpp"

#include <fmt/format.h>

#include "io/hdf5_writer.hpp"
#include "io/location.hpp"

namespace krylane::app {

Deck partial_deck_from(const std::string& input, const Assignments& assignments) {
  Deck deck = load_deck(input);
  for (const std::string& assignment : assignments) apply_assignment(deck, assignment);
  return deck;
}

Deck deck_from(const std::string& input, const std::optional<std::string>& rhs, const Assignments& assignments) {
  Deck deck = partial_deck_from(input, assignments);
  if (rhs) set_key(deck, "problem.rhs", *rhs, "--rhs");
  require_complete(deck, input);
  return deck;
}

std::string stem_of(const std::string& input) {
  const std::filesystem::path file = Location::parse(input).file;
  return (file.extension() == ".gz" ? file.stem() : file).stem();
}

void refuse_deck_name(const std::string& output) {
  if (is_deck_name(output))
    throw InputError(output + ": is the name of a deck, but HDF5 is to be written; end it in .h5");
}

void require_safe_output(const std::string& output, const std::string& input, const ProblemSettings& problem) {
  std::vector<std::string> inputs = problem.files();
  inputs.push_back(Location::parse(input).file);
  for (const std::string& file : inputs) {
    if (std::error_code missing; std::filesystem::equivalent(output, file, missing)) {
      throw InputError(
          fmt::format("{}: is an input of this run, and would be overwritten; name another output", output));
    }
  }
  hdf5::require_writable(output);
}

}  // namespace krylane::app
