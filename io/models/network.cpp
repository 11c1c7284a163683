// A power grid: three short wires from every node, and long ones into hubs whose degrees follow a power law.
#include "core/host_limits.hpp"
#include "io/models/laplacian.hpp"
#include "io/models/models.hpp"
#include "io/models/random.hpp"

namespace krylane::models {

HostCsr<double> network(Count rows, Count seed) {
  constexpr double mean_span = 500;
  constexpr double bytes_per_row = 220;         // at the peak
  constexpr Count large_prime = 2'147'483'647;  // above any row count, so multiplying by it permutes the nodes
  narrow(8 * rows, "entries in this model problem");
  require_host_memory(bytes_per_row * static_cast<double>(rows), "this model problem");
  const RandomField conductances(seed, 0), spans(seed, 1), sources(seed, 2), ranks(seed, 3);
  const auto pick = [&](double fraction) { return static_cast<Count>(fraction * static_cast<double>(rows)); };
  const Count first_hub = pick(RandomField(seed, 4).uniform(0));

  Laplacian graph(std::vector<double>(rows, 1e-4));
  Count wire = 0;
  const auto lay = [&](Count from, Count to) {
    graph.connect(static_cast<Index>(from), static_cast<Index>(to % rows), conductances.log_normal(wire++, 2));
  };
  for (Count k = 0; k < 3 * rows; ++k) {
    lay(k / 3, k / 3 + 1 + static_cast<Count>(-mean_span * std::log(spans.uniform(k))));
  }
  for (Count k = 0; k < rows / 4; ++k) {
    lay(pick(sources.uniform(k)), first_hub + large_prime * pick(std::pow(ranks.uniform(k), 6)));
  }
  return std::move(graph).finish();
}

}  // namespace krylane::models
