// Guards what a command is about to write over.
#pragma once

#include "io/deck.hpp"

namespace krylane::app {

enum class OutputKind { result, problem, tuned_deck };

inline constexpr std::string_view tuned_deck_heading = "# From `krylane tune`";

struct Output {
  std::string file;
  OutputKind kind;
  bool is_forced = false;
};

// Refuses a file that the run reads, under any name or through links; one of another kind, unless that is forced; and
// one that cannot be written. A result may be the guess of the solve that replaces it.
void require_safe_output(const Output& output, const std::string& input, Deck deck);

// For an HDF5 file that is to be written, which would replace a deck, or be taken for one.
void refuse_deck_name(const std::string& output);

}  // namespace krylane::app
