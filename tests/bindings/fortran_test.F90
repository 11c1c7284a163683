! Tests of the Fortran module. An argument chooses those on ranks or on the device, or a failure with no `stat`.
program fortran_test
  use, intrinsic :: iso_c_binding
  use krylane
#ifdef WITH_MPI
  use mpi
#endif
  implicit none
  integer, parameter :: dp = c_double, n = 60
  character(16) :: choice
  type(krylane_solver) :: solver
  integer(c_int32_t), allocatable, target :: starts(:), columns(:)
  real(dp), allocatable, target :: values(:)
  real(dp), target :: wanted(n), a(n, n)
  integer :: i

  a = 0
  do i = 1, n
    wanted(i) = 2 + cos(real(i, dp))
    a(i, i) = 4
    a(i, modulo(i, n) + 1) = -2
    a(i, modulo(i + 30, n) + 1) = -1
  end do

  call get_command_argument(1, choice)
  select case (choice)
  case ("unchecked")
    call solver%refresh(wanted)
#ifdef WITH_MPI
  case ("ranks")
    call test_ranks()
#endif
#ifdef WITH_CUDA
  case ("device")
    call test_device()
#endif
  case default
    call test_real()
    call test_complex()
    call test_errors()
  end select
  call solver%destroy()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, "failed: "//what//": "//krylane_message()
    error stop
  end subroutine

  subroutine expect_refusal(stat, words)
    integer, intent(in) :: stat
    character(*), intent(in) :: words
    call expect(stat == krylane_input_error, words)
    call expect(index(krylane_message(), words) > 0, words)
  end subroutine

  logical function is_near(x, expected)
    real(dp), intent(in) :: x(:), expected(:)
    is_near = all(abs(x - expected) <= 1e-6_dp*abs(expected))
  end function

  subroutine take_rows(first, last)
    integer, intent(in) :: first, last
    integer :: row, j
    starts = [(1 + count(abs(a(first:row, :)) > 0), row=first - 1, last)]
    columns = [(pack([(j, j=1, n)], abs(a(row, :)) > 0), row=first, last)]
    values = [(pack(a(row, :), abs(a(row, :)) > 0), row=first, last)]
  end subroutine

  subroutine test_real()
    real(dp) :: x(n), several(n, 2), strided(2, n), padded(n + 1, 2), points(2, n/2)
    call take_rows(1, n)
    call solver%set("solver.method   ", "  bicgstab")
    call solver%set_matrix(starts, columns, values)
    call solver%solve(matmul(a, wanted), x)
    call expect(is_near(x, wanted), "one vector")
    call expect(solver%text("settings/solver/method") == "bicgstab", "a key")
    call expect(solver%number("iterations") > 0, "the iterations")

    call solver%solve(matmul(a, wanted), x, from_x=.true.)
    call expect(solver%number("iterations") < 1, "a guess")
    call solver%solve(matmul(wanted, a), x, adjoint=.true.)
    call expect(is_near(x, wanted), "the adjoint")

    call solver%refresh(2*values)
    call solver%solve(matmul(a, reshape([wanted, 4*wanted], [n, 2])), several)
    call expect(is_near(several(:, 1), wanted/2) .and. is_near(several(:, 2), 2*wanted), "two vectors, refreshed")
    strided(1, :) = matmul(a, wanted)
    call solver%solve(strided(1, :), strided(2, :))
    call expect(is_near(strided(2, :), wanted/2), "sections")
    padded = -1
    padded(:n, :) = spread(matmul(a, wanted), 2, 2)
    call solver%solve(padded(:n, :), several)
    call solver%solve(spread(matmul(a, wanted), 2, 2), padded(:n, :))
    call expect(is_near(several(:, 2), wanted/2) .and. is_near(padded(:n, 2), wanted/2), "sections of two vectors")
    call expect(all(padded(n + 1, :) < 0), "the gaps of a section")

    points = reshape(wanted, shape(points))
    call solver%set_block_size(2)
    call solver%set_coordinates(points)
    call solver%set_near_null_space(wanted)
    call solver%set_fields([(modulo(i, 2), i=1, n)])
    call solver%set("preconditioner.type", "fieldsplit")
    call solver%solve(matmul(a, wanted), x)
    call expect(is_near(x, wanted/2), "given fields")
    call solver%destroy()
  end subroutine

  subroutine test_complex()
    complex(dp), parameter :: phase = (0.6_dp, 0.8_dp)
    complex(dp) :: x(n)
    integer(c_int64_t) :: doubled(2, size(columns))
    doubled = spread(columns, 1, 2)
    call solver%set_matrix(int(starts, c_int64_t), doubled(1, :), phase*values)
    call solver%solve(cmplx(matmul(a, wanted), kind=dp), x(n:1:-1))
    call expect(is_near(real(phase*x(n:1:-1)), wanted), "a complex matrix with 64-bit indices")
    call solver%destroy()
  end subroutine

  subroutine test_errors()
    real(dp) :: x(n)
    integer :: stat
    call solver%set_matrix(starts, columns - 1, values, stat=stat)
    call expect_refusal(stat, "between 1 and 60")
    call solver%set_matrix(starts, columns, values, stat=stat)
    call expect(stat == krylane_ok, "a good matrix after a bad one")
    call solver%set_null_space(wanted)
    call solver%solve(wanted, x, stat=stat)
    call expect(stat == krylane_input_error, "a vector that is not null")
    call solver%set_null_space(wanted(:0))
    call solver%solve(wanted, x(2:), stat=stat)
    call expect_refusal(stat, "x has 59")
    call solver%solve(wanted(n:1:-1), x, memory=krylane_device, stat=stat)
    call expect_refusal(stat, "contiguous")
    call solver%set("solver.max_iterations", "0")
    call solver%solve(wanted, x, stat=stat)
    call expect(stat == krylane_not_converged, "a limit")
    call expect(solver%text("status") == "iteration_limit", "its status")
    call expect(verify(krylane_version(), "0123456789.") == 0, "the version")
  end subroutine

#ifdef WITH_MPI
  subroutine test_ranks()
    real(dp), allocatable :: x(:)
    integer :: rank, ranks, first, last, stat
    call solver%set_communicator(MPI_COMM_WORLD, stat)
    call expect_refusal(stat, "is not running")
    call MPI_Init(stat)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, stat)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, stat)
    first = 1 + n*rank/ranks
    last = n*(rank + 1)/ranks
    call take_rows(first, last)
    allocate (x(first:last))
    call solver%set_communicator(MPI_COMM_WORLD)
    call solver%set_matrix(starts, columns, values)
    call solver%solve(matmul(a(first:last, :), wanted), x)
    call expect(is_near(x, wanted(first:last)), "a rank's rows")
    call expect(nint(solver%number("ranks")) == ranks, "the ranks")
    call solver%destroy()
    call MPI_Finalize(stat)
  end subroutine
#endif

#ifdef WITH_CUDA
  ! Copies to new memory on the device, or back from `place`.
  subroutine move(host, bytes, place)
    type(c_ptr), intent(in) :: host
    integer, intent(in) :: bytes
    type(c_ptr), intent(inout) :: place
    interface
      integer(c_int) function allocate_there(memory, size) bind(c, name="cudaMalloc")
        import
        type(c_ptr), intent(out) :: memory
        integer(c_size_t), value :: size
      end function
      integer(c_int) function copy(to, from, size, direction) bind(c, name="cudaMemcpy")
        import
        type(c_ptr), value :: to, from
        integer(c_size_t), value :: size
        integer(c_int), value :: direction
      end function
    end interface
    if (c_associated(place)) then
      call expect(copy(host, place, int(bytes, c_size_t), 2) == 0, "a copy to the host")
    else
      if (allocate_there(place, int(bytes, c_size_t)) /= 0) stop "no usable GPU"
      call expect(copy(place, host, int(bytes, c_size_t), 1) == 0, "a copy to the device")
    end if
  end subroutine

  subroutine test_device()
    real(dp), target :: b(n), x(n)
    type(c_ptr) :: places(5)
    integer(c_int32_t), pointer :: starts_there(:), columns_there(:)
    real(dp), pointer :: values_there(:), b_there(:), x_there(:)
    call take_rows(1, n)
    b = matmul(a, wanted)
    x = 0
    places = c_null_ptr
    call move(c_loc(starts), 4*size(starts), places(1))
    call move(c_loc(columns), 4*size(columns), places(2))
    call move(c_loc(values), 8*size(values), places(3))
    call move(c_loc(b), 8*n, places(4))
    call move(c_loc(x), 8*n, places(5))
    call c_f_pointer(places(1), starts_there, shape(starts))
    call c_f_pointer(places(2), columns_there, shape(columns))
    call c_f_pointer(places(3), values_there, shape(values))
    call c_f_pointer(places(4), b_there, [n])
    call c_f_pointer(places(5), x_there, [n])
    call solver%set_matrix(starts_there, columns_there, values_there, memory=krylane_device)
    call solver%solve(b_there, x_there, memory=krylane_device)
    call move(c_loc(x), 8*n, places(5))
    call expect(is_near(x, wanted), "arrays on the device")
  end subroutine
#endif

end program
