// Saddle points for tests.
#pragma once

#include "formats/host_system.hpp"
#include "io/models/models.hpp"
#include "tests/support/samples.hpp"

namespace krylane::testing {

struct Duct {
  Count rows = 500;
  double drift = 0;          // makes the velocity's block unsymmetric
  double mass = 0;           // is added to its diagonal, in multiples of that
  double stabilisation = 0;  // is taken from the pressure's diagonal
};

// The model problem `stokes` with its fields, and changed as asked. A complex one is turned by a diagonal of phases,
// which keeps it Hermitian.
template <class T>
System<T> duct_flow(const Duct& duct) {
  const HostCsr<double> plain = generate_matrix({.family = {Family::stokes}, .rows = {duct.rows}});
  std::vector<Index> fields(plain.rows, 1);
  for (Index i = 0; i < plain.rows; ++i) {
    for (Index k = plain.starts[i]; k < plain.starts[i + 1]; ++k) {
      if (plain.columns[k] == i && plain.values[k] != 0) fields[i] = 0;
    }
  }
  Triplets<T> entries;
  for (Index i = 0; i < plain.rows; ++i) {
    if (fields[i] == 1 && duct.stabilisation != 0) entries.add(i, i, T{-duct.stabilisation});
    for (Index k = plain.starts[i]; k < plain.starts[i + 1]; ++k) {
      const Index j = plain.columns[k];
      const double change = fields[i] + fields[j] > 0 ? 0 : i == j ? duct.mass : i < j ? -duct.drift : duct.drift;
      const double phase = is_complex<T> ? 0.3 * (fields[i] - fields[j]) : 0;
      entries.add(i, j, (1 + change) * plain.values[k] * scalar_from<T>({std::cos(phase), std::sin(phase)}));
    }
  }
  return {.a = assemble(plain.rows, plain.rows, entries), .b = random_values<T>(plain.rows, 1), .fields = fields};
}

}  // namespace krylane::testing
