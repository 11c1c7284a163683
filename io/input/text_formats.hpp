// The text formats other than Matrix Market. `start` is the beginning of a text.
#pragma once

#include "io/input/input_file.hpp"

namespace krylane {

// Harwell-Boeing or Rutherford-Boeing. The matrix is /A, and any right-hand sides and guesses are /b and /x0.
bool starts_like_harwell_boeing(std::string_view start);
std::unique_ptr<InputFile> open_harwell_boeing(const NamedFile& file);

// What Octave's `save` writes by default. Each variable has its name as its path.
bool starts_like_octave_text(std::string_view start);
std::unique_ptr<InputFile> open_octave_text(const NamedFile& file, const FileHints& hints);

// Rows of numbers, perhaps below a heading: vectors, `i j v` triplets or a dense matrix, as it is asked for.
std::unique_ptr<InputFile> open_text_table(const NamedFile& file, const FileHints& hints);

}  // namespace krylane
