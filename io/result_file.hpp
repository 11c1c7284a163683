#pragma once

#include "io/json.hpp"

namespace krylane {

// CRC-32s of the system as it was solved, so the same numbers in another file or format still match.
struct Checksums {
  std::string matrix;
  std::string rhs;  // of b, and then of any null space
};

template <class T>
Checksums checksums_of(const System<T>& system);

// `finish_report` is called once x is written, so that the report can say how long that took.
template <class T>
void write_result_file(const std::string& file, const std::vector<T>& x, const std::vector<Outcome>& columns,
                       const Deck& resolved, const Checksums& checksums, const std::function<Json()>& finish_report);

struct StoredResult {
  AnyVector x;  // one after another
  Json report;
  Deck deck;
  Checksums checksums;
};

StoredResult read_result_file(const std::string& file);

}  // namespace krylane
