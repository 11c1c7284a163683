// The functions of krylane.h. No exception leaves them.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <krylane.h>
#include <krylane/solver.hpp>

#include <algorithm>
#include <limits>

#include "bindings/report.hpp"
#include "comm/communicator.hpp"
#include "solver/settings.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): C names it
struct krylane_solver {
  krylane::Keys keys;
  krylane::Ranks ranks;
  std::variant<std::monostate, krylane::LinearSolver<double>, krylane::LinearSolver<std::complex<double>>> solver;
  std::optional<krylane::Result> result;
  krylane::Report report;  // made when it is first asked for
};

namespace krylane {
namespace {

thread_local std::string last_message;

template <class Work>
int code_of(const Work& work) noexcept {
  const auto failing = [](int code, const std::exception& error) {
    last_message = error.what();
    return code;
  };
  try {
    last_message.clear();
    work();
    return KRYLANE_OK;
  } catch (const InputError& error) {
    return failing(KRYLANE_INPUT_ERROR, error);
  } catch (const OutOfMemory& error) {
    return failing(KRYLANE_OUT_OF_MEMORY, error);
  } catch (const std::bad_alloc& error) {
    return failing(KRYLANE_OUT_OF_MEMORY, error);
  } catch (const std::exception& error) {
    return failing(KRYLANE_MACHINE_ERROR, error);
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is a null pointer", name));
  return pointer;
}

// If `check` throws on any rank, it does on all.
template <class Check>
auto agreed(const krylane_solver& handle, const Check& check) {
  decltype(check()) checked{};
  const Communicator* ranks = handle.ranks.communicator();
  (ranks != nullptr ? *ranks : Communicator()).together([&] { checked = check(); });
  return checked;
}

template <class T>
constexpr int type_of = std::is_same_v<T, std::int32_t>   ? KRYLANE_INT32
                        : std::is_same_v<T, std::int64_t> ? KRYLANE_INT64
                        : std::is_same_v<T, double>       ? KRYLANE_DOUBLE
                                                          : KRYLANE_COMPLEX;

const char* name_of_type(int type) {
  constexpr std::array names{"32-bit integers", "64-bit integers", "real numbers", "complex numbers"};
  return type >= KRYLANE_INT32 && type <= KRYLANE_COMPLEX ? names.at(type - KRYLANE_INT32) : "an unknown type";
}

template <class T>
Array<T> checked_view(krylane_array array, const char* name) {
  constexpr int type = type_of<std::remove_const_t<T>>;
  if (array.size == 0) return {};
  if (array.type != type)
    throw InputError(fmt::format("{} holds {}, but must hold {}", name, name_of_type(array.type), name_of_type(type)));
  constexpr int with_gaps = -1;  // from the Fortran module
  if (array.memory == with_gaps)
    throw InputError(fmt::format("{} is a section with gaps, but must be contiguous", name));
  if (array.memory != KRYLANE_HOST_MEMORY && array.memory != KRYLANE_DEVICE_MEMORY)
    throw InputError(fmt::format("the memory of {} is neither KRYLANE_HOST_MEMORY nor KRYLANE_DEVICE_MEMORY", name));
  return {static_cast<T*>(const_cast<void*>(array.data)), array.size,
          array.memory == KRYLANE_HOST_MEMORY ? Memory::host : Memory::device};
}

template <class T>
Array<T> view(const krylane_solver* handle, krylane_array array, const char* name) {
  return agreed(*handle, [&] { return checked_view<T>(array, name); });
}

template <class Scalar>
RowArrays<Scalar> rows_from(const krylane_solver* handle, krylane_array starts, krylane_array columns,
                            krylane_array values, int base) {
  const auto indices = [](krylane_array array, const char* name) {
    return array.type == KRYLANE_INT64 ? Indices(checked_view<const std::int64_t>(array, name))
                                       : Indices(checked_view<const std::int32_t>(array, name));
  };
  return agreed(*handle, [&] {
    return RowArrays<Scalar>{indices(starts, "starts"), indices(columns, "columns"),
                             checked_view<const Scalar>(values, "values"), base};
  });
}

// call(the LinearSolver)
template <class Call>
void visit_solver(krylane_solver* handle, const Call& call) {
  auto& solver = required(handle, "the solver")->solver;
  if (auto* real = std::get_if<1>(&solver)) return call(*real);
  if (auto* complex = std::get_if<2>(&solver)) return call(*complex);
  throw InputError("the solver has no matrix yet");
}

template <class Call>
int with_solver(krylane_solver* handle, const Call& call) {
  return code_of([&] { visit_solver(handle, call); });
}

const ReportValue& field_of(krylane_solver* handle, const char* field) {
  const std::optional<Result>& result = required(handle, "the solver")->result;
  if (!result) throw InputError("there is no report until a solve has ended");
  if (handle->report.empty())
    visit_solver(handle, [&](auto& solver) { handle->report = completed_report(solver.report(), *result); });
  const std::string pointer = std::string(*required(field, "the field") == '/' ? "" : "/") + field;
  const auto found = std::ranges::find(handle->report, pointer, &Report::value_type::first);
  if (found == handle->report.end()) throw InputError(fmt::format("the report has no field '{}'", field));
  return found->second;
}

}  // namespace
}  // namespace krylane

using namespace krylane;

extern "C" {

krylane_array krylane_int32s(const int32_t* data, size_t size) {
  return {data, size, KRYLANE_INT32, KRYLANE_HOST_MEMORY};
}
krylane_array krylane_int64s(const int64_t* data, size_t size) {
  return {data, size, KRYLANE_INT64, KRYLANE_HOST_MEMORY};
}
krylane_array krylane_doubles(const double* data, size_t size) {
  return {data, size, KRYLANE_DOUBLE, KRYLANE_HOST_MEMORY};
}
krylane_array krylane_complexes(const void* data, size_t size) {
  return {data, size, KRYLANE_COMPLEX, KRYLANE_HOST_MEMORY};
}
krylane_array krylane_on_device(krylane_array array) {
  return {array.data, array.size, array.type, KRYLANE_DEVICE_MEMORY};
}

const char* krylane_message() { return last_message.c_str(); }
const char* krylane_version() { return KRYLANE_VERSION; }

int krylane_create(krylane_solver** solver) {
  return code_of([&] {
    krylane_solver*& made = *required(solver, "the place for the solver");
    made = new krylane_solver();
  });
}

void krylane_destroy(krylane_solver* solver) { delete solver; }

int krylane_set(krylane_solver* solver, const char* key, const char* value) {
  return code_of([&] {
    Keys keys = required(solver, "the solver")->keys;
    keys[required(key, "the key")] = required(value, "the value");
    const auto configure = [&](auto& typed) {
      if (!typed.configure(keys))
        throw InputError(fmt::format("{} chooses the device, so set it before the matrix", key));
    };
    if (solver->solver.index() == 0) {
      settings_from(keys);
    } else {
      visit_solver(solver, configure);
    }
    solver->keys = std::move(keys);
  });
}

int krylane_set_communicator(krylane_solver* solver, int handle) {
  return code_of([&] {
    if (required(solver, "the solver")->solver.index() != 0) throw InputError("set the communicator before the matrix");
    solver->ranks = Ranks::from_handle(handle);
  });
}

int krylane_set_matrix(krylane_solver* solver, krylane_array starts, krylane_array columns, krylane_array values,
                       int base) {
  const auto make = [&]<class Scalar>(Scalar /*tag*/) {
    const RowArrays<Scalar> a = rows_from<Scalar>(solver, starts, columns, values, base);
    solver->solver = LinearSolver<Scalar>::from_rows(a, solver->keys, {}, solver->ranks);
  };
  return code_of([&] {
    const Communicator* ranks = required(solver, "the solver")->ranks.communicator();
    const bool is_complex_here = values.type == KRYLANE_COMPLEX;
    (ranks != nullptr ? ranks->any(is_complex_here) : is_complex_here) ? make(std::complex<double>()) : make(0.0);
    solver->result.reset();
  });
}

int krylane_refresh(krylane_solver* solver, krylane_array values) {
  return with_solver(solver, [&]<class Scalar>(LinearSolver<Scalar>& typed) {
    typed.refresh(view<const Scalar>(solver, values, "values"));
  });
}

int krylane_set_block_size(krylane_solver* solver, int size) {
  return with_solver(solver, [&](auto& typed) { typed.set_block_size(size); });
}

int krylane_set_coordinates(krylane_solver* solver, krylane_array coordinates, int dimensions) {
  return with_solver(solver, [&](auto& typed) {
    typed.set_coordinates(view<const double>(solver, coordinates, "coordinates"), dimensions);
  });
}

int krylane_set_null_space(krylane_solver* solver, krylane_array vectors) {
  return with_solver(solver, [&]<class Scalar>(LinearSolver<Scalar>& typed) {
    typed.set_null_space(view<const Scalar>(solver, vectors, "the null space"));
  });
}

int krylane_set_near_null_space(krylane_solver* solver, krylane_array vectors) {
  return with_solver(solver, [&]<class Scalar>(LinearSolver<Scalar>& typed) {
    typed.set_near_null_space(view<const Scalar>(solver, vectors, "the near-null space"));
  });
}

int krylane_set_fields(krylane_solver* solver, krylane_array fields) {
  return with_solver(solver,
                     [&](auto& typed) { typed.set_fields(view<const std::int32_t>(solver, fields, "fields")); });
}

int krylane_set_preconditioning_matrix(krylane_solver* solver, krylane_array starts, krylane_array columns,
                                       krylane_array values, int base) {
  return with_solver(solver, [&]<class Scalar>(LinearSolver<Scalar>& typed) {
    typed.set_preconditioning_rows(rows_from<Scalar>(solver, starts, columns, values, base));
  });
}

int krylane_solve(krylane_solver* solver, krylane_array b, krylane_array x, int flags) {
  bool has_converged = false;
  const int code = with_solver(solver, [&]<class Scalar>(LinearSolver<Scalar>& typed) {
    if ((flags & ~(KRYLANE_FROM_X | KRYLANE_ADJOINT)) != 0)
      throw InputError(fmt::format("{} is no sum of flags", flags));
    const auto from = view<const Scalar>(solver, b, "b");
    const auto to = view<Scalar>(solver, x, "x");
    const Start start = (flags & KRYLANE_FROM_X) != 0 ? Start::x : Start::zero;
    const Result& result = solver->result.emplace((flags & KRYLANE_ADJOINT) != 0 ? typed.solve_adjoint(from, to, start)
                                                                                 : typed.solve(from, to, start));
    solver->report.clear();
    has_converged = result.converged();
    last_message = has_converged ? fmt::format("{}", fmt::join(result.warnings, "\n")) : result.message;
  });
  return code == KRYLANE_OK && !has_converged ? KRYLANE_NOT_CONVERGED : code;
}

int krylane_report_number(krylane_solver* solver, const char* field, double* number) {
  const auto as_number = [&]<class Value>(const Value& value) -> double {
    if constexpr (std::is_arithmetic_v<Value>) {
      return static_cast<double>(value);
    } else if constexpr (std::is_same_v<Value, std::monostate>) {
      return std::numeric_limits<double>::quiet_NaN();
    } else {
      throw InputError(fmt::format("the field '{}' is a text", field));
    }
  };
  return code_of(
      [&] { *required(number, "the place for the number") = std::visit(as_number, field_of(solver, field)); });
}

int krylane_report_text(krylane_solver* solver, const char* field, const char** text) {
  return code_of([&] {
    const auto* found = std::get_if<std::string>(&field_of(solver, field));
    if (found == nullptr) throw InputError(fmt::format("the field '{}' is a number", field));
    *required(text, "the place for the text") = found->c_str();
  });
}

}  // extern "C"
