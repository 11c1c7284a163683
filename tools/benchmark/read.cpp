// Times one reading of a real matrix, by Krylane or by Eigen's loadMarket, up to compressed and sorted storage.
#include <fmt/format.h>
#include <unsupported/Eigen/SparseExtra>

#include <numeric>

#include "core/host_limits.hpp"
#include "core/stopwatch.hpp"
#include "io/input/input_files.hpp"

namespace krylane {
namespace {

// The sum of squares shows that both read the same.
void print(double seconds, std::span<const double> values) {
  fmt::print("{{\"seconds\": {}, \"peak_bytes\": {}, \"entries\": {}, \"squares\": {}}}\n", seconds, peak_host_bytes(),
             values.size(), std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

void read_with(const std::string& reader, const std::string& file) {
  const Stopwatch watch;
  if (reader == "eigen") {
    Eigen::SparseMatrix<double> a;
    if (!Eigen::loadMarket(a, file)) throw InputError(file + ": Eigen cannot read it");
    return print(watch.seconds(), {a.valuePtr(), static_cast<std::size_t>(a.nonZeros())});
  }
  Location location{file};
  Notes notes;
  const AnyMatrix a = InputFiles().read_matrix(location, notes);
  print(watch.seconds(), std::get<HostCsr<double>>(a).values);
}

}  // namespace
}  // namespace krylane

int main(int count, char** words) try {
  if (count != 3) throw krylane::InputError("usage: krylane_read eigen|krylane FILE");
  krylane::read_with(words[1], words[2]);
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
