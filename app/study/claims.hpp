// Keeps two workers from running one case at once. It takes no locks, which many network file systems lack: a claim
// is a file that its owner keeps rewriting, and lapses when that stops.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "core/stopwatch.hpp"

namespace krylane::app {

class Claims {
 public:
  explicit Claims(std::filesystem::path folder);
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() { release(); }

  // False while another worker holds it. Either way the claim before is released.
  bool take(const std::string& id);
  void release();

 private:
  struct Sighting {
    std::string text;
    Stopwatch since;
  };

  bool has_lapsed(const std::string& file);
  void renew();

  std::filesystem::path folder_;
  std::map<std::string, Sighting> others_;
  std::mutex mutex_;
  std::condition_variable_any timer_;
  std::string held_;
  int descriptor_ = -1;
  long renewals_ = 0;
  std::jthread renewer_;  // last, so that it ends first
};

}  // namespace krylane::app
