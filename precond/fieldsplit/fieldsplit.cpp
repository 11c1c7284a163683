// A block preconditioner for a saddle point [A00 A01; A10 A11] (Murphy, Golub and Wathen, 2000).
//
// The triangular form solves with the Schur complement, takes A01 times that from the primal residual, and then solves
// with A00. The diagonal form leaves out the middle step, and makes both blocks positive for MINRES.
#include "core/parallel.hpp"
#include "precond/fieldsplit/schur.hpp"
#include "precond/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class FieldSplit final : public Preconditioner<T> {
 public:
  using Preconditioner<T>::Preconditioner;

  PreconditionerReport setup(const SetupBudget& budget) override {
    Context& context = this->context();
    const SystemMatrix<T>& matrix = this->matrix();
    threads_ = budget.threads;
    schur_.reset();
    PreconditionerReport report{.settings = this->settings()};
    auto& [form, approximation] = report.settings.own.template edit<FieldSplitKeys>();
    if (form.value == BlockForm::automatic)
      form.value = matrix.needs().symmetric_form ? BlockForm::diagonal : BlockForm::triangular;
    is_triangular_ = form.value == BlockForm::triangular;
    if (approximation.value == SchurApproximation::given && matrix.system() == nullptr)
      throw InputError(report.settings.key("schur_approximation") + ": given needs problem.preconditioning_matrix");

    const DistCsr<T>& system = matrix.system() != nullptr ? *matrix.system() : matrix.csr();
    const Buffer<Index> fields = find_fields(context, system, matrix.nodes().fields);
    const SplitMatrix<T> a(context, system, fields);
    std::optional<SplitMatrix<T>> given;
    if (matrix.system() != nullptr) given.emplace(context, matrix.csr(), fields);
    keep_rows(a);

    report.children = {{this->settings().child("schur")}, set_up_primal(given ? *given : a, budget)};
    PreconditionerReport &of_schur = report.children.front(), &of_primal = report.children.back();
    if (!of_primal.failure) {
      schur_ = std::make_unique<SchurInverse<T>>(matrix, a, given ? &*given : nullptr, *primal_, is_mass_like(),
                                                 approximation.value);
      approximation.value = schur_->approximation();
      of_schur = schur_->setup(of_schur.settings, budget);
      signs_ = is_triangular_ ? std::array{1.0, 1.0} : std::array{of_primal.sign, schur_->sign()};
    }
    return summarise(std::move(report));
  }

  std::optional<PreconditionerReport> update() override { return setup({.threads = threads_}); }

  void apply(Span<const T> b, Span<T> x) override {
    const VectorPair<T> pair{b, x};
    apply_each({&pair, 1}, false);
  }

  void apply_adjoint(Span<const T> b, Span<T> x) override {
    const Span<T> r0 = part(r_, primal_field), r1 = part(r_, multiplier_field), x0 = part(x_, primal_field);
    split(b, 0);
    this->context().ranks().while_iterating([&] {
      primal_->apply(r0, x0, true);
      if (is_triangular_) schur_->coupling().relax(x0, {.y = r1, .base = r1, .weight = 1}, true);
      schur_->apply(r1, part(x_, multiplier_field), true);
    });
    join(x, 0);
  }

  void prepare_vectors(int count) override {
    make_room(count);
    primal_->prepare_vectors(count);
    schur_->prepare_vectors(count);
  }

  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    if (is_adjoint) return Operator<T>::apply_each(pairs, true);
    const auto count = static_cast<int>(pairs.size());
    std::vector<VectorPair<T>> of_primal(count), of_schur(count);
    for (int j = 0; j < count; ++j) {
      split(pairs[j].x, j);
      of_primal[j] = {part(r_, primal_field, j), part(x_, primal_field, j)};
      of_schur[j] = {part(r_, multiplier_field, j), part(x_, multiplier_field, j)};
    }
    this->context().ranks().while_iterating([&] {
      schur_->apply_each(of_schur);
      for (int j = 0; j < count && is_triangular_; ++j)
        schur_->coupling().relax(of_schur[j].y, {.y = part(r_, primal_field, j), .base = of_primal[j].x, .weight = 1});
      primal_->apply_each(of_primal);
    });
    for (int j = 0; j < count; ++j) join(pairs[j].y, j);
  }

  Work work() const override {
    return primal_->work() + schur_->work() + (is_triangular_ ? schur_->coupling().work() : Work{}) +
           Work{5.0 * this->shape().rows * sizeof(T)};
  }

  void split(Span<const T> b, int j) {
    const Span<const Index> rows0 = rows_[0], rows1 = rows_[1];
    const Span<T> r0 = part(r_, primal_field, j), r1 = part(r_, multiplier_field, j);
    for_each(this->context(), this->shape().rows, [=] KRYLANE_DEVICE(Index i) {
      if (i < r0.size()) r0[i] = b[rows0[i]];
      if (i >= r0.size()) r1[i - r0.size()] = b[rows1[i - r0.size()]];
    });
  }

  void join(Span<T> x, int j) {
    const Span<const Index> rows0 = rows_[0], rows1 = rows_[1];
    const Span<const T> x0 = part(x_, primal_field, j), x1 = part(x_, multiplier_field, j);
    const double sign0 = signs_[0], sign1 = signs_[1];
    for_each(this->context(), this->shape().rows, [=] KRYLANE_DEVICE(Index i) {
      if (i < x0.size()) x[rows0[i]] = sign0 * x0[i];
      if (i >= x0.size()) x[rows1[i - x0.size()]] = sign1 * x1[i - x0.size()];
    });
  }

  // Of each of the user's near-null vectors.
  Buffer<T> primal_parts() {
    const Span<const T> vectors = this->matrix().nodes().near_null_vectors;
    const Span<const Index> rows = rows_[0];
    const Count whole = this->shape().rows;
    return tabulate<T>(
        this->context(), static_cast<Index>(vectors.size() / whole * rows.size()),
        [=] KRYLANE_DEVICE(Index k) { return vectors[k / rows.size() * whole + rows[k % rows.size()]]; });
  }

 private:
  using Parts = std::vector<std::array<Buffer<T>, 2>>;  // of each vector, by field

  static Span<T> part(Parts& vectors, Field field, int j = 0) { return vectors[j].at(field); }

  bool is_mass_like() const { return primal_->facts().row_sum_share > 0.5; }

  void keep_rows(const SplitMatrix<T>& a) {
    for (const Field field : {primal_field, multiplier_field}) {
      const Count count = a.rows(field).size();
      rows_.at(field) = Buffer<Index>(this->context(), count);
      copy<Index>(this->context(), a.rows(field), rows_.at(field));
    }
    r_.clear();
    x_.clear();
    make_room(1);
  }

  // The first vector's stays where it is, since a recorded loop points to it.
  void make_room(int count) {
    while (std::ssize(r_) < count) {
      for (Parts* vectors : {&r_, &x_})
        vectors->push_back({Buffer<T>(this->context(), rows_[0].size()), Buffer<T>(this->context(), rows_[1].size())});
    }
  }

  // A mass matrix needs no coarse levels.
  PreconditionerReport set_up_primal(const SplitMatrix<T>& a, const SetupBudget& budget) {
    const DistBlockCsr<T> block = a.block(primal_field, primal_field);
    primal_ = std::make_unique<BlockSolver<T>>(this->context(), block, block.columns->ghosts, false);
    PreconditionerSettings settings = this->settings().child("primal");
    if (is_mass_like() &&
        std::ranges::none_of(options(settings), [](const Option& key) { return !key.origin->empty(); }))
      settings.type.value = "chebyshev";
    near_null_vectors_ = primal_parts();
    return primal_->setup(settings, this->matrix().needs(), budget, {.near_null_vectors = near_null_vectors_});
  }

  PreconditionerReport summarise(PreconditionerReport report) const {
    for (const PreconditionerReport& child : report.children) {
      report.settings.open(child.settings.section_name()) = child.settings;
      if (child.failure) report.failure = child.failure;
      report.nnz += child.nnz;
      report.launches.add(child.launches, 2);
      report.update_cost = std::max(report.update_cost, 2 * child.update_cost);
    }
    report.figures = {{"primal_rows", primal_->facts().rows},
                      {"schur_rows", this->context().ranks().template all_reduce<Count>(rows_[1].size())}};
    return report;
  }

  int threads_ = 1;
  bool is_triangular_ = true;
  std::array<double, 2> signs_{};
  std::array<Buffer<Index>, 2> rows_;
  Parts r_;
  Parts x_;
  Buffer<T> near_null_vectors_;
  std::unique_ptr<BlockSolver<T>> primal_;
  std::unique_ptr<SchurInverse<T>> schur_;
};

}  // namespace

RegisteredPreconditioner fieldsplit_preconditioner() {
  return register_preconditioner<FieldSplit>(fieldsplit_descriptor());
}

}  // namespace krylane::KRYLANE_BACKEND
