#pragma once

#include <fmt/core.h>

#include <span>

#include "io/deck.hpp"

namespace krylane {

// The main function of a benchmark program: `run` takes the real system that the first argument names, and the
// other arguments.
template <class Run>
int benchmark_main(int count, char** words, std::size_t fewest_others, const char* usage, Run run) {
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() < 1 + fewest_others) throw InputError(usage);
    Deck deck = load_deck(arguments[0]);
    require_complete(deck, arguments[0]);
    std::vector<std::string> warnings;
    const AnySystem system = make_system(read_problem(deck.problem), deck.problem, warnings);
    if (!std::holds_alternative<System<double>>(system)) throw InputError("the benchmarks take real systems only");
    run(std::get<System<double>>(system), std::span(arguments).subspan(1));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}

}  // namespace krylane
