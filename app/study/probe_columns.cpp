// Names the probes' columns, as in tip, tip.2 or tip.2.re, and fills them.
#include "app/study/probe_columns.hpp"

#include <fmt/format.h>

namespace krylane::app {

ProbeColumns::ProbeColumns(const ProbeSettings& probes) {
  for (const auto& [name, probe] : probes) {
    if (probe.value != "none") forms_[name];
  }
}

void ProbeColumns::widen_for(const ProbeValues& found) {
  for (const auto& [name, values] : found) {
    Form& form = forms_[name];
    form.values = std::max(form.values, values.size());
    form.is_complex = form.is_complex || std::ranges::any_of(values, &ProbeValue::is_complex);
  }
}

void ProbeColumns::add_headings(std::vector<std::string>& cells) const {
  for (const auto& [name, form] : forms_) {
    for (std::size_t j = 0; j < form.values; ++j) {
      const std::string stem = form.values == 1 ? name : fmt::format("{}.{}", name, j + 1);
      if (form.is_complex) {
        cells.insert(cells.end(), {stem + ".re", stem + ".im", stem + ".abs"});
      } else {
        cells.push_back(stem);
      }
    }
  }
}

void ProbeColumns::add_cells(const ProbeValues& found, std::vector<std::string>& cells) const {
  for (const auto& [name, form] : forms_) {
    std::vector<ProbeValue> values = found.contains(name) ? found.at(name) : std::vector<ProbeValue>();
    values.resize(form.values);
    for (const ProbeValue& probe : values) {
      const std::array parts{probe.value.re, probe.value.im, modulus(probe.value)};
      for (const double part : std::span(parts).first(form.is_complex ? 3 : 1))
        cells.push_back(probe.has_converged ? fmt::format("{}", part) : "");
    }
  }
}

}  // namespace krylane::app
