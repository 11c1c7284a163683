// Loads the system that a benchmark program is to run on.
#pragma once

#include <fmt/format.h>

#include <span>

#include "io/deck.hpp"
#include "io/shared_system.hpp"

namespace krylane {

// The main function of a benchmark program: `run` takes this rank's rows of the system that the first argument
// names, and the other arguments.
template <class T = double, class Run>
int benchmark_main(int count, char** words, std::size_t fewest_others, const char* usage, Run run,
                   const Communicator& ranks = {}) {
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() < 1 + fewest_others) throw InputError(usage);
    Deck deck = load_deck(arguments[0]);
    require_complete(deck, arguments[0]);
    Notes unread;
    const AnySharedSystem system = read_shared_system(deck.problem, ranks, false, unread, unread);
    const auto* typed = std::get_if<SharedSystem<T>>(&system);
    if (typed == nullptr)
      throw InputError(fmt::format("this takes {} systems only", is_complex<T> ? "complex" : "real"));
    run(typed->own, std::span(arguments).subspan(1));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}

}  // namespace krylane
