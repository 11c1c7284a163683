// The only file that calls MPI. Its errors are left fatal: a rank that cannot communicate cannot tell the others.
#include "comm/transport.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace krylane {
namespace {

constexpr std::size_t longest_message = std::size_t{1} << 30U;  // MPI counts in ints

// MPI gives an operation no argument of its own.
struct Addition {
  Transport::Add add = nullptr;
  std::size_t bytes = 0;
};
thread_local Addition addition;

void add_values(void* earlier, void* later, int* /*count*/, MPI_Datatype* /*type*/) {
  addition.add(earlier, later, addition.bytes);
}

template <class F>
void in_pieces(std::size_t bytes, F f) {
  for (std::size_t at = 0; at < bytes; at += longest_message)
    f(at, static_cast<int>(std::min(longest_message, bytes - at)));
}

// Open MPI 4's query tells only how it was built, and conda-forge ships it built with CUDA but switched off.
[[maybe_unused]] bool has_cuda_switched_off() {
  int level = 0, provided = 0, index = 0, count = 0;
  MPI_Query_thread(&level);  // Open MPI makes the level of its tools interface that of the whole program
  if (MPI_T_init_thread(level, &provided) != MPI_SUCCESS) return true;
  std::uint64_t is_on = 0;  // room for a bool or an int
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  const bool has_switch = MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
                          MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS;
  if (has_switch) {
    MPI_T_cvar_read(handle, &is_on);
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return has_switch && is_on == 0;
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm owned, bool ends_mpi) : ranks_(owned), ends_mpi_(ends_mpi) {
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(ranks_, &rank);
    MPI_Comm_size(ranks_, &size);
    MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node_);
    MPI_Comm_rank(node_, &place_on_node);
    MPI_Comm_size(node_, &ranks_on_node);
    MPI_Op_create(add_values, 0, &add_);  // not commutative, so that parts are added in the order of the ranks
  }

  ~MpiTransport() override {
    if (has_ended()) return;
    for (auto& [bytes, type] : types_) MPI_Type_free(&type);
    MPI_Op_free(&add_);
    MPI_Comm_free(&node_);
    MPI_Comm_free(&ranks_);
    if (ends_mpi_) MPI_Finalize();
  }

  void all_reduce(void* value, std::size_t bytes, Add add) override {
    addition = {add, bytes};
    MPI_Allreduce(MPI_IN_PLACE, value, 1, type_of(bytes), add_, ranks_);
  }

  void all_gather(const void* own, std::size_t bytes, void* all) override {
    MPI_Allgather(own, 1, type_of(bytes), all, 1, type_of(bytes), ranks_);
  }

  void all_gather_on_node(const void* own, std::size_t bytes, void* all) override {
    MPI_Allgather(own, 1, type_of(bytes), all, 1, type_of(bytes), node_);
  }

  void all_to_all(const Count* outgoing, Count* incoming) override {
    MPI_Alltoall(outgoing, 1, MPI_INT64_T, incoming, 1, MPI_INT64_T, ranks_);
  }

  void broadcast(void* data, std::size_t bytes, int root) override {
    in_pieces(bytes, [&](std::size_t at, int count) {
      MPI_Bcast(static_cast<char*>(data) + at, count, MPI_BYTE, root, ranks_);
    });
  }

  void send(const void* data, std::size_t bytes, int to) override {
    in_pieces(bytes, [&](std::size_t at, int count) {
      MPI_Isend(static_cast<const char*>(data) + at, count, MPI_BYTE, to, 0, ranks_, &started_.emplace_back());
    });
  }

  void receive(void* data, std::size_t bytes, int from) override {
    in_pieces(bytes, [&](std::size_t at, int count) {
      MPI_Irecv(static_cast<char*>(data) + at, count, MPI_BYTE, from, 0, ranks_, &started_.emplace_back());
    });
  }

  void wait() override {
    MPI_Waitall(static_cast<int>(started_.size()), started_.data(), MPI_STATUSES_IGNORE);
    started_.clear();
  }

  std::unique_ptr<Transport> split(bool is_member) override {
    MPI_Comm members = MPI_COMM_NULL;
    MPI_Comm_split(ranks_, is_member ? 0 : MPI_UNDEFINED, rank, &members);
    return is_member ? std::make_unique<MpiTransport>(members, false) : nullptr;
  }

  bool has_ended() const override {
    int is_finalised = 0;
    MPI_Finalized(&is_finalised);
    return is_finalised != 0;
  }

  int fortran_handle() const override { return MPI_Comm_c2f(ranks_); }

  bool reads_memory_of([[maybe_unused]] Backend backend) const override {
#ifdef MPIX_CUDA_AWARE_SUPPORT
    if (backend == Backend::cuda) return MPIX_Query_cuda_support() == 1 && !has_cuda_switched_off();
#endif
#ifdef MPIX_ROCM_AWARE_SUPPORT
    if (backend == Backend::hip) return MPIX_Query_rocm_support() == 1;
#endif
#if defined(CRAY_MPICH_VERSION)
    const char* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
    return enabled != nullptr && std::string_view(enabled) == "1";
#elif defined(MPIX_GPU_SUPPORT_HIP)
    int is_aware = 0;
    MPIX_GPU_query_support(backend == Backend::cuda ? MPIX_GPU_SUPPORT_CUDA : MPIX_GPU_SUPPORT_HIP, &is_aware);
    return is_aware != 0;
#else
    return false;
#endif
  }

  // Open MPI decides this as it starts, from the node's cores and not from those that its ranks may use.
  void yield_while_waiting() override {
    if (void* const set = dlsym(RTLD_DEFAULT, "opal_progress_set_yield_when_idle"))
      reinterpret_cast<bool (*)(bool)>(set)(true);
  }

  void abort(int code) override { MPI_Abort(ranks_, code); }

 private:
  // One element, so that MPI never cuts a value in two.
  MPI_Datatype type_of(std::size_t bytes) {
    const auto [found, is_new] = types_.try_emplace(bytes);
    if (is_new) {
      MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &found->second);
      MPI_Type_commit(&found->second);
    }
    return found->second;
  }

  MPI_Comm ranks_;
  MPI_Comm node_ = MPI_COMM_NULL;
  bool ends_mpi_;
  MPI_Op add_ = MPI_OP_NULL;
  std::map<std::size_t, MPI_Datatype> types_;
  std::vector<MPI_Request> started_;
};

std::unique_ptr<Transport> duplicate(MPI_Comm given, bool ends_mpi) {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(given, &own);
  return std::make_unique<MpiTransport>(own, ends_mpi);
}

// A caller may have brought another MPI, as a Python package can. The two families differ in the size of a handle.
void require_own_mpi_running() {
#ifdef OPEN_MPI
  constexpr bool is_built_for_open_mpi = true;
#else
  constexpr bool is_built_for_open_mpi = false;
#endif
  std::string version(1 << 14, '\0');  // more than any MPI_MAX_LIBRARY_VERSION_STRING
  int length = 0, has_started = 0, has_ended = 0;
  MPI_Get_library_version(version.data(), &length);
  version.resize(std::min(version.find_first_of(",\n"), version.find('\0')));
  if (version.find(is_built_for_open_mpi ? "MPICH" : "Open MPI") != std::string::npos)
    throw InputError("this program runs " + version +
                     ", but Krylane was built with another MPI; build it with this one");
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_started != 0 && has_ended == 0) return;
  throw InputError("the MPI that Krylane was built with (" + version +
                   ") is not running; start it first, or build Krylane with the MPI that your program uses");
}

}  // namespace

std::unique_ptr<Transport> mpi_transport(int handle) {
  require_own_mpi_running();
  MPI_Comm given = MPI_Comm_f2c(handle);
  int joins_two_groups = 0;
  if (given == MPI_Comm{} || given == MPI_COMM_NULL)
    throw InputError("the communicator is MPI_COMM_NULL, or no handle");
  MPI_Comm_test_inter(given, &joins_two_groups);
  if (joins_two_groups != 0) throw InputError("the communicator is an intercommunicator");
  return duplicate(given, false);
}

std::unique_ptr<Transport> start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  return duplicate(MPI_COMM_WORLD, true);
}

}  // namespace krylane
