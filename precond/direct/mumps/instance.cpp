// The only file that calls MUMPS.
//
// Its libraries are loaded when they are first needed, and are not linked. The sequential one has stand-ins with the
// names of MPI's functions, the parallel one needs MPI to be running, and a BLAS starts threads as it loads.
#include <dlfcn.h>
#include <dmumps_c.h>
#include <zmumps_c.h>

#include <filesystem>
#include <mutex>

#include "core/host_memory.hpp"
#include "precond/direct/mumps.hpp"

namespace krylane {
namespace {

static_assert(std::is_same_v<MUMPS_INT, Index>, "Krylane needs a MUMPS with 32-bit indices");

template <class T>
using MumpsState = std::conditional_t<is_complex<T>, ZMUMPS_STRUC_C, DMUMPS_STRUC_C>;

template <class T>
class MumpsLibrary {
 public:
  // A file that has moved since the build is looked for as any shared library is. Its names are bound at once, since
  // Python may load MPI later.
  MumpsLibrary(const std::filesystem::path& file, bool is_sequential) {
    const bool has_namesakes = dlsym(RTLD_DEFAULT, "mpi_init_") != nullptr;  // as in a Fortran program with MPI
    void* const handle = dlopen((std::filesystem::exists(file) ? file : file.filename()).c_str(),
                                RTLD_NOW | RTLD_LOCAL | (is_sequential && has_namesakes ? RTLD_DEEPBIND : 0));
    if (handle != nullptr) find(handle, is_complex<T> ? "zmumps_c" : "dmumps_c", entry_);
    if (entry_ == nullptr) throw MumpsMissing(dlerror());
    find(handle, "openblas_get_num_threads", blas_threads_);
    find(handle, "openblas_set_num_threads", set_blas_threads_);
  }

  // The BLAS may be the caller's too, so it gets its threads back.
  void call(MumpsState<T>& state, int threads) const {
    const int before = blas_threads_ != nullptr && set_blas_threads_ != nullptr ? blas_threads_() : threads;
    if (before != threads) set_blas_threads_(threads);
    entry_(&state);
    if (before != threads) set_blas_threads_(before);
  }

 private:
  template <class Function>
  static void find(void* handle, const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
  }

  void (*entry_)(MumpsState<T>*) = nullptr;
  int (*blas_threads_)() = nullptr;
  void (*set_blas_threads_)(int) = nullptr;
};

template <class T>
const MumpsLibrary<T>& mumps_library(bool is_sequential) {
  if (is_sequential) {
    static const MumpsLibrary<T> sequential(is_complex<T> ? KRYLANE_ZMUMPS_SEQ : KRYLANE_DMUMPS_SEQ, true);
    return sequential;
  }
  static const MumpsLibrary<T> parallel(is_complex<T> ? KRYLANE_ZMUMPS_MPI : KRYLANE_DMUMPS_MPI, false);
  return parallel;
}

std::mutex mumps_mutex;  // all instances share the variables of its Fortran modules

MumpsStatus status_of(int code) {
  switch (-code) {
    case 8:
    case 9:
    case 11:
    case 14:
    case 15:
    case 17:
    case 20: return MumpsStatus::lacks_workspace;
    case 5:
    case 7:
    case 13: return MumpsStatus::lacks_memory;
    case 6:
    case 10:
    case 40: return MumpsStatus::singular;
    default: return code < 0 ? MumpsStatus::failed : MumpsStatus::done;
  }
}

template <class T>
class MumpsInstance final : public Mumps<T> {
  enum Job { starting = -1, ending = -2, analysis = 1, factorisation = 2, solution = 3 };

 public:
  MumpsInstance(const Communicator& ranks, MumpsSymmetry symmetry) : ranks_(ranks) {
    constexpr int only_rank = -987'654;
    const bool is_loaded = ranks.all(load());
    if (!is_loaded) throw MumpsMissing(missing_.empty() ? "another rank could not load it" : missing_);
    state_.comm_fortran = ranks.fortran_handle().value_or(only_rank);
    state_.par = 1;
    state_.sym = static_cast<int>(symmetry);
    run(starting);
    icntl(1) = icntl(2) = icntl(3) = icntl(4) = 0;  // no output
  }

  ~MumpsInstance() override {
    if (!ranks_.has_ended()) run(ending);
  }

  MumpsFigures analyse(MumpsMatrix<T>& a, const AnalysisControls& controls) override {
    point_to(a);
    state_.perm_in = const_cast<Index*>(controls.given_order.data());
    icntl(6) = controls.uses_matching ? 7 : 0;
    icntl(7) = static_cast<int>(controls.ordering);
    icntl(12) = controls.uses_matching ? 0 : 1;
    icntl(13) = 1;  // ScaLAPACK would neither count pivots nor replace null ones
    icntl(15) = controls.block_size > 1 ? -controls.block_size : 0;
    icntl(28) = 1;  // on the first rank
    run(analysis);
    return figures(state_.rinfog[0], infog(20), infog(16));
  }

  MumpsFigures factor(MumpsMatrix<T>& a, const FactorControls& controls) override {
    point_to(a);
    icntl(14) = controls.spare_percent;
    if (!give_workspace(controls.spare_percent)) return {MumpsStatus::lacks_memory};
    icntl(24) = 1;
    state_.cntl[2] = controls.null_pivot;
    run(factorisation, controls.threads);
    MumpsFigures found = figures(state_.rinfog[2], infog(29), 0);
    found.negative_pivots = infog(12);
    found.null_pivots = infog(28);
    return found;
  }

  MumpsFigures solve(std::span<T> vectors, bool is_transposed) override {
    state_.rhs = reinterpret_cast<decltype(state_.rhs)>(vectors.data());
    state_.lrhs = state_.n;
    state_.nrhs = state_.n == 0 ? 0 : static_cast<Index>(vectors.size() / state_.n);
    icntl(9) = is_transposed ? 0 : 1;
    run(solution);
    return figures(0, 0, 0);
  }

  std::span<const Index> order() const override { return {state_.sym_perm, static_cast<std::size_t>(state_.n)}; }

 private:
  bool load() {
    try {
      library_ = &mumps_library<T>(ranks_.is_alone());
    } catch (const MumpsMissing& error) {
      missing_ = error.what();
    }
    return library_ != nullptr;
  }

  // By the numbers of MUMPS's manual.
  Index& icntl(int number) { return state_.icntl[number - 1]; }
  Index infog(int number) const { return state_.infog[number - 1]; }

  void run(Job job, int threads = 1) {
    const std::scoped_lock lock(mumps_mutex);
    state_.job = job;
    library_->call(state_, threads);
  }

  // Its own lies in small pages, whose faults take a fifth of a factorisation. A negative size is in millions.
  bool give_workspace(int spare_percent) {
    constexpr Count million = 1'000'000, least = 10'000;
    const Count estimate = state_.info[7] < 0 ? -million * state_.info[7] : state_.info[7];
    Count size = estimate / 120 * (100 + spare_percent) + least;  // the estimate has 20% to spare
    if (size > index_limit) size = divide_up(size, million) * million;
    if (size > workspace_size_) {
      workspace_.reset();
      workspace_.reset(new (std::nothrow) std::byte[size * sizeof(T)]);
      workspace_size_ = workspace_ ? size : 0;
      if (workspace_) prefer_huge_pages(workspace_.get(), size * sizeof(T));
    }
    state_.wk_user = reinterpret_cast<decltype(state_.wk_user)>(workspace_.get());
    state_.lwk_user = static_cast<Index>(size > index_limit ? -size / million : size);
    return ranks_.all(workspace_ != nullptr);
  }

  void point_to(MumpsMatrix<T>& a) {
    state_.n = a.size;
    state_.nnz = std::ssize(a.values);
    state_.irn = a.rows.data();
    state_.jcn = a.columns.data();
    state_.a = reinterpret_cast<decltype(state_.a)>(a.values.data());
  }

  // A negative count is in millions.
  MumpsFigures figures(double flops, Count nnz, double megabytes) const {
    return {status_of(infog(1)), infog(1), (is_complex<T> ? 4 : 1) * flops, nnz < 0 ? -nnz * 1'000'000 : nnz,
            1e6 * megabytes};
  }

  Communicator ranks_;
  const MumpsLibrary<T>* library_ = nullptr;
  std::string missing_;
  MumpsState<T> state_{};
  std::unique_ptr<std::byte[]> workspace_;
  Count workspace_size_ = 0;
};

}  // namespace

bool has_mumps() { return true; }
bool has_parallel_mumps() { return !std::string_view(KRYLANE_DMUMPS_MPI).empty(); }

template <class T>
std::unique_ptr<Mumps<T>> make_mumps(const Communicator& ranks, MumpsSymmetry symmetry) {
  return std::make_unique<MumpsInstance<T>>(ranks, symmetry);
}

template std::unique_ptr<Mumps<double>> make_mumps(const Communicator&, MumpsSymmetry);
template std::unique_ptr<Mumps<Complex>> make_mumps(const Communicator&, MumpsSymmetry);

}  // namespace krylane
