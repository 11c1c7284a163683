// Reads each deck's system, as far as it differs from the one before, and tells what has changed.
#pragma once

#include "io/deck.hpp"
#include "io/shared_system.hpp"

namespace krylane::app {

struct LoadedSystem {
  ProblemSettings named;
  bool is_checked = false;
  ProblemSettings completed = named;
  Notes notes{};
  std::vector<std::string> warnings{};
  AnySharedSystem system{};
};

// What differs from the system before, beyond b and the guess. It is the same on all ranks.
struct SystemChange {
  bool pattern = true;
  bool values = true;
  bool null_space = true;
  bool nodes = true;
  bool fields = true;
  bool preconditioning_matrix = true;

  static SystemChange none() { return {false, false, false, false, false, false}; }
};

class SystemLoader {
 public:
  explicit SystemLoader(const Communicator& ranks) : ranks_(ranks) {}

  // If it `is_cached`, the matrix is also kept as it was read.
  SystemChange load(const Deck& deck, bool is_cached);

  // Null before the first, and after an error.
  const LoadedSystem* loaded() const { return loaded_.get(); }

 private:
  bool change_values_in_place(LoadedSystem& loaded, const ProblemSettings& problem);

  const Communicator& ranks_;
  SourceCache sources_;
  std::unique_ptr<LoadedSystem> loaded_;
};

}  // namespace krylane::app
