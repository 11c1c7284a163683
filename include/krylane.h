// Krylane from C: solves sparse A x = b on a GPU or the CPU, on one rank or several.
//
// A function that returns an int returns a krylane_code, and krylane_message() then says why. With several ranks, all
// make the same calls. One thread at a time may use a solver.
#ifndef KRYLANE_H
#define KRYLANE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C
typedef struct krylane_solver krylane_solver;

enum krylane_code {
  KRYLANE_OK = 0,
  KRYLANE_NOT_CONVERGED = 1,  // x holds the best that was found
  KRYLANE_INPUT_ERROR = 2,    // the solver is as it was
  KRYLANE_MACHINE_ERROR = 3,
  KRYLANE_OUT_OF_MEMORY = 4
};

enum krylane_type { KRYLANE_INT32 = 1, KRYLANE_INT64 = 2, KRYLANE_DOUBLE = 3, KRYLANE_COMPLEX = 4 };
enum krylane_memory { KRYLANE_HOST_MEMORY = 0, KRYLANE_DEVICE_MEMORY = 1 };
enum krylane_solve_flag { KRYLANE_FROM_X = 1, KRYLANE_ADJOINT = 2 };

// A view of the caller's memory. A call copies what it needs, keeps no pointer, and writes only to x.
typedef struct krylane_array {
  const void* data;
  size_t size;  // in elements
  int type;     // a krylane_type
  int memory;   // a krylane_memory
} krylane_array;
// NOLINTEND(modernize-use-using, readability-identifier-naming)

krylane_array krylane_int32s(const int32_t* data, size_t size);
krylane_array krylane_int64s(const int64_t* data, size_t size);
krylane_array krylane_doubles(const double* data, size_t size);
krylane_array krylane_complexes(const void* data, size_t size);  // pairs of doubles, as in `double _Complex`
krylane_array krylane_on_device(krylane_array array);            // the same, in the memory of the current GPU

// Of this thread's last call: the cause of an error, or the warnings of a solve that converged. Otherwise empty.
const char* krylane_message(void);  // NOLINT(modernize-redundant-void-arg)
const char* krylane_version(void);  // NOLINT(modernize-redundant-void-arg)

int krylane_create(krylane_solver** solver);
void krylane_destroy(krylane_solver* solver);

// A deck's key of the sections solver, preconditioner and compute, such as ("solver.rtol", "1e-10"). Those that choose
// the device or its threads must come before the matrix.
int krylane_set(krylane_solver* solver, const char* key, const char* value);

// Before the matrix. `handle` is MPI_Comm_c2f(communicator), and MPI must be running.
int krylane_set_communicator(krylane_solver* solver, int handle);

// This rank's rows in CSR, with the columns of the whole matrix. They follow those of the rank before it. Indices have
// 32 or 64 bits, and count from `base`, which is 0 or 1. The values make the system real or complex.
int krylane_set_matrix(krylane_solver* solver, krylane_array starts, krylane_array columns, krylane_array values,
                       int base);

// New values, in the order of the first ones.
int krylane_refresh(krylane_solver* solver, krylane_array values);

// After the matrix. Coordinates lie node after node, vectors one after another, and fields count from 0.
int krylane_set_block_size(krylane_solver* solver, int size);
int krylane_set_coordinates(krylane_solver* solver, krylane_array coordinates, int dimensions);
int krylane_set_null_space(krylane_solver* solver, krylane_array vectors);
int krylane_set_near_null_space(krylane_solver* solver, krylane_array vectors);
int krylane_set_fields(krylane_solver* solver, krylane_array fields);
int krylane_set_preconditioning_matrix(krylane_solver* solver, krylane_array starts, krylane_array columns,
                                       krylane_array values, int base);

// b and x may hold several vectors, one after another. `flags` is 0, or a sum of KRYLANE_FROM_X, which starts from the
// given x, and KRYLANE_ADJOINT, which solves with the conjugate transpose.
int krylane_solve(krylane_solver* solver, krylane_array b, krylane_array x, int flags);

// A field of the last solve's report, such as "iterations", "status" or "seconds/setup". A field that is null gives
// NaN. A text lasts until the solver's next solve or matrix.
int krylane_report_number(krylane_solver* solver, const char* field, double* number);
int krylane_report_text(krylane_solver* solver, const char* field, const char** text);

#ifdef __cplusplus
}
#endif

#endif
