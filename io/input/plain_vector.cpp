#include "io/input/plain_vector.hpp"

#include <fmt/format.h>

#include "core/host_limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/input/lone_file.hpp"
#include "io/input/scanner.hpp"
#include "io/text_file.hpp"

namespace krylane {
namespace {

// Every text that is in no other format ends up here, so its first line gets the most general advice.
std::string fault_of_line(std::string_view words, bool is_first, bool is_from_octave) {
  if (is_from_octave) return "is Octave's text for something other than a real column; save the file with -v7";
  if (words.find(',') != std::string_view::npos && (!is_first || words.find(' ') == std::string_view::npos)) {
    return "is not a number; write one value a line, with a decimal point and no commas";
  }
  if (!is_first) return "is not a number; a vector has one value a line, and a complex one is written 1-2j";
  return "starts no format that Krylane reads: a vector has one value a line and no heading, a matrix or a table has a "
         "first line like '%%MatrixMarket matrix coordinate real general', and a deck's name ends in .yaml or .yml";
}

class PlainVector : public LoneFile {
 public:
  explicit PlainVector(const std::string& file) : file_(file) {
    TextFile text(file);
    Count line = 1;
    for (std::string_view block; !(block = text.next_lines()).empty();) {
      require_host_memory(2.0 * sizeof(Complex) * static_cast<double>(values_.size()), "reading " + file);
      if (line == 1) is_from_octave_ = block.starts_with("# Created by Octave");
      Scanner in(file, block, line);
      while (in.next_data_line()) take_line(in);
      line = in.line();
    }
    if (values_.empty()) throw InputError(file + ": holds no values");
    describe({"", {narrow(std::ssize(values_), "values", file + ": ")}});
  }

  AnyMatrix read_matrix(const std::string& /*path*/, Notes& /*notes*/) override {
    throw InputError(file_ + ": holds one value a line, which makes a vector and no matrix");
  }

  AnyVector read_dense(const std::string& /*path*/, RowRange part, Notes& /*notes*/) override {
    const std::span<const Complex> wanted = std::span(values_).subspan(part.first, part.size());
    if (is_complex_) return std::vector(wanted.begin(), wanted.end());
    std::vector<double> reals(wanted.size());
    std::ranges::transform(wanted, reals.begin(), &Complex::re);
    return reals;
  }

 private:
  void take_line(Scanner& in) {
    const std::string_view words = in.remaining_words();
    const auto real = parse_written_real(words);
    const auto value = real ? Complex(*real) : parse_complex(words);
    if (!value) in.fail(fmt::format("{} {}", shown(words), fault_of_line(words, values_.empty(), is_from_octave_)));
    if (!is_finite(*value)) in.fail(fmt::format("the value is {}, but must be finite", shown(words)));
    is_complex_ = is_complex_ || !real;
    values_.push_back(*value);
  }

  std::string file_;
  std::vector<Complex> values_;
  bool is_complex_ = false;
  bool is_from_octave_ = false;
};

}  // namespace

std::unique_ptr<InputFile> open_plain_vector(const std::string& file) { return std::make_unique<PlainVector>(file); }

}  // namespace krylane
