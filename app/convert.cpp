// `convert` and `generate`, which both write a problem file.
#include <fmt/core.h>

#include "app/inputs.hpp"
#include "app/progress_line.hpp"
#include "app/summary.hpp"
#include "io/input_files.hpp"

namespace krylane::app {
namespace {

ProblemData make_problem_file(ProblemSettings problem, const std::string& output) {
  ProgressLine progress(true);
  progress.phase(problem.is_generated() ? "generating" : "reading");
  ProblemData data = read_problem(problem);
  if (const auto guess = unmentioned_guess(problem)) {
    Location stored = Location::parse(*guess);
    const Count length = columns_of(data.a.local);
    data.guess = read_vectors(stored, length, {0, length}, {}, data.notes);
  }
  progress.phase("writing");
  write_problem_file(output, data);
  return data;
}

Exit write_and_describe(const ProblemSettings& problem, const std::string& input, const std::string& output) {
  require_safe_output(output, input, problem);
  const ProblemData data = make_problem_file(problem, output);
  print_notes(data.notes);
  fmt::print("wrote {}: {} by {}, {} entries{}{}\n", output, rows_of(data.a.local), columns_of(data.a.local),
             std::visit([](const auto& a) { return a.entries(); }, data.a.local), data.b ? ", with b" : "",
             data.guess ? ", with x0" : "");
  return Exit::success;
}

}  // namespace

Exit convert_command(const ConvertArguments& arguments) {
  const Deck deck = deck_from(arguments.matrix, arguments.rhs, arguments.assignments);
  return write_and_describe(deck.problem, arguments.matrix, arguments.output);
}

Exit generate_command(const GenerateArguments& arguments) {
  Deck deck;
  set_key(deck, "problem.generate.family", arguments.family, "FAMILY");
  set_key(deck, "problem.generate.rows", arguments.rows, "--rows");
  set_key(deck, "problem.generate.seed", arguments.seed, "--seed");
  return write_and_describe(deck.problem, "", arguments.output);
}

}  // namespace krylane::app
