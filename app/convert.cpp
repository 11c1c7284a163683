// `convert` and `generate`, which both write a problem file.
#include <fmt/format.h>

#include "app/inputs.hpp"
#include "app/outputs.hpp"
#include "app/progress_line.hpp"
#include "app/summary.hpp"
#include "io/problem_file.hpp"

namespace krylane::app {
namespace {

void describe(const std::string& output, const ProblemContents& contents) {
  std::string beside;
  for (const std::string& name : contents.beside) beside += ", with " + name;
  fmt::print("wrote {}: {} by {}, {} entries{}\n", output, contents.rows, contents.columns, contents.nnz, beside);
}

ProblemContents make_problem_file(ProblemSettings problem, const std::string& output, Notes& notes) {
  problem.preconditioning_matrix.value = "none";
  ProgressLine progress(true);
  progress.phase(problem.is_generated() ? "generating" : "reading");
  const ProblemData data = read_problem(problem, StoredGuess::take);
  notes = data.notes;
  progress.phase("writing");
  return write_problem_file(output, data);
}

Exit write_and_describe(const ProblemSettings& problem, const std::string& output) {
  Notes notes;
  const ProblemContents contents = make_problem_file(problem, output, notes);
  const auto note_if_given = [&](const Setting<std::string>& setting, const char* what, const char* key) {
    if (setting.value != "none")
      notes.push_back(fmt::format("a problem file holds no {}, so give problem.{} when you solve it", what, key));
  };
  note_if_given(problem.nullspace, "null space", "nullspace");
  note_if_given(problem.near_nullspace, "near-null space", "near_nullspace");
  note_if_given(problem.preconditioning_matrix, "preconditioning matrix", "preconditioning_matrix");
  print_notes(notes);
  describe(output, contents);
  return Exit::success;
}

}  // namespace

Exit convert_command(const ConvertArguments& arguments) {
  refuse_deck_name(arguments.output);
  const Deck deck = deck_from(arguments.matrix, arguments.rhs, arguments.assignments);
  require_safe_output({arguments.output, OutputKind::problem, arguments.force}, arguments.matrix, deck);
  return write_and_describe(deck.problem, arguments.output);
}

Exit generate_command(const GenerateArguments& arguments, const Communicator& ranks) {
  refuse_deck_name(arguments.output);
  Deck deck;
  set_key(deck, "problem.generate.family", arguments.family, "FAMILY");
  set_key(deck, "problem.generate.rows", arguments.rows, "--rows");
  set_key(deck, "problem.generate.seed", arguments.seed, "--seed");
  if (ranks.is_first()) require_safe_output({arguments.output, OutputKind::problem, arguments.force}, "", deck);
  const auto model = row_model(deck.problem.generate);
  if (ranks.is_alone() || !model) {
    if (!ranks.is_first()) return Exit::success;
    if (!ranks.is_alone())
      print_notes({"rank 0 held the whole matrix, because only the grid families can be made by rows"});
    return write_and_describe(deck.problem, arguments.output);
  }
  const ProblemContents contents = write_problem_file(arguments.output, deck.problem.generate, *model, ranks);
  if (ranks.is_first()) describe(arguments.output, contents);
  return Exit::success;
}

}  // namespace krylane::app
