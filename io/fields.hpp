// The field of each unknown, from the file that a problem names or from beside its matrix.
#pragma once

#include "io/input/input_files.hpp"
#include "io/problem_settings.hpp"

namespace krylane {

// For these rows of a matrix with `length` in all, which was read from `matrix`. Empty if there are no fields.
// Completes the path in the settings.
std::vector<Index> read_fields(ProblemSettings& settings, InputFiles& files, const Location& matrix, Count length,
                               RowRange rows, Notes& notes);

}  // namespace krylane
