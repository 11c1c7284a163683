// `krylane check`: compares the x of stored results with Eigen's solution of the same system.
#include <fmt/format.h>

#include "app/inputs.hpp"
#include "app/progress_line.hpp"
#include "app/summary.hpp"
#include "app/text.hpp"
#include "app/verdict.hpp"
#include "io/location.hpp"
#include "io/named_file.hpp"
#include "io/result_file.hpp"

namespace krylane::app {
namespace {

// Arrays that lay in the matrix's file have moved with it. The checksums will tell whether it is the same problem.
void move_problem(Deck& deck, const std::string& file) {
  ProblemSettings& problem = deck.problem;
  const Location old_matrix = Location::parse(problem.matrix.value);
  if (problem.is_generated() && problem.rhs.value == "random") problem.rhs.value = "auto";
  problem.generate = {};
  set_key(deck, "problem.matrix", file, "--problem");
  std::vector<std::string*> arrays{&problem.rhs.value, &problem.nullspace.value};
  for (auto& [name, term] : problem.terms) arrays.push_back(&term.matrix.value);
  for (std::string* array : arrays) {
    const Location old = Location::parse(*array);
    if (old.file == old_matrix.file) *array = Location{Location::parse(problem.matrix.value).file, old.path}.text();
  }
}

// A stream that only the result names has long been read.
bool is_named_anew(const ProblemSettings& problem, const std::string& file) {
  return std::ranges::any_of(std::array{&problem.matrix, &problem.rhs, &problem.nullspace}, [&](const auto* setting) {
    return setting->origin.starts_with("--") && Location::parse(setting->value).file == file;
  });
}

Deck deck_to_check(const CheckArguments& arguments, const std::string& result, Deck deck) {
  deck.problem.guess.value = "zero";
  deck.problem.coordinates.value = deck.problem.near_nullspace.value = deck.problem.fields.value = "none";
  deck.problem.preconditioning_matrix.value = "none";
  if (arguments.problem) move_problem(deck, *arguments.problem);
  std::string& mode = deck.reference.value;
  if (mode == "none") mode = "auto";
  for (const std::string& assignment : arguments.assignments) apply_assignment(deck, assignment);
  if (arguments.reference) set_key(deck, "check.reference", *arguments.reference, "--reference");
  if (mode == "none") throw InputError("check needs a reference: residual, direct, iterative or auto");
  require_complete(deck, result);
  try {
    for (const std::string& file : deck.problem.files()) {
      if (!is_stream(file) || !is_named_anew(deck.problem, file)) require_readable(file);
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; if the inputs of {} have moved, use --problem FILE or --set problem.rhs=FILE",
                                 error.what(), result));
  }
  return deck;
}

// A system as it is now, and Eigen's answer to it, for all the results that pose it alike.
class PosedSystem {
 public:
  PosedSystem(const Deck& deck, const StoredResult& stored)
      : question_(question_of(deck, stored)), problem_(deck.problem) {
    std::vector<std::string> warnings_already_stored;
    system_ = make_system(read_problem(problem_), problem_, warnings_already_stored, is_complex(stored));
    const auto prepare = [&](const auto& system) {
      checksums_ = checksums_of(system);
      check_ = make_eigen_check(system, check_request_of(deck));
    };
    std::visit(prepare, system_);
  }
  PosedSystem(const PosedSystem&) = delete;
  PosedSystem& operator=(const PosedSystem&) = delete;

  bool serves(const Deck& deck, const StoredResult& stored) const { return question_ == question_of(deck, stored); }

  CheckReport check(StoredResult& stored, const std::string& result) const {
    const auto check_as = [&]<class T>(const System<T>& system) {
      require_unchanged(system, stored, result);
      return std::get<EigenCheck<T>>(check_)(promote<T>(std::move(stored.x)));
    };
    return std::visit(check_as, system_);
  }

 private:
  using Question = std::tuple<ProblemSettings, CheckRequest, bool>;

  static bool is_complex(const StoredResult& stored) { return std::holds_alternative<std::vector<Complex>>(stored.x); }

  static Question question_of(const Deck& deck, const StoredResult& stored) {
    return {deck.problem, check_request_of(deck), is_complex(stored)};
  }

  template <class T>
  void require_unchanged(const System<T>& system, const StoredResult& stored, const std::string& result) const {
    const bool is_same_matrix =
        checksums_.matrix == stored.checksums.matrix && stored.report.at("rows") == system.a.rows;
    if (is_same_matrix && checksums_.rhs == stored.checksums.rhs && std::ssize(system.b) == size_of(stored.x)) return;
    const char* const vectors = system.null_vectors.empty() ? "b" : "b or the null space";
    throw InputError(fmt::format("{}: {} has changed since {} was solved: its checksum differs",
                                 is_same_matrix ? problem_.rhs.value : problem_.name(),
                                 is_same_matrix ? vectors : "the matrix", result));
  }

  Question question_;
  ProblemSettings problem_;
  AnySystem system_;
  Checksums checksums_;
  std::variant<EigenCheck<double>, EigenCheck<Complex>> check_;
};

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

// Returns the stored report, with the check in it.
Json check_result(const CheckArguments& arguments, const std::string& result, std::optional<PosedSystem>& posed) try {
  const Stopwatch watch;
  ProgressLine progress(true);
  progress.phase("reading");
  StoredResult stored = read_result_file(result);
  const Deck deck = deck_to_check(arguments, result, stored.deck);
  const PosedSystem& system = posed && posed->serves(deck, stored) ? *posed : posed.emplace(deck, stored);
  progress.phase("checking with Eigen");
  const CheckReport check = system.check(stored, result);
  add_check(stored.report, check);
  take_residuals(stored.report, check);
  stored.report["seconds"]["check"] = watch.seconds();
  print_warnings(stored.report);
  return std::move(stored.report);
} catch (const Json::exception& error) {
  throw InputError(fmt::format("{}: its report is corrupt ({})", result, error.what()));
}

}  // namespace

Exit check_command(const CheckArguments& arguments) {
  const bool are_several = arguments.results.size() > 1;
  for (const std::string& result : arguments.results) require_readable(result);
  std::optional<PosedSystem> posed;
  Json reports;
  bool disagrees = false;
  for (const std::string& result : arguments.results) {
    reports.push_back(check_result(arguments, result, posed));
    const Json& check = reports.back().at("check");
    disagrees |= check.at("verdict") == name_of(Verdict::disagrees);
    if (arguments.json) continue;
    if (are_several) line("result", as_utf8(result));
    print_check(check);
  }
  if (arguments.json) fmt::print("{}\n", to_json_text(are_several ? reports : reports.front()));
  return disagrees ? Exit::numerical_failure : Exit::success;
}

}  // namespace krylane::app
