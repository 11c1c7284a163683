// CSR SpMV with a team of lanes for each row (Bell and Garland, 2009), or on a GPU through shared memory.
#include "formats/spmv/row_chunks.hpp"
#include "formats/spmv/sparse_dot.hpp"
#include "formats/spmv/spmv.hpp"

#ifdef KRYLANE_GPU_PASS
#include "formats/spmv/gpu/csr_stream.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
struct StoredRow {
  SpmvOutput<T> output;

  KRYLANE_DEVICE T operator()(Index i, T sum) const { return output.store(i, sum); }

#ifdef KRYLANE_GPU_PASS
  __device__ void prefetch_row(Index i) const {
    prefetch_unless_empty(output.with, i);
    prefetch_unless_empty(output.b, i);
  }
#endif
};

template <class T>
class CsrSpmv final : public Spmv<T> {
 public:
  CsrSpmv(Context& context, Csr<T> matrix, const SpmvPlan& plan)
      : context_(context), matrix_(std::move(matrix)), plan_(plan) {
    if (plan.is_streamed) chunks_ = cut_chunks(context, *matrix_.pattern, sizeof(T), plan.shape.longest_row);
  }

  void multiply(Span<const T> x, const SpmvOutput<T>& output) override {
    const PatternView a = matrix_.pattern->view();
    const Span<const T> values = *matrix_.values;
    const Index longest_row = plan_.shape.longest_row;
    const StoredRow<T> store{output};
#ifdef KRYLANE_GPU_PASS
    if (!chunks_.empty()) return stream_product<T, T>(context_, chunks_, {a, values.data(), x}, store, output.parts);
#endif
    reduce_groups<T>(
        context_, matrix_.rows(), plan_.lanes_per_row,
        [=] KRYLANE_DEVICE(Index i, Team team) {
          if (a.length(i) > longest_row) return T{};
          return sparse_dot(ListedColumns{a.columns}, values, x, a.starts[i] + team.lane, a.starts[i + 1], team.size);
        },
        store, output.parts);
  }

  void refresh(const Csr<T>& matrix) override { matrix_ = matrix; }
  Index dot_parts() const override {
    return !chunks_.empty() ? chunks_.count() : part_count(matrix_.rows(), plan_.lanes_per_row);
  }
  Count padding_nnz() const override { return 0; }

 private:
  Context& context_;
  Csr<T> matrix_;
  SpmvPlan plan_;
  RowChunks chunks_;
};

}  // namespace

template <class T>
std::unique_ptr<Spmv<T>> make_csr_spmv(Context& context, const Csr<T>& matrix, const SpmvPlan& plan) {
  return std::make_unique<CsrSpmv<T>>(context, matrix, plan);
}

template std::unique_ptr<Spmv<double>> make_csr_spmv(Context&, const Csr<double>&, const SpmvPlan&);
template std::unique_ptr<Spmv<Complex>> make_csr_spmv(Context&, const Csr<Complex>&, const SpmvPlan&);

}  // namespace krylane::KRYLANE_BACKEND
