// Matrices and vectors for tests.
#pragma once

#include <string>

#include "formats/host_csr.hpp"

namespace krylane::testing {

template <class T>
struct Sample {
  std::string name;
  HostCsr<T> a;
};

enum class Kind { general, hermitian };

// Diagonally dominant matrices whose shapes take every kernel path: one row, no couplings, one row a level, wide
// levels, ragged rows, wide rows, and a few very long rows. The general ones include unsymmetric patterns.
template <class T>
std::vector<Sample<T>> samples(Kind kind);

template <class T>
HostCsr<T> sample(const std::string& name, Kind kind, int seed = 1);

// Four levels of `width` rows, which are long and share many columns.
template <class T>
HostCsr<T> layered(Index width, Kind kind);

template <class T>
std::vector<T> random_values(Index count, int seed);

// Zeros are not stored.
template <class T>
HostCsr<T> dense(const std::vector<std::vector<T>>& rows);

// A + shift * I.
template <class T>
HostCsr<T> add_to_diagonal(const HostCsr<T>& a, T shift);

// The five-point Laplacian on a square with only Neumann walls, plus `shift` times I. Without one it is singular.
template <class T>
HostCsr<T> neumann_square(Index side, double shift = 0);

// A regular matrix with its rows out of place, and rows and columns scaled over twelve orders of magnitude.
template <class T>
HostCsr<T> scrambled(const std::string& name);

// Tridiagonal (-1, 2, -1).
template <class T>
HostCsr<T> second_difference(Index rows);

}  // namespace krylane::testing
