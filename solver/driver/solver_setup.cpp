// Sets the preconditioner up, brings new values into it or past it, and gives each solve its workspace.
#include "solver/driver/solver_setup.hpp"

#include "krylov/lockstep.hpp"
#include "precond/shell.hpp"
#include "solver/auto/suitability.hpp"
#include "solver/convergence/condition.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
bool has_two_sided_null_space(const ExaminedMatrix<T>& examined) {
  return examined.null_space && examined.null_space->is_two_sided();
}

// Complete factors serve any method, and so may go on to values that are not symmetric.
bool has_symmetric_preconditioner(const Settings& settings) {
  const PreconditionerTraits traits = traits_of(settings.preconditioner);
  return settings.solver.traits().needs_hermitian && traits.is_symmetric() && !traits.is_given && !traits.is_exact;
}

MethodNeeds needs_for(const Settings& settings, Keep keep, bool wants_adjoint) {
  MethodNeeds needs = needs_of(settings);
  needs.adjoint |= wants_adjoint && !has_symmetric_preconditioner(settings);
  needs.exact_update = keep != Keep::setup_and_winner;
  return needs;
}

}  // namespace

template <class T>
SolverSetup<T>::SolverSetup(Context& context, const ExaminedMatrix<T>& examined, const Settings& settings,
                            const SetupBudget& budget, Keep keep, const SetupExtras<T>& extras)
    : context_(context),
      report_{settings, {}, {}},
      null_space_is_two_sided_(has_two_sided_null_space(examined)),
      is_symmetric_(has_symmetric_preconditioner(settings)),
      fixed_rows_(examined.fixed_rows),
      matrix_(context, examined.working().a, examined.working().hints(),
              needs_for(settings, keep, extras.wants_adjoint), settings.compute.storage,
              keep == Keep::nothing ? Refresh::unused : Refresh::needed, extras.nodes) {
  // All ranks then fail before any destroys its preconditioner, which may take them all.
  context.ranks().together([&] {
    if (const ExaminedMatrix<T>* source = extras.source) {
      MethodNeeds needs = matrix_.needs();
      needs.keeps_order = true;
      source_ = std::make_unique<SystemMatrix<T>>(context, source->working().a, source->working().hints(), needs,
                                                  StorageSettings{}, Refresh::unused, extras.nodes);
      source_->stand_for(matrix_.csr());
    }
    set_up(examined, budget, extras.shell);
  });
}

template <class T>
void SolverSetup<T>::set_up(const ExaminedMatrix<T>& examined, const SetupBudget& budget, Operator<T>* shell) {
  if (fixed_rows_) matrix_.transforms().append(make_elimination(context_, fixed_rows_));
  const Communicator& ranks = context_.ranks();
  const auto spent = ranks.catching<BudgetSpent>([&] {
    const PreconditionerSettings& settings = report_.settings.preconditioner;
    preconditioner_ = shell != nullptr ? std::make_unique<Shell<T>>(matrix_, settings, *shell)
                                       : make_preconditioner(source_ ? *source_ : matrix_, settings);
    take(preconditioner_->setup(budget));
  });
  if (spent) {
    failure_ = spent->is_time ? StopReason::time_limit : StopReason::too_costly;
    return;
  }
  report_.spmv.plan = matrix_.plan();
  record_storage(report_.settings.compute.storage, report_.spmv.plan);
  choose_graphs(report_.settings.compute, report_.preconditioner.launches, context_.shape(), ranks);
  if (report_.preconditioner.failure) return;

  shares_matrix_ = matrix_.is_laid_out();
  const Index rows = matrix_.spmv().shape().rows;
  report_.spmv = ranks.all_reduce(matrix_.spmv_report());
  is_reduced_ = ranks.any(rows < examined.a.rows()) || fixed_rows_;
  // SpMM has no path of its own for long rows, and gains nothing where the vectors outweigh the entries.
  constexpr Index longest_in_batch = 4096, fewest_in_row = 8;
  const MatrixProperties& a = examined.properties;
  takes_batches_ = a.profile.rows <= index_limit / batch_width && a.longest_row <= longest_in_batch &&
                   (a.nnz > fewest_in_row * a.rows || ranks.any(inverse().diagonal().empty()));
  if (examined.null_space)
    projected_ =
        make_projected<T>(context_, *preconditioner_, {*examined.null_space, matrix_.transforms().user_rows()});
  make_workspace();
}

template <class T>
void SolverSetup<T>::take(PreconditionerReport found) {
  report_.settings.preconditioner = found.settings;
  report_.preconditioner = std::move(found);
  condition_.reset();
  report_.fixed_rows = fixed_rows_ ? fixed_rows_->count : 0;
}

template <class T>
IterationSetup SolverSetup<T>::iteration_setup() const {
  const bool is_recorded = report_.settings.compute.graphs.value == true;
  return {{matrix_.hints().sign, report_.preconditioner.sign},
          is_recorded ? Loop::Mode::recorded : Loop::Mode::direct,
          shares_matrix_};
}

template <class T>
void SolverSetup<T>::make_workspace() {
  workspace_ = std::make_unique<Workspace<T>>(matrix_, matrix_.transforms(), is_reduced_, matrix_.spmv(), inverse(),
                                              report_.settings.solver, iteration_setup());
}

// A recorded loop holds pointers to the old values.
template <class T>
bool SolverSetup<T>::take_values(const ExaminedMatrix<T>& examined) {
  const bool may_serve = can_iterate() && has_two_sided_null_space(examined) == null_space_is_two_sided_ &&
                         !examined.fixed_rows == !fixed_rows_;
  workspace_.reset();
  batched_.reset();
  if (!may_serve) return false;
  fixed_rows_ = examined.fixed_rows;
  report_.fixed_rows = fixed_rows_ ? fixed_rows_->count : 0;
  matrix_.set_values(examined.working().a, examined.working().hints());
  return true;
}

template <class T>
bool SolverSetup<T>::update(const ExaminedMatrix<T>& examined) {
  if (!can_update() || !take_values(examined)) return false;
  std::optional<PreconditionerReport> found = preconditioner_->update();
  if (!found || found->failure) return false;
  take(*std::move(found));
  make_workspace();
  return true;
}

template <class T>
bool SolverSetup<T>::keep_preconditioner(const ExaminedMatrix<T>& examined) {
  if (!take_values(examined)) return false;
  matrix_.renumber_values();
  make_workspace();
  return true;
}

template <class T>
void SolverSetup<T>::adopt(const Settings& settings, bool is_other_method) {
  report_.settings.solver = settings.solver;
  report_.settings.reuse = settings.reuse;
  if (is_other_method && std::exchange(workspace_, nullptr) != nullptr) make_workspace();
}

template <class T>
void SolverSetup<T>::precondition(Span<const T> b, Span<T> x, Form form) {
  TransformList<T>& transforms = matrix_.transforms();
  const Form of_inverse = is_symmetric_ ? Form::plain : form;
  if (transforms.empty()) return apply_in(of_inverse, inverse(), b, x);
  Buffer<T> transformed(context_, matrix_.shape().rows), solved(context_, transformed.size());
  transforms.transform_rhs(b, transformed, form);
  apply_in<T>(of_inverse, inverse(), transformed, solved);
  transforms.recover(solved, x, form);
}

// Without coarse levels a preconditioner knows nothing of soft modes. The caller's own may have such levels.
template <class T>
void SolverSetup<T>::estimate_condition(const ExaminedMatrix<T>& examined) {
  const PreconditionerTraits traits = traits_of(report_.settings.preconditioner);
  if (condition_ || !can_iterate() || !(traits.is_for_elliptic || traits.is_given)) return;
  condition_ =
      extreme_condition<T>(context_, examined, [this](Span<const T> b, Span<T> x) { precondition(b, x, Form::plain); });
}

template <class T>
SoftModes SolverSetup<T>::soft_modes() const {
  const PreconditionerTraits traits = own_traits(report_.settings.preconditioner);
  return {traits.is_for_elliptic || traits.is_exact, condition_.value_or(0)};
}

template <class T>
int SolverSetup<T>::most_at_once() const {
  return can_iterate() && takes_batches_ ? inverse().most_vectors() : 1;
}

template <class T>
void SolverSetup<T>::solve_together(int count, const std::function<void(int, Workspace<T>*)>& solve) {
  if (count == 1) return solve(0, workspace());
  if (!batched_) batched_ = matrix_.batched_spmv();
  inverse().prepare_vectors(count);
  Lockstep<T> lockstep(context_, batched_ ? *batched_ : matrix_.spmv(), inverse());
  IterationSetup setup = iteration_setup();
  setup.mode = Loop::Mode::direct;
  setup.polls_each_step = true;
  std::vector<std::unique_ptr<TransformList<T>>> transforms(count);
  std::vector<std::unique_ptr<Workspace<T>>> workspaces(count);
  for (int j = 0; j < count; ++j) {
    transforms[j] = std::make_unique<TransformList<T>>(context_, matrix_.csr().rows());
    if (fixed_rows_) transforms[j]->append(make_elimination(context_, fixed_rows_));
    matrix_.append_transforms(*transforms[j]);
    workspaces[j] = std::make_unique<Workspace<T>>(matrix_, *transforms[j], is_reduced_, lockstep.a(), lockstep.m(),
                                                   report_.settings.solver, setup);
  }
  lockstep.run(count, [&](int j) { solve(j, workspaces[j].get()); });
}

template <class T>
double SolverSetup<T>::bytes_of_iteration() {
  return context_.ranks().all_reduce(matrix_.spmv().work().bytes + inverse().work().bytes);
}

template class SolverSetup<double>;
template class SolverSetup<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
