// x is stored before the Eigen check begins, since that may take far longer than the solve.
#include "app/result_writer.hpp"

#include "app/signals.hpp"
#include "app/verdict.hpp"
#include "core/host_limits.hpp"
#include "io/result_file.hpp"

namespace krylane::app {

template <class T>
ResultWriter<T>::ResultWriter(const Communicator& ranks, const LoadedSystem& loaded, Deck deck, bool keeps_result,
                              ProgressLine& progress, const Stopwatch& watch)
    : ranks_(ranks),
      loaded_(loaded),
      system_(std::get<SharedSystem<T>>(loaded.system)),
      deck_(std::move(deck)),
      keeps_result_(keeps_result),
      progress_(progress),
      watch_(watch),
      given_(request_of(deck_)),
      notes_(loaded.notes) {
  deck_.problem = loaded.completed;
  if (!deck_.probes.empty()) read_probes();
  read_seconds_ = watch.seconds();
  const bool is_beside_solve = has_file() && keeps_result && ranks.is_alone();
  checksums_ = std::async(is_beside_solve ? std::launch::async : std::launch::deferred, [this] {
    return is_whole() ? checksums_of(whole()) : checksums_of(system_.own, system_.blocks, ranks_);
  });
}

// An x that is gathered is back in the user's order, and any other never left it.
template <class T>
void ResultWriter<T>::read_probes() {
  const NothingToSave while_reading;
  ranks_.together([&] {
    if (!is_whole()) {
      probes_.emplace(deck_, is_complex<T>, system_.blocks, ranks_, notes_);
    } else if (ranks_.is_first()) {
      probes_.emplace(deck_, is_complex<T>, RowBlocks({0, system_.blocks.rows()}), Communicator(), notes_);
    }
  });
}

template <class T>
std::optional<Checkpoint<T>> ResultWriter<T>::find_checkpoint() {
  if (!has_file()) return std::nullopt;
  auto found =
      read_checkpoint(deck_.output_file.value, given_, system_, ranks_, [this] { return checksums_.get(); }, notes_);
  if (found) earlier_ = found->earlier;
  if (deck_.checkpoint_seconds.value > 0) checksums_.get();  // while the ranks with no rows still take part
  return found;
}

template <class T>
Json ResultWriter<T>::write(std::vector<T> x, const Solved& solved, const Communicator& ranks, bool is_unfinished) {
  deck_.settings = settings_from(solved.result.settings);
  if (is_whole()) x = system_.gather(ranks, std::move(x));
  Json report = ranks.is_first() ? describe(solved, is_unfinished) : Json();
  if (probes_ && !probes_->empty()) report["probes"] = probes_->values(x, is_whole() ? Communicator() : ranks);
  report["bytes"]["peak_on_host"] = ranks.all_reduce_max(peak_host_bytes());
  if (ranks.is_first() && !is_unfinished && deck_.reference.value != "none") {
    Json unchecked = report;
    unchecked["warnings"].push_back("the Eigen check was stopped before its verdict; run krylane check");
    store(x, solved, ranks, false, unchecked);
    check(x, report);
  }
  store(std::move(x), solved, ranks, is_unfinished, report);
  return report;
}

// The result's times may be the medians of several solves.
template <class T>
Json ResultWriter<T>::describe(const Solved& solved, bool is_unfinished) const {
  Json report = to_json(solved.report, deck_);
  Json& seconds = report["seconds"];
  for (Json& rate : report["rates"])
    rate = rate.get<double>() * seconds.at("solve").get<double>() / solved.result.solve_seconds;
  seconds.update(
      {{"read", read_seconds_}, {"setup", solved.result.setup_seconds}, {"solve", solved.result.solve_seconds}});

  const auto put_first = [](const Json& own, Json& list) { list.insert(list.begin(), own.begin(), own.end()); };
  put_first(notes_, report["notes"]);
  put_first(loaded_.warnings, report["warnings"]);
  if (!earlier_.is_null()) report["resumed"] = earlier_;
  if (solved.result.status == Status::interrupted) report["message"] = solved.result.message + " by the same command";
  if (is_unfinished) add_resume_point(report, solved.point, given_);
  return report;
}

template <class T>
void ResultWriter<T>::check(const std::vector<T>& x, Json& report) {
  const NothingToSave while_checking;
  const Stopwatch watch;
  progress_.phase("checking with Eigen");
  const CheckReport found = make_eigen_check(whole(), check_request_of(deck_))(x);
  report["settings"]["check"]["reference"] = deck_.reference.value = name_of(found.mode);
  add_check(report, found);
  report["seconds"]["check"] = watch.seconds();
  report["bytes"]["peak_on_host"] = std::max<Json>(report["bytes"]["peak_on_host"], peak_host_bytes());
}

template <class T>
void ResultWriter<T>::store(std::vector<T> x, const Solved& solved, const Communicator& ranks, bool is_unfinished,
                            Json& report) {
  const bool is_stored = has_file() && (keeps_result_ || is_unfinished);
  const Stopwatch phase;
  const auto finish_report = [&] {
    report["seconds"]["write"] = is_stored ? phase.seconds() : 0;
    report["seconds"]["total"] = watch_.seconds();
    return report;
  };
  if (!is_stored || (is_whole() && !ranks.is_first())) return static_cast<void>(finish_report());
  if (!is_unfinished) progress_.phase("writing");
  write_result_file(deck_.output_file.value, is_whole() ? Communicator() : ranks, std::move(x), solved.point.histories,
                    deck_, checksums_.get(), finish_report);
}

template class ResultWriter<double>;
template class ResultWriter<Complex>;

}  // namespace krylane::app
