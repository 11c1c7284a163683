// Copies a caller's arrays to the device, keeps the set-up between calls, and runs the attempts.
#include "solver/driver/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/stopwatch.hpp"
#include "formats/given_csr.hpp"
#include "solver/driver/attempts.hpp"
#include "solver/driver/callers_arrays.hpp"
#include "solver/driver/given_matrix.hpp"
#include "solver/results.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class Scalar>
class DeviceDriver final : public Driver<Scalar> {
  using T = std::conditional_t<std::is_same_v<Scalar, double>, double, Complex>;

 public:
  DeviceDriver(StartedDevice device, const SplitArrays<Scalar>& a, Settings settings, SolverOptions options)
      : context_(device.placement),
        device_(std::move(device)),
        options_(std::move(options)),
        rows_(static_cast<Index>(a.local.starts.size - 1)) {
    pending_.device = device_.seconds + watch_.lap();
    announce(options_.monitor, "uploading");
    const auto user_row = [this](Count row) { return options_.row_number ? options_.row_number(row) : row; };
    given_ = std::make_unique<GivenMatrix<Scalar, T>>(context_, a, name(""), user_row);
    DistCsr<T> matrix = given_->with_values(a.local.values, a.nonlocal.values);
    describe_distribution(matrix, given_->map());
    cache_ = std::make_unique<SetupCache<T>>(context_, std::move(matrix), std::move(settings), options_.keep);
    pending_.upload = watch_.lap();
  }

  void refresh(Array<const Scalar> values, Array<const Scalar> nonlocal) override {
    enter();
    std::optional<DistCsr<T>> matrix;
    ranks().together([&] { matrix = given_->with_values(values, nonlocal); });
    if (matrix) cache_->set_values(*std::move(matrix));
    pending_.upload += watch_.lap();
  }

  void configure(Settings settings, const SolverOptions& options) override {
    enter();
    options_ = options;
    moved_before_ = context_.counters();
    settings.compute = with_device_of(cache_->given().compute, settings.compute);
    cache_->set_settings(std::move(settings), options.keep);
  }

  void set_null_space(Array<const Scalar> vectors) override {
    enter();
    cache_->set_null_vectors(take_vectors(vectors, "the null space"));
    pending_.upload += watch_.lap();
  }

  void set_block_size(int size) override {
    enter();
    cache_->edit_nodes().set_block_size(size);
  }

  void set_coordinates(Array<const double> coordinates, int dimensions) override {
    enter();
    Buffer<double> taken;
    ranks().together([&] { taken = copy_in<double>(context_, coordinates, name("coordinates")); });
    cache_->edit_nodes().set_coordinates(std::move(taken), dimensions);
    pending_.upload += watch_.lap();
  }

  void set_near_null_space(Array<const Scalar> vectors) override {
    enter();
    cache_->edit_nodes().set_near_null_space(take_vectors(vectors, "the near-null space"));
    pending_.upload += watch_.lap();
  }

  void set_fields(Array<const Index> fields) override {
    enter();
    Buffer<Index> taken;
    ranks().together([&] { taken = copy_in<Index>(context_, fields, name("fields")); });
    cache_->edit_nodes().set_fields(std::move(taken));
    pending_.upload += watch_.lap();
  }

  void set_preconditioning_matrix(const SplitArrays<Scalar>& p) override {
    enter();
    const Count rows = std::max<Count>(static_cast<Count>(p.local.starts.size) - 1, 0);
    std::optional<DistCsr<T>> matrix;
    if (ranks().any(rows > 0)) {
      ranks().together([&] {
        const std::string place = name("problem.preconditioning_matrix");
        if (rows != rows_) throw InputError(fmt::format("{} has {} rows, but A has {}", place, rows, rows_));
        matrix = GivenMatrix<Scalar, T>(context_, p, place + ": ", cache_->a().renamed)
                     .with_values(p.local.values, p.nonlocal.values);
      });
    }
    cache_->set_preconditioning_matrix(std::move(matrix));
    pending_.upload += watch_.lap();
  }

  void solve(Array<const Scalar> b, Array<Scalar> x, Start start, const ResumePoint* resumed) override {
    enter();
    if (b.size == 0 || x.size != b.size) {
      throw InputError(fmt::format("{} has {} values and x has {}, but both need {}, or a multiple", name("b"), b.size,
                                   x.size, rows_));
    }
    if (ranks().any(start == Start::x) != (start == Start::x)) throw InputError("all ranks must give the same Start");
    require_reachable(context_, x, name("x"));
    const Buffer<T> rhs = take_vectors(b, "b");
    const Buffer<T> guess = start == Start::x ? take_vectors(x, "x") : Buffer<T>();
    require_fitting(resumed, rhs.size() / rows_);
    Buffer<T> solution(context_, rhs.size());
    Seconds seconds = std::exchange(pending_, {});
    seconds.upload += watch_.lap();

    const Traffic before = ranks().traffic();
    const auto hand_over = [&](SolveReport made, const Buffer<T>& best) {
      watch_.lap();
      copy_out(context_, best, x);
      made.seconds.download = watch_.lap();
      made.seconds.device = seconds.device;
      made.seconds.upload = seconds.upload;
      complete(made, before);
      report_ = std::move(made);
    };
    const auto checkpoint = [&](SolveReport so_far, const Buffer<T>& best) {
      hand_over(std::move(so_far), best);
      if (options_.monitor.on_checkpoint) options_.monitor.on_checkpoint(result_of(report_));
    };
    hand_over(attempt({rhs, guess, solution, resumed != nullptr ? *resumed : ResumePoint(), checkpoint}), solution);
  }

  const SolveReport& report() const override { return report_; }

 private:
  const Communicator& ranks() const { return context_.ranks(); }

  std::string name(const std::string& array) const { return ranks().place() + array; }

  void enter() {
    context_.make_current();
    watch_.lap();
  }

  Buffer<T> take_vectors(Array<const Scalar> given, const std::string& what) {
    Buffer<T> vectors = copy_in<T>(context_, given, name(what));
    require_finite(context_, name(what), vectors);
    const Count count = ranks().broadcast(0, vectors.size() / rows_);
    ranks().together([&] {
      if (vectors.size() == count * rows_) return;
      throw InputError(fmt::format("{} has {} values, but needs {} for each vector, and as many vectors on all ranks",
                                   name(what), vectors.size(), rows_));
    });
    return vectors;
  }

  void require_fitting(const ResumePoint* point, Count columns) const {
    if (point != nullptr &&
        (std::ssize(point->histories) != columns || std::ssize(point->iterations_spent) != columns)) {
      throw InputError(fmt::format("{} needs a history and a count of iterations for each of the {} right-hand sides",
                                   name("the resume point"), columns));
    }
    std::string figures;
    if (point != nullptr) figures = fmt::format("{} {}", point->place_in_plan, fmt::join(point->iterations_spent, " "));
    std::string first = figures;
    ranks().broadcast_list(0, first);
    if (ranks().any(first != figures)) throw InputError("all ranks with rows must give the same resume point");
  }

  // An error may strike each rank at another step, so none of them keeps anything.
  SolveReport attempt(const DeviceSolve<T>& task) {
    SolveReport report;
    try {
      ranks().together([&] { report = solve_by_attempts(context_, *cache_, task, options_.monitor); });
    } catch (...) {
      cache_->forget();
      throw;
    }
    return report;
  }

  void describe_distribution(const DistCsr<T>& matrix, const GhostMap& map) {
    distribution_.ranks = device_.all_ranks;
    distribution_.fewest_rows = ranks().size() < device_.all_ranks ? 0 : ranks().all_reduce_min(rows_);
    distribution_.most_rows = ranks().all_reduce_max(rows_);
    distribution_.max_nnz = ranks().all_reduce_max(matrix.nnz());
    distribution_.ghosts = ranks().template all_reduce<Count>(std::ssize(map.ghosts));
    distribution_.most_ghosts = ranks().all_reduce_max(std::ssize(map.ghosts));
    distribution_.most_neighbours = ranks().all_reduce_max(std::max(std::ssize(map.owners), std::ssize(map.readers)));
  }

  void complete(SolveReport& report, const Traffic& before) const {
    report.spectrum = estimate_spectrum(report.cg_steps);
    report.device = device_.description;
    report.notes.insert(report.notes.begin(), device_.notes.begin(), device_.notes.end());
    const Traffic now = ranks().traffic();
    report.distribution = distribution_;
    report.distribution.traffic = {now.sums - before.sums, ranks().all_reduce_max(now.messages - before.messages),
                                   ranks().all_reduce_max(now.bytes - before.bytes)};
    Counters& counters = report.counters = context_.counters();
    counters.bytes_to_device -= moved_before_.bytes_to_device;
    counters.bytes_to_host -= moved_before_.bytes_to_host;
    for (Count* own : {&counters.bytes_to_device, &counters.bytes_to_host, &counters.peak_bytes_held})
      *own = ranks().all_reduce_max(*own);
  }

  Stopwatch watch_;
  Context context_;
  StartedDevice device_;
  SolverOptions options_;
  Index rows_;
  std::unique_ptr<GivenMatrix<Scalar, T>> given_;
  std::unique_ptr<SetupCache<T>> cache_;
  SolveReport report_;
  Distribution distribution_;
  Counters moved_before_;  // the latest options were set
  Seconds pending_;        // spent since the last solve
};

}  // namespace

template <class Scalar>
std::unique_ptr<Driver<Scalar>> make_driver_on(StartedDevice device, const SplitArrays<Scalar>& a, Settings settings,
                                               const SolverOptions& options) {
  return std::make_unique<DeviceDriver<Scalar>>(std::move(device), a, std::move(settings), options);
}

template std::unique_ptr<Driver<double>> make_driver_on(StartedDevice, const SplitArrays<double>&, Settings,
                                                        const SolverOptions&);
template std::unique_ptr<Driver<std::complex<double>>> make_driver_on(StartedDevice,
                                                                      const SplitArrays<std::complex<double>>&,
                                                                      Settings, const SolverOptions&);

}  // namespace krylane::KRYLANE_BACKEND
