// Stores where an interrupted solve stood, and decides whether a later run may resume from it.
#include "io/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/format_version.hpp"
#include "io/result_file.hpp"

namespace krylane {
namespace {

// Null for any other file, unless it is too new to tell.
std::unique_ptr<ResultReader> open_if_interrupted(const std::string& file) {
  if (!hdf5::is_hdf5_file(file)) return nullptr;
  try {
    auto stored = std::make_unique<ResultReader>(file);
    if (stored->report().contains("resume_point")) return stored;
  } catch (const FormatTooNew&) {
    throw;
  } catch (const InputError&) {
    return nullptr;
  }
  return nullptr;
}

// Limits, tolerances and the machine change where a solve ends, and not what it has gained.
bool leaves_checkpoint_valid(const std::string& key) {
  constexpr std::array keys{
      "check.reference", "solver.atol", "solver.error_tolerance", "solver.max_iterations", "solver.max_seconds",
      "solver.norm",     "solver.rtol"};
  return key.starts_with("compute.") || std::ranges::count(keys, key) > 0;
}

// Empty if there is none that matters.
std::string first_difference(const Json& before, const Json& now) {
  for (const auto& [one, other] : {std::pair(&before, &now), std::pair(&now, &before)}) {
    for (const auto& [key, value] : one->items()) {
      if (leaves_checkpoint_valid(key)) continue;
      if (!other->contains(key) || other->at(key) != value) return key;
    }
  }
  return "";
}

Json sum_of_runs(const Json& report) {
  const Json before = report.value("resumed", Json::object());
  const Json& seconds = report.at("seconds");
  return {{"runs", before.value("runs", 0) + 1},
          {"iterations", report.at("iterations")},
          {"solve_seconds", before.value("solve_seconds", 0.0) + seconds.at("solve").get<double>()}};
}

}  // namespace

// Keys at their defaults are left out, so that a later release with more keys still finds the same request.
Json request_of(Deck deck) {
  Json request = Json::object();
  for (const auto& [key, value] : changed_keys(deck)) {
    if (key == "problem.guess" || is_preconditioning_key(key) ||
        !(key.starts_with("problem.") || key.starts_with("output.")))
      request[key] = as_utf8(value);
  }
  return request;
}

void add_resume_point(Json& report, const ResumePoint& point, const Json& request) {
  report["resume_point"] = {
      {"place_in_plan", point.place_in_plan}, {"request", request}, {"iterations_spent", point.iterations_spent}};
}

template <class T>
std::optional<Checkpoint<T>> read_checkpoint(const std::string& file, const Json& request,
                                             const SharedSystem<T>& system, const Communicator& ranks,
                                             const std::function<Checksums()>& checksums, Notes& notes) try {
  const std::unique_ptr<ResultReader> stored = ranks.is_first() ? open_if_interrupted(file) : nullptr;
  if (!ranks.any(stored != nullptr)) return std::nullopt;
  const Checksums now = checksums();
  Checkpoint<T> checkpoint;
  std::string differs;
  if (stored) {
    const Json& point = stored->report().at("resume_point");
    differs = first_difference(point.at("request"), request);
    if (stored->checksums().rhs != now.rhs || stored->columns() * system.own.a.rows != std::ssize(system.own.b))
      differs = "b";
    if (stored->checksums().matrix != now.matrix || stored->rows() != system.blocks.rows()) differs = "the matrix";
    checkpoint.point = {point.at("place_in_plan"), stored->histories(), point.at("iterations_spent")};
    checkpoint.point.iterations_spent.resize(stored->columns());
    checkpoint.earlier = sum_of_runs(stored->report());
    notes.push_back(
        differs.empty()
            ? fmt::format("carried on from iteration {} of the interrupted solve in {}",
                          checkpoint.earlier.at("iterations").template get<Count>(), file)
            : fmt::format("started anew, since {} differs from that of the interrupted solve in {}", differs, file));
  }
  if (ranks.any(!differs.empty())) return std::nullopt;
  ResumePoint& resumed = checkpoint.point;
  resumed.place_in_plan = ranks.broadcast(0, resumed.place_in_plan);
  ranks.broadcast_list(0, resumed.iterations_spent);
  resumed.histories.resize(ranks.broadcast(0, resumed.histories.size()));
  for (std::vector<double>& history : resumed.histories) ranks.broadcast_list(0, history);
  checkpoint.x = system.scatter(ranks, [&](RowRange rows) { return promote<T>(stored->x(rows)); });
  return checkpoint;
} catch (const Json::exception& error) {
  throw InputError(fmt::format("{}: its report is corrupt ({}); remove it to start anew", file, error.what()));
}

template std::optional<Checkpoint<double>> read_checkpoint(const std::string&, const Json&, const SharedSystem<double>&,
                                                           const Communicator&, const std::function<Checksums()>&,
                                                           Notes&);
template std::optional<Checkpoint<Complex>> read_checkpoint(const std::string&, const Json&,
                                                            const SharedSystem<Complex>&, const Communicator&,
                                                            const std::function<Checksums()>&, Notes&);

}  // namespace krylane
