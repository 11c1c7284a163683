// The cases of a study, all checked, in the order in which they run.
#pragma once

#include <span>

#include "app/commands.hpp"
#include "app/study/file_digests.hpp"
#include "io/study_axes.hpp"

namespace krylane::app {

// One set of values for the varied keys. Several may come to the same case.
struct Row {
  std::string id;
  Count combination = 0;
  std::vector<std::string> values{};
  std::string why_skipped{};
  Backend backend = Backend::automatic;
  std::string id_in_1_0{};
};

class StudyPlan {
 public:
  // Throws InputError if any case is at fault. It writes nothing.
  explicit StudyPlan(const StudyArguments& arguments);
  StudyPlan(const StudyPlan&) = delete;
  StudyPlan& operator=(const StudyPlan&) = delete;

  const Deck& base() const { return base_; }
  const std::filesystem::path& folder() const { return folder_; }
  const FileDigests& digests() const { return digests_; }
  const std::vector<std::string>& keys() const { return keys_; }

  // Of any case; 0 if all leave them at auto.
  Index most_threads() const { return most_threads_; }

  // In the deck's order.
  const std::vector<Row>& rows() const { return rows_; }

  // One row for each case of the shard that is to run. Those that can share work follow each other.
  const std::vector<const Row*>& cases() const { return cases_; }

  Deck deck_of(Count combination) const;

  // Such as "solver.method=cg preconditioner.fill=1", of the keys for which `is_wanted` holds.
  std::string describe(const Row& row, const std::function<bool(const std::string&)>& is_wanted = {}) const;

  void warn_of_idle_keys() const;
  void make_folders() const;

 private:
  void add_rows(Count combinations, const std::string& name);

  Assignments assignments_;
  Deck base_;
  std::filesystem::path folder_;
  FileDigests digests_;
  std::vector<Axis> axes_;
  std::vector<std::string> keys_;
  std::vector<std::string> idle_keys_;  // varied, though no case has a use for them
  Index most_threads_ = 0;
  std::vector<Row> rows_;
  std::vector<const Row*> cases_;
};

}  // namespace krylane::app
