#include <fmt/core.h>

#include "app/inputs.hpp"
#include "app/progress_line.hpp"
#include "app/summary.hpp"
#include "io/location.hpp"
#include "io/result_file.hpp"
#include "io/text_file.hpp"

namespace krylane::app {
namespace {

// Vectors that lay in the matrix's file have moved with it. The checksums will tell whether it is the same problem.
void move_problem(Deck& deck, const std::string& file) {
  ProblemSettings& problem = deck.problem;
  const Location old_matrix = Location::parse(problem.matrix.value);
  if (problem.is_generated()) problem.rhs.value = "auto";
  problem.generate = {};
  set_key(deck, "problem.matrix", file, "--problem");
  for (std::string* vectors : {&problem.rhs.value, &problem.nullspace.value}) {
    const Location old = Location::parse(*vectors);
    if (old.file == old_matrix.file) *vectors = Location{Location::parse(problem.matrix.value).file, old.path}.text();
  }
}

Deck deck_to_check(const CheckArguments& arguments, Deck deck) {
  deck.problem.guess.value = "zero";
  if (arguments.problem) move_problem(deck, *arguments.problem);
  Reference& mode = deck.settings.check.reference.value;
  if (mode == Reference::none) mode = Reference::automatic;
  for (const std::string& assignment : arguments.assignments) apply_assignment(deck, assignment);
  if (arguments.reference) set_key(deck, "check.reference", *arguments.reference, "--reference");
  if (mode == Reference::none) throw InputError("check needs a reference: residual, direct, iterative or auto");
  require_complete(deck, arguments.result);
  try {
    for (const std::string& file : deck.problem.files()) require_readable(file);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; if the inputs of {} have moved, use --problem FILE or --set problem.rhs=FILE",
                                 error.what(), arguments.result));
  }
  return deck;
}

template <class T>
CheckReport check_system(const System<T>& system, StoredResult& stored, const Deck& deck, const std::string& result) {
  const Checksums now = checksums_of(system);
  const bool is_same_matrix = now.matrix == stored.checksums.matrix && stored.report.at("rows") == system.a.rows;
  if (!is_same_matrix || now.rhs != stored.checksums.rhs || std::ssize(system.b) != size_of(stored.x)) {
    const char* const vectors = system.null_vectors.empty() ? "b" : "b or the null space";
    throw InputError(fmt::format("{}: {} has changed since {} was solved: its checksum differs",
                                 is_same_matrix ? deck.problem.rhs.value : deck.problem.name(),
                                 is_same_matrix ? vectors : "the matrix", result));
  }
  return check_with_eigen(system, promote<T>(std::move(stored.x)), deck.settings.solver,
                          deck.settings.check.reference.value);
}

CheckReport check_result(const CheckArguments& arguments, StoredResult& stored) {
  ProgressLine progress(true);
  progress.phase("reading");
  Deck deck = deck_to_check(arguments, stored.deck);
  std::vector<std::string> warnings_already_stored;
  const AnySystem system = make_system(read_problem(deck.problem), deck.problem, warnings_already_stored,
                                       std::holds_alternative<std::vector<Complex>>(stored.x));
  progress.phase("checking with Eigen");
  return std::visit([&](const auto& typed) { return check_system(typed, stored, deck, arguments.result); }, system);
}

// Eigen's residuals are those of x as it is stored now.
void take_residuals(Json& report, const CheckReport& check) {
  double plain = check.plain_residual, scaled = check.scaled_residual;
  for (std::size_t j = 0; j < check.columns.size(); ++j) {
    take_residuals(report["columns"][j], check.columns[j]);
    plain = std::max(plain, check.columns[j].plain_residual);
    scaled = std::max(scaled, check.columns[j].scaled_residual);
  }
  report["relative_residual"] = plain;
  report["scaled_residual"] = scaled;
}

}  // namespace

Exit check_command(const CheckArguments& arguments) try {
  const Stopwatch watch;
  StoredResult stored = read_result_file(arguments.result);
  const CheckReport check = check_result(arguments, stored);
  Json& report = stored.report;
  add_check(report, check);
  take_residuals(report, check);
  report["seconds"]["check"] = watch.seconds();

  print_warnings(report);
  if (arguments.json) {
    fmt::print("{}\n", to_json_text(report));
  } else {
    print_check(report.at("check"));
  }
  return check.verdict == Verdict::disagrees ? Exit::numerical_failure : Exit::success;
} catch (const Json::exception& error) {
  throw InputError(fmt::format("{}: its report is corrupt ({})", arguments.result, error.what()));
}

}  // namespace krylane::app
