// What makes two cases the same, and what they can share.
#pragma once

#include <array>

#include "app/study/file_digests.hpp"
#include "io/deck.hpp"

namespace krylane::app {

struct CaseIdentity {
  // From the contents of the input files, and the settings that are in use and not at their defaults. So it outlasts
  // moves of the files and releases with more keys. Stored studies depend on it. The probes count, so that a
  // record always has the values that its deck asks for.
  std::string id;
  std::string id_in_1_0;  // under that release's defaults

  // Those settings by what a change costs: reading, starting a device, set-up, and a refresh.
  std::array<std::string, 4> tiers;

  std::vector<std::string> unused_keys;
};

// Throws InputError for a file that cannot be read.
CaseIdentity identify(Deck& deck, FileDigests& digests);

// Empty unless the settings make no sense together.
std::string why_senseless(const Settings& settings);

}  // namespace krylane::app
