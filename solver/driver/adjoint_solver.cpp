// Chooses between A's own solve, the adjoint of its preconditioner, and a set-up for A^H.
#include "solver/driver/adjoint_solver.hpp"

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "formats/dist_transpose.hpp"
#include "formats/symmetry.hpp"
#include "solver/driver/standalone.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// To a few ulps, or else a residual for A would not vouch for A^H.
template <class T>
bool is_own_adjoint(Context& context, const ExaminedMatrix<T>& matrix) {
  const Span<const double> weights = matrix.row_weights;
  const double share = 4 * epsilon / symmetry_tolerance;
  const auto sizes =
      tabulate<double>(context, matrix.a.rows(), [=] KRYLANE_DEVICE(Index i) { return share / weights[i]; });
  return !examine_symmetry(context, matrix.a, sizes).first_asymmetry;
}

Settings with_borrowed_preconditioner(Settings settings) {
  settings.preconditioner = {};
  settings.eliminate_fixed = {};
  settings.compute.graphs = {};
  return with_shell(std::move(settings));
}

void credit_lender(SetupReport& borrower, const SetupReport& lender, const Settings& given) {
  SolverSettings solver = borrower.settings.solver;
  solver.max_iterations = given.solver.max_iterations;
  borrower.settings = lender.settings;
  borrower.settings.solver = std::move(solver);
  borrower.preconditioner = lender.preconditioner;
  borrower.fixed_rows = lender.fixed_rows;
}

}  // namespace

template <class T>
AdjointSolver<T>::AdjointSolver(Context& context, SetupCache<T>& forward)
    : context_(context),
      forward_(forward),
      borrowed_(context, forward.a().rows(), [this](Span<const T> x, Span<T> y, Form form) {
        lender_->precondition(x, y, form == Form::plain ? Form::adjoint : Form::plain);
      }) {
  const ExaminedMatrix<T>& matrix = forward.matrix();
  if (matrix.properties.is_hermitian() && is_own_adjoint(context, matrix)) return;
  if (matrix.null_space && !matrix.null_space->is_two_sided())
    throw InputError("the null space is not that of A's conjugate transpose, so an adjoint solve cannot use it");
  borrowing_ = forward.for_matrix(adjoint_of(context, forward.a()), forward.given());
  borrowing_->set_shell(&borrowed_);
}

// What `auto` would try first is borrowed only once it has proved itself on A.
template <class T>
SolveReport AdjointSolver<T>::solve(const DeviceSolve<T>& task, const Monitor& monitor) {
  if (!borrowing_) return solve_by_attempts(context_, forward_, task, monitor);
  if (!own_ && (forward_.given().preconditioner.has_type() || forward_.solved_in())) {
    if (std::optional<SolveReport> report = solve_with_borrowed(task, monitor)) return *std::move(report);
  }
  return solve_with_own(task, monitor);
}

// None if `auto` should do better.
template <class T>
std::optional<SolveReport> AdjointSolver<T>::solve_with_borrowed(const DeviceSolve<T>& task, const Monitor& monitor) {
  const Settings& given = forward_.given();
  const bool is_auto = !given.preconditioner.has_type();
  const Count allowed = given.solver.max_iterations.value, patience = 4 * forward_.solved_in().value_or(0) + 200;
  const Stopwatch watch;
  forward_.want_adjoint();
  const Standalone<T> made = set_up_alone(context_, forward_, monitor);
  lender_ = made.setup;
  if (lender_ == nullptr) return std::nullopt;
  const double seconds = watch.seconds();

  Settings settings = settings_for_adjoint(given, &lender_->report().settings.solver, is_hermitian());
  if (is_auto) settings.solver.max_iterations.value = std::min(allowed, patience);
  borrowing_->set_settings(with_borrowed_preconditioner(std::move(settings)), Keep::setup);
  SolveReport report = solve_by_attempts(context_, *borrowing_, task, monitor);
  borrowed_.rethrow();
  const bool is_out_of_patience = report.status == Status::iteration_limit && patience < allowed;
  if (is_auto && (is_out_of_patience || calls_for_another(report, nullptr))) return std::nullopt;

  credit_lender(report, lender_->report(), given);
  credit_lender(report.attempts.back(), lender_->report(), given);
  report.reuse = made.reuse;
  report.seconds.setup += seconds;
  return report;
}

template <class T>
SolveReport AdjointSolver<T>::solve_with_own(const DeviceSolve<T>& task, const Monitor& monitor) {
  if (!own_) {
    auto made = forward_.for_matrix(borrowing_->a(), settings_for_adjoint(forward_.given(), nullptr, is_hermitian()));
    if (const auto& p = forward_.p()) made->set_preconditioning_matrix(adjoint_of(context_, *p));
    own_ = std::move(made);
    borrowing_->forget();
  }
  SolveReport report = solve_by_attempts(context_, *own_, task, monitor);
  report.notes.emplace_back("the conjugate transpose of A has a set-up of its own, since none of A's has served it");
  return report;
}

template class AdjointSolver<double>;
template class AdjointSolver<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
