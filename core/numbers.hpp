// Numbers as text. Parsing takes the whole text or nothing, in any locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/index.hpp"
#include "core/scalar.hpp"

namespace krylane {

// Also takes a leading +, a typeset minus and Fortran's D exponent. What double cannot hold becomes 0 or infinity.
std::optional<double> parse_real(std::string_view text);

// 3, 2j, 1-2j, (1 - 2j), NumPy's (1+-2j), MATLAB's 1-2i, Julia's 1 - 2im or Fortran's (1,-2).
std::optional<Complex> parse_complex(std::string_view text);

// The shortest text that reads back exactly.
std::string format_scalar(Complex value);

// With two digits, for a message.
std::string format_rounded(double value);

// Such as "1.25 GB".
std::string format_bytes(double count);

}  // namespace krylane
