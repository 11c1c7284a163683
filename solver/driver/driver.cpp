// Copies a caller's arrays to the device, keeps the set-up between calls, and runs the attempts.
#include "solver/driver/driver.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/stopwatch.hpp"
#include "formats/given_csr.hpp"
#include "solver/driver/adjoint_solver.hpp"
#include "solver/driver/given_matrix.hpp"
#include "solver/driver/matrix_free.hpp"
#include "solver/driver/standalone.hpp"
#include "solver/results.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class Scalar>
class DeviceDriver final : public Driver<Scalar> {
  using T = std::conditional_t<std::is_same_v<Scalar, double>, double, Complex>;

 public:
  DeviceDriver(StartedDevice device, const GivenSystem<Scalar>& a, Settings settings, SolverOptions options)
      : context_(device.placement),
        device_(std::move(device)),
        options_(std::move(options)),
        settings_(std::move(settings)),
        rows_(narrow(static_cast<Count>(GivenOutline(a).rows), "rows of a rank")) {
    pending_.device = device_.seconds + watch_.lap();
    announce(options_.monitor, "uploading");
    if (const auto* given = std::get_if<LinearOperator<Scalar>>(&a)) {
      a_ = take_operator<T>(context_, *given, rows_, name("the operator"));
      settings_without_matrix(settings_);
      describe_distribution(0, GhostMap(rows_));
      return;
    }
    const auto user_row = [this](Count row) { return options_.row_number ? options_.row_number(row) : row; };
    given_ = std::make_unique<GivenMatrix<Scalar, T>>(context_, rows_, name(""), user_row);
    DistCsr<T> matrix = take_matrix(*given_, a);
    describe_distribution(matrix.nnz(), given_->map());
    cache_ = std::make_unique<SetupCache<T>>(context_, std::move(matrix), settings_, options_.keep);
    if (options_.prepares_adjoint) cache_->want_adjoint();
    pending_.upload = watch_.lap();
  }

  void refresh(Array<const Scalar> values, Array<const Scalar> nonlocal) override {
    SetupCache<T>& cache = change("refresh");
    std::optional<DistCsr<T>> matrix;
    ranks().together([&] { matrix = given_->with_values(values, nonlocal); });
    if (matrix) cache.set_values(*std::move(matrix));
    pending_.upload += watch_.lap();
  }

  void configure(Settings settings, const SolverOptions& options) override {
    enter();
    settings.compute = with_device_of(settings_.compute, settings.compute);
    Settings used = in_use(settings, m_ != nullptr);
    settings_ = std::move(settings);
    options_ = options;
    moved_before_ = context_.counters();
    if (!cache_) return;
    change("configure").set_settings(std::move(used), options.keep);
    if (options.prepares_adjoint) cache_->want_adjoint();
  }

  void set_null_space(Array<const Scalar> vectors) override {
    SetupCache<T>& cache = change("a null space");
    cache.set_null_vectors(take_vectors(vectors, "the null space"));
    pending_.upload += watch_.lap();
  }

  void set_block_size(int size) override { change("a block size").edit_nodes().set_block_size(size); }

  void set_coordinates(Array<const double> coordinates, int dimensions) override {
    SetupCache<T>& cache = change("multigrid, which takes the coordinates,");
    Buffer<double> taken;
    ranks().together([&] { taken = copy_in<double>(context_, coordinates, name("coordinates")); });
    cache.edit_nodes().set_coordinates(std::move(taken), dimensions);
    pending_.upload += watch_.lap();
  }

  void set_near_null_space(Array<const Scalar> vectors) override {
    SetupCache<T>& cache = change("a near-null space");
    cache.edit_nodes().set_near_null_space(take_vectors(vectors, "the near-null space"));
    pending_.upload += watch_.lap();
  }

  void set_fields(Array<const Index> fields) override {
    SetupCache<T>& cache = change("a field split");
    Buffer<Index> taken;
    ranks().together([&] { taken = copy_in<Index>(context_, fields, name("fields")); });
    cache.edit_nodes().set_fields(std::move(taken));
    pending_.upload += watch_.lap();
  }

  void set_preconditioning_matrix(const GivenSystem<Scalar>& p) override {
    SetupCache<T>& cache = change("a preconditioning matrix");
    const auto rows = static_cast<Count>(GivenOutline(p).rows);
    std::optional<DistCsr<T>> matrix;
    if (ranks().any(rows > 0)) {
      ranks().together([&] {
        const std::string place = name("problem.preconditioning_matrix");
        if (rows != rows_) throw InputError(fmt::format("{} has {} rows, but A has {}", place, rows, rows_));
        GivenMatrix<Scalar, T> given(context_, rows_, place + ": ", cache.a().renamed);
        matrix = take_matrix(given, p);
      });
    }
    cache.set_preconditioning_matrix(std::move(matrix));
    pending_.upload += watch_.lap();
  }

  void set_preconditioner(const LinearOperator<Scalar>& m) override {
    enter();
    const bool is_given = ranks().any(m.apply != nullptr);
    Settings used = in_use(settings_, is_given);
    std::unique_ptr<CalledOperator<T>> taken;
    if (is_given) ranks().together([&] { taken = take_operator<T>(context_, m, rows_, name("the preconditioner")); });
    if (cache_) {
      change("set_preconditioner").set_shell(taken.get());
      cache_->set_settings(std::move(used), options_.keep);
    }
    m_ = std::move(taken);
  }

  Settings set_up() override {
    enter();
    return standalone(Form::plain).report().settings;
  }

  void precondition(Array<const Scalar> b, Array<Scalar> x, Form form) override {
    enter();
    require_pair(b, x);
    const Buffer<T> rhs = take_vectors(b, "b");
    Buffer<T> result(context_, rhs.size());
    SolverSetup<T>& setup = standalone(form);
    guarded([&] {
      ranks().while_iterating([&] {
        for (Count first = 0; first < rhs.size(); first += rows_)
          setup.precondition(Span<const T>(rhs).subspan(first, rows_), Span<T>(result).subspan(first, rows_), form);
      });
    });
    copy_out<T>(context_, result, x);
  }

  void solve(Array<const Scalar> b, Array<Scalar> x, Start start, Form form, const ResumePoint* resumed) override {
    enter();
    require_pair(b, x);
    if (ranks().any(start == Start::x) != (start == Start::x)) throw InputError("all ranks must give the same Start");
    const Buffer<T> rhs = take_vectors(b, "b");
    const Buffer<T> guess = start == Start::x ? take_vectors(x, "x") : Buffer<T>();
    if (resumed != nullptr || options_.monitor.checkpoint_seconds > 0) entries_for("a checkpoint");
    require_fitting(resumed, rhs.size() / rows_);
    if (options_.monitor.on_iterate && rhs.size() > rows_)
      throw InputError("on_iterate needs a single right-hand side");
    Buffer<T> solution(context_, rhs.size());
    Seconds seconds = std::exchange(pending_, {});
    seconds.upload += watch_.lap();

    const Traffic before = ranks().traffic();
    const auto hand_over = [&](SolveReport made, const Buffer<T>& best) {
      watch_.lap();
      copy_out<T>(context_, best, x);
      made.seconds.download = watch_.lap();
      made.seconds.device = seconds.device;
      made.seconds.upload = seconds.upload;
      complete(made, before);
      report_ = std::move(made);
    };
    DeviceSolve<T> task{rhs, guess, solution, resumed != nullptr ? *resumed : ResumePoint()};
    task.checkpoint = [&](SolveReport so_far, const Buffer<T>& best) {
      hand_over(std::move(so_far), best);
      if (options_.monitor.on_checkpoint) options_.monitor.on_checkpoint(result_of(report_));
    };
    if (options_.monitor.on_iterate) {
      task.show = [&](Span<const T> iterate) {
        copy_out(context_, iterate, x);
        options_.monitor.on_iterate();
      };
    }
    SolveReport made;
    guarded([&] { made = run(task, form); });
    hand_over(std::move(made), solution);
  }

  const SolveReport& report() const override { return report_; }

 private:
  const Communicator& ranks() const { return context_.ranks(); }

  std::string name(const std::string& array) const { return ranks().place() + array; }

  void enter() {
    context_.make_current();
    watch_.lap();
  }

  SetupCache<T>& entries_for(const std::string& what) {
    if (!cache_) throw InputError(what + " needs the entries of A, which was given as an operator");
    return *cache_;
  }

  // Enters a call that changes the system or how it is solved.
  SetupCache<T>& change(const std::string& what) {
    enter();
    adjoint_.reset();
    return entries_for(what);
  }

  Settings in_use(const Settings& given, bool has_shell) const {
    const Settings settings = has_shell ? with_shell(given) : given;
    return a_ ? settings_without_matrix(settings) : settings;
  }

  static DistCsr<T> take_matrix(GivenMatrix<Scalar, T>& given, const GivenSystem<Scalar>& a) {
    const auto* split = std::get_if<SplitArrays<Scalar>>(&a);
    return split != nullptr ? given.take(*split) : given.take(std::get<RowArrays<Scalar>>(a));
  }

  void require_pair(Array<const Scalar> b, Array<Scalar> x) {
    if (b.size == 0 || x.size != b.size) {
      throw InputError(fmt::format("{} has {} values and x has {}, but both need {}, or a multiple", name("b"), b.size,
                                   x.size, rows_));
    }
    require_reachable(context_, x, name("x"));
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
  void guarded(const std::function<void()>& work) {
    try {
      ranks().together([&] {
        work();
        for (const auto* called : {&a_, &m_}) {
          if (*called) (*called)->rethrow();
        }
      });
    } catch (...) {
      for (const auto* called : {&a_, &m_}) {
        if (*called) (*called)->forget();
      }
      adjoint_.reset();
      if (cache_) cache_->forget();
      throw;
    }
  }

  SolveReport run(const DeviceSolve<T>& task, Form form) {
    const Monitor& monitor = options_.monitor;
    if (a_) return solve_matrix_free<T>(context_, *a_, m_.get(), form, in_use(settings_, m_ != nullptr), task, monitor);
    if (form == Form::plain) return solve_by_attempts(context_, *cache_, task, monitor);
    if (!adjoint_) adjoint_ = std::make_unique<AdjointSolver<T>>(context_, *cache_);
    SolveReport report = adjoint_->solve(task, monitor);
    if (options_.keep == Keep::nothing) change("solve_adjoint").forget();
    return report;
  }

  SolverSetup<T>& standalone(Form form) {
    SetupCache<T>& cache = entries_for("a preconditioner's set-up");
    if (form == Form::adjoint) cache.want_adjoint();
    Standalone<T> made;
    guarded([&] { made = set_up_alone(context_, cache, options_.monitor); });
    if (made.setup == nullptr) throw InputError("no preconditioner could be made: " + made.failure);
    return *made.setup;
  }

  void describe_distribution(Count nnz, const GhostMap& map) {
    distribution_.ranks = device_.all_ranks;
    distribution_.fewest_rows = ranks().size() < device_.all_ranks ? 0 : ranks().all_reduce_min(rows_);
    distribution_.most_rows = ranks().all_reduce_max(rows_);
    distribution_.max_nnz = ranks().all_reduce_max(nnz);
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
  Settings settings_;  // as given
  Index rows_;
  std::unique_ptr<CalledOperator<T>> a_;  // null unless A is an operator, and then `given_` and `cache_` are
  std::unique_ptr<CalledOperator<T>> m_;
  std::unique_ptr<GivenMatrix<Scalar, T>> given_;
  std::unique_ptr<SetupCache<T>> cache_;
  std::unique_ptr<AdjointSolver<T>> adjoint_;
  SolveReport report_;
  Distribution distribution_;
  Counters moved_before_;  // the latest options were set
  Seconds pending_;        // spent since the last solve
};

}  // namespace

template <class Scalar>
std::unique_ptr<Driver<Scalar>> make_driver_on(StartedDevice device, const GivenSystem<Scalar>& a, Settings settings,
                                               const SolverOptions& options) {
  return std::make_unique<DeviceDriver<Scalar>>(std::move(device), a, std::move(settings), options);
}

template std::unique_ptr<Driver<double>> make_driver_on(StartedDevice, const GivenSystem<double>&, Settings,
                                                        const SolverOptions&);
template std::unique_ptr<Driver<std::complex<double>>> make_driver_on(StartedDevice,
                                                                      const GivenSystem<std::complex<double>>&,
                                                                      Settings, const SolverOptions&);

}  // namespace krylane::KRYLANE_BACKEND
