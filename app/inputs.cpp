#include "app/inputs.hpp"

#include "core/text.hpp"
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
  std::filesystem::path name = std::filesystem::path(Location::parse(input).file).filename();
  if (name.extension() == ".gz") name = name.stem();
  const std::string extension = lowercase(name.extension().string());
  constexpr std::array formats_with_digits{".h5", ".hd5", ".hdf5", ".he5", ".h5ad", ".nc4", ".jld2"};
  const bool is_numbered = extension.find_first_of("0123456789") != std::string::npos &&
                           std::ranges::count(formats_with_digits, extension) == 0;
  return is_numbered ? name : name.stem();
}

}  // namespace krylane::app
