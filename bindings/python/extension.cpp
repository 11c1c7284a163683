// The module krylane._core: LinearSolver on contiguous arrays of its own types, which come through DLPack or the
// buffer protocol. The package converts all else.
#include <krylane/solver.hpp>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings/python/interpreter.hpp"
#include "bindings/report.hpp"

namespace krylane::python {
namespace {

template <class T>
using Tensor = nb::ndarray<T, nb::c_contig>;
using IndexTensor = nb::ndarray<nb::ro, nb::c_contig>;

template <class T, class Given>
Array<T> view_as(const Given& given) {
  const int place = given.device_type();
  const bool is_on_host =
      place == nb::device::cpu::value || place == nb::device::cuda_host::value || place == nb::device::rocm_host::value;
  return {static_cast<T*>(given.data()), given.size(), is_on_host ? Memory::host : Memory::device};
}

template <class T>
Array<T> view_of(const Tensor<T>& given) {
  return view_as<T>(given);
}

Indices view_of(const IndexTensor& given) {
  if (given.dtype() == nb::dtype<std::int32_t>()) return view_as<const std::int32_t>(given);
  if (given.dtype() == nb::dtype<std::int64_t>()) return view_as<const std::int64_t>(given);
  throw nb::type_error("indices must be 32 or 64-bit integers");
}

template <class Scalar>
class Solver {
 public:
  using Values = Tensor<const Scalar>;

  Solver(Keys keys, bool keeps_setup, bool prepares_adjoint, std::optional<int> communicator)
      : keys_(std::move(keys)), communicator_(communicator) {
    for (const auto& [key, value] : keys_) options_.origins[key] = "settings";
    options_.keep = keeps_setup ? Keep::setup_and_winner : Keep::nothing;
    options_.prepares_adjoint = prepares_adjoint;
    options_.monitor.wants_stop = [this] { return python_.wants_stop(); };
  }

  void set_matrix(const IndexTensor& starts, const IndexTensor& columns, const Values& values) {
    const RowArrays<Scalar> a{view_of(starts), view_of(columns), view_of(values)};
    python_.without_lock([&] { solver_ = LinearSolver<Scalar>::from_rows(a, keys_, options_, ranks()); });
  }

  // The package keeps these two functions alive, where Python's garbage collector can see them.
  void set_operator(std::size_t rows, nb::handle apply) {
    python_.without_lock(
        [&] { solver_ = LinearSolver<Scalar>::from_operator(operator_of(rows, apply), keys_, options_, ranks()); });
  }

  void set_preconditioner(std::size_t rows, nb::handle apply) {
    call([&](auto& solver) { solver.set_preconditioner(operator_of(rows, apply)); });
  }

  void set_preconditioning_matrix(const IndexTensor& starts, const IndexTensor& columns, const Values& values) {
    const RowArrays<Scalar> p{view_of(starts), view_of(columns), view_of(values)};
    call([&](auto& solver) { solver.set_preconditioning_rows(p); });
  }

  // Whether it converged, and the warnings. The two functions may be None.
  std::pair<bool, std::vector<std::string>> solve(const Values& b, const Tensor<Scalar>& x, bool starts_from_x,
                                                  bool is_adjoint, nb::handle on_iterate, nb::handle on_residual) {
    const Start start = starts_from_x ? Start::x : Start::zero;
    const bool is_watched = !on_iterate.is_none() || !on_residual.is_none();
    call([&](auto& solver) {
      result_.reset();
      if (is_watched || has_watchers_) watch(solver, on_iterate, on_residual);
      has_watchers_ = is_watched;
      result_ = is_adjoint ? solver.solve_adjoint(view_of(b), view_of(x), start)
                           : solver.solve(view_of(b), view_of(x), start);
    });
    return result_ ? std::pair(result_->converged(), result_->warnings) : std::pair(false, std::vector<std::string>());
  }

  void precondition(const Values& b, const Tensor<Scalar>& x, bool is_adjoint) {
    call([&](auto& solver) {
      is_adjoint ? solver.precondition_adjoint(view_of(b), view_of(x)) : solver.precondition(view_of(b), view_of(x));
    });
  }

  Keys set_up() {
    Keys resolved;
    call([&](auto& solver) { resolved = solver.set_up(); });
    return resolved;
  }

  // With the history of the residual. None unless the last solve has come to an end.
  std::optional<std::pair<Report, std::vector<double>>> report() {
    python_.require_idle();
    if (!result_ || !solver_) return std::nullopt;
    return std::pair(completed_report(solver_->report(), *result_), result_->history);
  }

  void close() {
    python_.without_lock([&] { solver_.reset(); });
  }

  template <class Call>
  void call(const Call& work) {
    python_.without_lock([&] {
      if (!solver_) throw InputError("the solver has been closed");
      work(*solver_);
    });
  }

 private:
  Ranks ranks() const { return communicator_ ? Ranks::from_handle(*communicator_) : Ranks(); }

  // apply(x, is_adjoint) gets a copy, which it may keep or change.
  LinearOperator<Scalar> operator_of(std::size_t rows, nb::handle apply) {
    const auto in_form = [&](bool is_adjoint) {
      return [this, apply, is_adjoint](Array<const Scalar> x, Array<Scalar> y) {
        python_.with_lock([&] {
          nb::ndarray<nb::numpy, Scalar, nb::ndim<1>> given(const_cast<Scalar*>(x.data), {x.size});
          const auto result = nb::cast<nb::ndarray<const Scalar, nb::c_contig, nb::device::cpu>>(
              apply(given.cast(nb::rv_policy::copy), is_adjoint));
          if (result.size() != y.size) throw InputError("an operator has returned a vector of another size");
          std::copy_n(result.data(), y.size, y.data);
        });
      };
    };
    return {rows, in_form(false), in_form(true)};
  }

  void watch(LinearSolver<Scalar>& solver, nb::handle on_iterate, nb::handle on_residual) {
    SolverOptions options = options_;
    if (!on_iterate.is_none() || !on_residual.is_none()) {
      options.monitor.on_iterate = [this, on_iterate] {
        if (!on_iterate.is_none()) python_.with_lock([&] { on_iterate(); });
      };
    }
    if (!on_residual.is_none()) {
      options.monitor.on_iterations = [this, on_residual](std::int64_t iterations, double residual) {
        python_.with_lock([&] { on_residual(iterations, residual); });
      };
    }
    static_cast<void>(solver.configure(keys_, options));  // the same keys choose the same device
  }

  Interpreter python_;
  Keys keys_;
  SolverOptions options_;
  std::optional<int> communicator_;
  bool has_watchers_ = false;
  std::optional<LinearSolver<Scalar>> solver_;
  std::optional<Result> result_;
};

template <class Scalar>
void define_solver(nb::module_& module, const char* name) {
  using Self = Solver<Scalar>;
  using Values = typename Self::Values;
  using nb::arg;
  const auto with_vectors = [](void (LinearSolver<Scalar>::*set)(Array<const Scalar>)) {
    return [set](Self& self, const Values& given) { self.call([&](auto& solver) { (solver.*set)(view_of(given)); }); };
  };
  nb::class_<Self>(module, name)
      .def(nb::init<Keys, bool, bool, std::optional<int>>(), arg(), arg(), arg(), arg().none())
      .def("set_matrix", &Self::set_matrix)
      .def("set_operator", &Self::set_operator)
      .def("set_preconditioner", &Self::set_preconditioner)
      .def("set_preconditioning_matrix", &Self::set_preconditioning_matrix)
      .def("set_nullspace", with_vectors(&LinearSolver<Scalar>::set_null_space))
      .def("set_near_nullspace", with_vectors(&LinearSolver<Scalar>::set_near_null_space))
      .def("set_block_size",
           [](Self& self, int size) { self.call([&](auto& solver) { solver.set_block_size(size); }); })
      .def("set_coordinates",
           [](Self& self, const Tensor<const double>& given, int dimensions) {
             self.call([&](auto& solver) { solver.set_coordinates(view_of(given), dimensions); });
           })
      .def("set_fields",
           [](Self& self, const Tensor<const std::int32_t>& given) {
             self.call([&](auto& solver) { solver.set_fields(view_of(given)); });
           })
      .def("refresh",
           [](Self& self, const Values& given) { self.call([&](auto& solver) { solver.refresh(view_of(given)); }); })
      .def("solve", &Self::solve, arg(), arg().noconvert(), arg(), arg(), arg().none(), arg().none())
      .def("precondition", &Self::precondition, arg(), arg().noconvert(), arg())
      .def("set_up", &Self::set_up)
      .def("report", &Self::report)
      .def("close", &Self::close);
}

void translate_error(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError& cause) {
    PyErr_SetString(PyExc_ValueError, cause.what());
  } catch (const OutOfMemory& cause) {
    PyErr_SetString(PyExc_MemoryError, cause.what());
  }
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // it would print at exit about a solver that is still alive
  nb::register_exception_translator(translate_error);
  Interpreter::main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(&Interpreter::stop_other_threads));
  module.attr("version") = KRYLANE_VERSION;
  module.attr("gpu") = KRYLANE_BUILT_GPU;
  module.def("keep_gpu_memory", keep_gpu_memory);
  define_solver<double>(module, "RealSolver");
  define_solver<std::complex<double>>(module, "ComplexSolver");
}

}  // namespace krylane::python
