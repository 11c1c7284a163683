#pragma once

#include "io/checksums.hpp"
#include "io/json.hpp"

namespace krylane {

// The first rank writes, and takes x from the others one at a time. All else matters only there.
// `finish_report` is called once x is written, so that the report can say how long that took.
template <class T>
void write_result_file(const std::string& file, const Communicator& ranks, std::vector<T> x,
                       const std::vector<Outcome>& columns, const Deck& resolved, const Checksums& checksums,
                       const std::function<Json()>& finish_report);

struct StoredResult {
  AnyVector x;  // one after another
  Json report;
  Deck deck;
  Checksums checksums;
};

StoredResult read_result_file(const std::string& file);

}  // namespace krylane
