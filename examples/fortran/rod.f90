! The temperature of a heated rod whose ends are held at zero, and again for twice the conductivity.
program rod
  use, intrinsic :: iso_fortran_env, only: real64
  use krylane
  implicit none
  integer, parameter :: rows = 999
  integer :: starts(rows + 1), columns(3*rows), nnz, i, j
  real(real64) :: values(3*rows), b(rows), x(rows)
  type(krylane_solver) :: solver

  nnz = 0
  starts(1) = 1
  do i = 1, rows
    do j = max(i - 1, 1), min(i + 1, rows)
      nnz = nnz + 1
      columns(nnz) = j
      values(nnz) = merge(2, -1, i == j)
    end do
    starts(i + 1) = nnz + 1
  end do
  b = 8.0_real64/(rows + 1)**2

  call solver%set("solver.rtol", "1e-9")
  call solver%set_matrix(starts, columns(:nnz), values(:nnz))
  call solver%solve(b, x)
  print "(a, f7.4)", "peak", maxval(x)

  call solver%refresh(2*values(:nnz))
  call solver%solve(b, x, from_x=.true.)
  print "(a, f7.4)", "peak", maxval(x)
  call solver%destroy()
end program
