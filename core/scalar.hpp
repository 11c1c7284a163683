// The two scalars, double and Complex, with one set of function names on host and device.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "core/backend.hpp"

namespace krylane {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

// Laid out like std::complex<double>, which device code cannot use.
struct alignas(16) Complex {
  double re = 0;
  double im = 0;

  Complex() = default;
  KRYLANE_ANYWHERE constexpr Complex(double real, double imaginary = 0) : re(real), im(imaginary) {}
  bool operator==(const Complex&) const = default;
};

template <class T>
inline constexpr bool is_complex = std::is_same_v<T, Complex>;

template <class T>
inline constexpr double flops_per_multiply_add = is_complex<T> ? 8 : 2;

KRYLANE_ANYWHERE constexpr Complex operator-(Complex a) { return {-a.re, -a.im}; }
KRYLANE_ANYWHERE constexpr Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
KRYLANE_ANYWHERE constexpr Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
KRYLANE_ANYWHERE constexpr Complex operator*(double a, Complex b) { return {a * b.re, a * b.im}; }
KRYLANE_ANYWHERE constexpr Complex operator*(Complex a, double b) { return b * a; }
KRYLANE_ANYWHERE constexpr Complex operator/(Complex a, double b) { return {a.re / b, a.im / b}; }
KRYLANE_ANYWHERE constexpr Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Smith's division (1962): it never squares the divisor, which could overflow.
KRYLANE_ANYWHERE inline Complex operator/(Complex a, Complex b) {
  if (std::fabs(b.re) >= std::fabs(b.im)) {
    const double ratio = b.im / b.re;
    return Complex(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio);
  }
  const double ratio = b.re / b.im;
  return Complex(a.re * ratio + a.im, a.im * ratio - a.re) / (b.re * ratio + b.im);
}

KRYLANE_ANYWHERE constexpr Complex& operator+=(Complex& a, Complex b) { return a = a + b; }
KRYLANE_ANYWHERE constexpr Complex& operator-=(Complex& a, Complex b) { return a = a - b; }

KRYLANE_ANYWHERE constexpr double conjugate(double a) { return a; }
KRYLANE_ANYWHERE constexpr Complex conjugate(Complex a) { return {a.re, -a.im}; }
KRYLANE_ANYWHERE constexpr double real_part(double a) { return a; }
KRYLANE_ANYWHERE constexpr double real_part(Complex a) { return a.re; }
KRYLANE_ANYWHERE constexpr double imaginary_part(double /*a*/) { return 0; }
KRYLANE_ANYWHERE constexpr double imaginary_part(Complex a) { return a.im; }
KRYLANE_ANYWHERE constexpr double abs2(double a) { return a * a; }
KRYLANE_ANYWHERE constexpr double abs2(Complex a) { return a.re * a.re + a.im * a.im; }
KRYLANE_ANYWHERE constexpr bool is_zero(Complex a) { return a.re == 0 && a.im == 0; }
KRYLANE_ANYWHERE inline double modulus(double a) { return std::fabs(a); }
KRYLANE_ANYWHERE inline double modulus(Complex a) { return std::hypot(a.re, a.im); }
KRYLANE_ANYWHERE inline bool is_finite(double a) { return std::isfinite(a); }
KRYLANE_ANYWHERE inline bool is_finite(Complex a) { return is_finite(a.re) && is_finite(a.im); }

// Single precision is only a way to store values.
struct alignas(8) SingleComplex {
  float re;
  float im;
};

template <class T>
using Single = std::conditional_t<is_complex<T>, SingleComplex, float>;

KRYLANE_ANYWHERE constexpr float to_single(double a) { return static_cast<float>(a); }
KRYLANE_ANYWHERE constexpr SingleComplex to_single(Complex a) { return {to_single(a.re), to_single(a.im)}; }
KRYLANE_ANYWHERE constexpr double to_double(double a) { return a; }
KRYLANE_ANYWHERE constexpr Complex to_double(Complex a) { return a; }
KRYLANE_ANYWHERE constexpr Complex to_double(SingleComplex a) { return {a.re, a.im}; }

template <class Stored, class T>
KRYLANE_ANYWHERE constexpr void store_as(Stored& target, T value) {
  if constexpr (std::is_same_v<Stored, T>) {
    target = value;
  } else {
    target = to_single(value);
  }
}

// A real T drops the imaginary part.
template <class T>
KRYLANE_ANYWHERE constexpr T scalar_from(Complex value) {
  if constexpr (is_complex<T>) {
    return value;
  } else {
    return value.re;
  }
}

}  // namespace krylane
