// The columns that the probes add to a study's table.
#pragma once

#include "io/probes.hpp"

namespace krylane::app {

// A probe has a column for each right-hand side, or three if it is complex. Cases may differ in both, so all must have
// been shown to `widen_for` before any cells are made.
class ProbeColumns {
 public:
  explicit ProbeColumns(const ProbeSettings& probes);

  void widen_for(const ProbeValues& found);
  void add_headings(std::vector<std::string>& cells) const;

  // A value from an x that did not converge is left out.
  void add_cells(const ProbeValues& found, std::vector<std::string>& cells) const;

 private:
  struct Form {
    std::size_t values = 1;
    bool is_complex = false;
  };

  std::map<std::string, Form> forms_;
};

}  // namespace krylane::app
