// A complete factorisation as a preconditioner. It lies on the host, so each application moves its vectors there and
// back.
#include "comm/reductions.hpp"
#include "formats/block_size.hpp"
#include "precond/direct/complete_factors.hpp"
#include "precond/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Direct final : public Preconditioner<T> {
 public:
  Direct(SystemMatrix<T>& matrix, const PreconditionerSettings& settings)
      : Preconditioner<T>(matrix, settings),
        factors_(matrix.context().ranks(), RowBlocks::of_sizes(matrix.context().ranks(), matrix.csr().rows()),
                 settings) {}

  PreconditionerReport setup(const SetupBudget& budget) override {
    Context& context = this->context();
    const Communicator& ranks = context.ranks();
    const DistCsr<T>& a = this->matrix().csr();
    const MatrixHints& hints = this->matrix().hints();
    const int given = this->matrix().nodes().block_size;
    const DirectHints known{hints.is_hermitian,
                            hints.may_be_definite,
                            hints.sign,
                            hints.may_be_singular,
                            hints.has_weak_diagonal,
                            given > 0 ? given : find_block_size(context, a),
                            ranks.all_reduce(a.nnz()),
                            ranks.all_reduce_max(longest_row(context, a))};
    was_chosen_ = budget.has_alternative;
    PreconditionerReport report;
    ranks.together([&] {  // so that all ranks end MUMPS at once if one fails
      OwnRows<T> own{a.local.to_host()};
      if (a.off_diagonal) own = {std::move(own.local), a.off_diagonal->nonlocal.to_host(), a.off_diagonal->map->ghosts};
      report = factors_.factor(own, known, budget, this->matrix().needs().exact_update);
    });
    return report;
  }

  std::optional<PreconditionerReport> update() override { return setup({.has_alternative = was_chosen_}); }

  void apply(Span<const T> x, Span<T> y) override { solve_one({x, y}, false); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { solve_one({x, y}, true); }
  int most_vectors() const override { return 32; }
  void prepare_vectors(int count) override { vectors_.reserve(count * factors_.stride()); }
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override { solve(pairs, is_adjoint); }

  Work work() const override {
    return {factors_.nnz_read() * sizeof(T), factors_.nnz_read() * flops_per_multiply_add<T>};
  }

 private:
  void solve_one(const VectorPair<T>& pair, bool is_adjoint) { solve({&pair, 1}, is_adjoint); }

  void solve(std::span<const VectorPair<T>> pairs, bool is_adjoint) {
    Context& context = this->context();
    if (is_stopped(context)) return;
    const std::size_t stride = factors_.stride(), bytes = this->shape().rows * sizeof(T);
    vectors_.resize(pairs.size() * stride);
    for (std::size_t j = 0; j < pairs.size(); ++j) context.download(&vectors_[j * stride], pairs[j].x.data(), bytes);
    context.ranks().while_iterating([&] { factors_.solve(vectors_, is_adjoint); });
    for (std::size_t j = 0; j < pairs.size(); ++j) context.upload(pairs[j].y.data(), &vectors_[j * stride], bytes);
  }

  CompleteFactors<T> factors_;
  bool was_chosen_ = false;  // by `auto`
  std::vector<T> vectors_;
};

}  // namespace

RegisteredPreconditioner direct_preconditioner() { return register_preconditioner<Direct>(direct_descriptor()); }

}  // namespace krylane::KRYLANE_BACKEND
