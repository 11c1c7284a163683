// Estimates of the extreme eigenvalues of M^-1 A, for smoothers and polynomials. All ranks call them together.
#pragma once

#include "krylov/method.hpp"
#include "krylov/spectrum.hpp"

namespace krylane::KRYLANE_BACKEND {

// The moduli of the extreme Ritz values after some Lanczos steps from `r`, which it overwrites. A and M are Hermitian.
// None if either shows itself indefinite.
template <class T>
std::optional<Spectrum> lanczos_spectrum(Context& context, Operator<T>& a, Operator<T>& m, Signs signs, Span<T> r,
                                         int steps);

// The share of r's squared norm that MINRES would leave after one step fewer. Of noise, that is about the share of the
// eigenvalues that are too small for so few steps. None if A or M shows itself indefinite.
template <class T>
std::optional<double> undamped_share(Context& context, Operator<T>& a, Operator<T>& m, Signs signs, Span<T> r,
                                     int steps);

// The spectral radius by the power method from `v`, which it overwrites, with the sign of its Rayleigh quotient.
template <class T>
double dominant_eigenvalue(Context& context, Operator<T>& a, Operator<T>& m, Span<T> v, int steps);

// Scales v to a norm of 1, and returns the norm that it had.
template <class T>
double normalise(Context& context, Span<T> v);

}  // namespace krylane::KRYLANE_BACKEND
