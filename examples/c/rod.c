// The temperature of a heated rod whose ends are held at zero, and again for twice the conductivity.
#include <krylane.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 999 };

static void check(int code) {
  if (code == KRYLANE_OK) return;
  (void)fprintf(stderr, "%s\n", krylane_message());
  exit(code);
}

int main(void) {
  static int32_t starts[rows + 1], columns[3 * rows];
  static double values[3 * rows], b[rows], x[rows];
  int nnz = 0;
  for (int i = 0; i < rows; ++i) {
    for (int j = i - 1; j <= i + 1; ++j) {
      if (j < 0 || j == rows) continue;
      columns[nnz] = j;
      values[nnz++] = i == j ? 2 : -1;
    }
    starts[i + 1] = nnz;
    b[i] = 8.0 / ((rows + 1) * (rows + 1));
  }

  krylane_solver* solver = NULL;
  check(krylane_create(&solver));
  check(krylane_set(solver, "solver.rtol", "1e-9"));
  check(krylane_set_matrix(solver, krylane_int32s(starts, rows + 1), krylane_int32s(columns, nnz),
                           krylane_doubles(values, nnz), 0));
  check(krylane_solve(solver, krylane_doubles(b, rows), krylane_doubles(x, rows), 0));
  printf("peak %.4f\n", x[rows / 2]);

  for (int k = 0; k < nnz; ++k) values[k] *= 2;
  check(krylane_refresh(solver, krylane_doubles(values, nnz)));
  check(krylane_solve(solver, krylane_doubles(b, rows), krylane_doubles(x, rows), KRYLANE_FROM_X));
  printf("peak %.4f\n", x[rows / 2]);
  krylane_destroy(solver);
}
