// What a complete factorisation would cost, from the shape of a matrix's graph and long before any ordering.
#pragma once

#include "formats/host_csr.hpp"

namespace krylane {

// Of a real Cholesky factor, and right to a factor of about three on a mesh. It is too high on a graph with hubs.
struct FillEstimate {
  double depth = 0;  // the steps from one end of the graph to the other
  double flops = 0;
  double nnz = 0;
};

// Only the edges of `graph` count, so a pattern that is not symmetric needs those of its transpose too.
FillEstimate estimate_fill(const HostPattern& graph);

// The same for a graph that is no mesh, with the counts of a minimum degree ordering. That takes some ten times as
// long.
FillEstimate count_fill(const HostPattern& graph);

HostPattern with_transpose(const HostPattern& pattern);

}  // namespace krylane
