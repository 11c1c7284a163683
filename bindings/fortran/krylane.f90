! Krylane from Fortran: solves sparse A x = b on a GPU or the CPU, on one rank or several. Indices count from 1.
!
! Each call takes an optional `stat`, which gets one of the codes below. Without it, any code but krylane_ok stops the
! program with the message. With `memory=krylane_device`, the arrays of a call are addresses on the current GPU.
module krylane
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: krylane_message, krylane_version

  integer, parameter, public :: krylane_ok = 0, krylane_not_converged = 1, krylane_input_error = 2, &
                                krylane_machine_error = 3, krylane_out_of_memory = 4
  integer, parameter, public :: krylane_host = 0, krylane_device = 1
  integer(c_int), parameter :: int32s = 1, int64s = 2, doubles = 3, complexes = 4
  integer(c_int), parameter :: with_gaps = -1  ! as an array's memory, which the library then refuses

  ! A copy is the same solver, and only one of them may be destroyed.
  type, public :: krylane_solver
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: set, set_communicator, set_block_size, set_coordinates, set_fields, number, text, destroy
    generic :: set_matrix => matrix_real, matrix_complex, matrix_real_64, matrix_complex_64
    generic :: refresh => refresh_real, refresh_complex
    generic :: set_null_space => null_space_real, null_space_complex
    generic :: set_near_null_space => near_null_space_real, near_null_space_complex
    generic :: solve => solve_real, solve_complex
    procedure, private :: matrix_real, matrix_complex, matrix_real_64, matrix_complex_64, refresh_real, refresh_complex
    procedure, private :: null_space_real, null_space_complex, near_null_space_real, near_null_space_complex
    procedure, private :: solve_real, solve_complex
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: data
    integer(c_size_t) :: size
    integer(c_int) :: type, memory
  end type

  ! The copy of a section with gaps. For a `contiguous` dummy, gfortran would copy any array, even one on the device.
  type :: packed
    integer(c_int32_t), allocatable :: int32s(:)
    integer(c_int64_t), allocatable :: int64s(:)
    real(c_double), allocatable :: doubles(:)
    complex(c_double_complex), allocatable :: complexes(:)
  end type

  interface view
    module procedure view_int32, view_int64, view_real, view_complex
  end interface

  interface
    type(c_ptr) function c_message() bind(c, name="krylane_message")
      import
    end function
    type(c_ptr) function c_version() bind(c, name="krylane_version")
      import
    end function
    integer(c_size_t) function c_length(string) bind(c, name="strlen")
      import
      type(c_ptr), value :: string
    end function
    integer(c_int) function c_create(solver) bind(c, name="krylane_create")
      import
      type(c_ptr), intent(out) :: solver
    end function
    subroutine c_destroy(solver) bind(c, name="krylane_destroy")
      import
      type(c_ptr), value :: solver
    end subroutine
    integer(c_int) function c_set(solver, key, setting) bind(c, name="krylane_set")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: key(*), setting(*)
    end function
    integer(c_int) function c_set_communicator(solver, handle) bind(c, name="krylane_set_communicator")
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: handle
    end function
    integer(c_int) function c_set_matrix(solver, starts, columns, values, base) bind(c, name="krylane_set_matrix")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: starts, columns, values
      integer(c_int), value :: base
    end function
    integer(c_int) function c_refresh(solver, values) bind(c, name="krylane_refresh")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: values
    end function
    integer(c_int) function c_set_block_size(solver, unknowns) bind(c, name="krylane_set_block_size")
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: unknowns
    end function
    integer(c_int) function c_set_coordinates(solver, points, dimensions) bind(c, name="krylane_set_coordinates")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: points
      integer(c_int), value :: dimensions
    end function
    integer(c_int) function c_set_null_space(solver, vectors) bind(c, name="krylane_set_null_space")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: vectors
    end function
    integer(c_int) function c_set_near_null_space(solver, vectors) bind(c, name="krylane_set_near_null_space")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: vectors
    end function
    integer(c_int) function c_set_fields(solver, fields) bind(c, name="krylane_set_fields")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: fields
    end function
    integer(c_int) function c_solve(solver, b, x, flags) bind(c, name="krylane_solve")
      import
      type(c_ptr), value :: solver
      type(c_array), value :: b, x
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_number(solver, field, found) bind(c, name="krylane_report_number")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      real(c_double), intent(inout) :: found
    end function
    integer(c_int) function c_text(solver, field, found) bind(c, name="krylane_report_text")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: field(*)
      type(c_ptr), intent(inout) :: found
    end function
  end interface

contains

  ! Of this thread's last call: the cause of an error, or the warnings of a solve that converged.
  function krylane_message() result(message)
    character(:), allocatable :: message
    message = string_at(c_message())
  end function

  function krylane_version() result(version)
    character(:), allocatable :: version
    version = string_at(c_version())
  end function

  ! A deck's key, such as call solver%set("solver.rtol", "1e-10").
  subroutine set(self, key, setting, stat)
    class(krylane_solver), intent(inout) :: self
    character(*), intent(in) :: key, setting
    integer, intent(out), optional :: stat
    call finish(c_set(handle_of(self), c_string(key), c_string(setting)), stat)
  end subroutine

  ! Before the matrix. With mpi_f08, give comm%MPI_VAL.
  subroutine set_communicator(self, comm, stat)
    class(krylane_solver), intent(inout) :: self
    integer, intent(in) :: comm
    integer, intent(out), optional :: stat
    call finish(c_set_communicator(handle_of(self), int(comm, c_int)), stat)
  end subroutine

  ! This rank's rows in CSR, with the columns of the whole matrix.
  subroutine matrix_real(self, starts, columns, values, memory, stat)
    class(krylane_solver), intent(inout) :: self
    integer(c_int32_t), intent(in), target :: starts(:), columns(:)
    real(c_double), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copies(3)
    call finish(c_set_matrix(handle_of(self), view(starts, memory, copies(1)), view(columns, memory, copies(2)), &
                             view(values, memory, copies(3)), 1_c_int), stat)
  end subroutine

  subroutine matrix_complex(self, starts, columns, values, memory, stat)
    class(krylane_solver), intent(inout) :: self
    integer(c_int32_t), intent(in), target :: starts(:), columns(:)
    complex(c_double_complex), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copies(3)
    call finish(c_set_matrix(handle_of(self), view(starts, memory, copies(1)), view(columns, memory, copies(2)), &
                             view(values, memory, copies(3)), 1_c_int), stat)
  end subroutine

  subroutine matrix_real_64(self, starts, columns, values, memory, stat)
    class(krylane_solver), intent(inout) :: self
    integer(c_int64_t), intent(in), target :: starts(:), columns(:)
    real(c_double), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copies(3)
    call finish(c_set_matrix(handle_of(self), view(starts, memory, copies(1)), view(columns, memory, copies(2)), &
                             view(values, memory, copies(3)), 1_c_int), stat)
  end subroutine

  subroutine matrix_complex_64(self, starts, columns, values, memory, stat)
    class(krylane_solver), intent(inout) :: self
    integer(c_int64_t), intent(in), target :: starts(:), columns(:)
    complex(c_double_complex), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copies(3)
    call finish(c_set_matrix(handle_of(self), view(starts, memory, copies(1)), view(columns, memory, copies(2)), &
                             view(values, memory, copies(3)), 1_c_int), stat)
  end subroutine

  ! New values, in the order of the first ones.
  subroutine refresh_real(self, values, memory, stat)
    class(krylane_solver), intent(inout) :: self
    real(c_double), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_refresh(handle_of(self), view(values, memory, copy)), stat)
  end subroutine

  subroutine refresh_complex(self, values, memory, stat)
    class(krylane_solver), intent(inout) :: self
    complex(c_double_complex), intent(in), target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_refresh(handle_of(self), view(values, memory, copy)), stat)
  end subroutine

  subroutine set_block_size(self, unknowns, stat)
    class(krylane_solver), intent(inout) :: self
    integer, intent(in) :: unknowns
    integer, intent(out), optional :: stat
    call finish(c_set_block_size(handle_of(self), int(unknowns, c_int)), stat)
  end subroutine

  ! points(2 or 3, nodes)
  subroutine set_coordinates(self, points, memory, stat)
    class(krylane_solver), intent(inout) :: self
    real(c_double), intent(in), target :: points(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_set_coordinates(handle_of(self), view(points, memory, copy), size(points, 1, c_int)), stat)
  end subroutine

  ! Each row's field. These are labels, and the first is 0.
  subroutine set_fields(self, fields, memory, stat)
    class(krylane_solver), intent(inout) :: self
    integer(c_int32_t), intent(in), target :: fields(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_set_fields(handle_of(self), view(fields, memory, copy)), stat)
  end subroutine

  ! vectors(n) or vectors(n, k)
  subroutine null_space_real(self, vectors, memory, stat)
    class(krylane_solver), intent(inout) :: self
    real(c_double), intent(in), target :: vectors(..)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_set_null_space(handle_of(self), view(vectors, memory, copy)), stat)
  end subroutine

  subroutine null_space_complex(self, vectors, memory, stat)
    class(krylane_solver), intent(inout) :: self
    complex(c_double_complex), intent(in), target :: vectors(..)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_set_null_space(handle_of(self), view(vectors, memory, copy)), stat)
  end subroutine

  subroutine near_null_space_real(self, vectors, memory, stat)
    class(krylane_solver), intent(inout) :: self
    real(c_double), intent(in), target :: vectors(..)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_set_near_null_space(handle_of(self), view(vectors, memory, copy)), stat)
  end subroutine

  subroutine near_null_space_complex(self, vectors, memory, stat)
    class(krylane_solver), intent(inout) :: self
    complex(c_double_complex), intent(in), target :: vectors(..)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copy
    call finish(c_set_near_null_space(handle_of(self), view(vectors, memory, copy)), stat)
  end subroutine

  ! b(n) or b(n, k). `from_x` starts from the given x, and `adjoint` solves with the conjugate transpose.
  subroutine solve_real(self, b, x, from_x, adjoint, memory, stat)
    class(krylane_solver), intent(inout) :: self
    real(c_double), intent(in), target :: b(..)
    real(c_double), intent(inout), target :: x(..)
    logical, intent(in), optional :: from_x, adjoint
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copies(2)
    call finish(c_solve(handle_of(self), view(b, memory, copies(1)), view(x, memory, copies(2)), &
                        flag(from_x, 1_c_int) + flag(adjoint, 2_c_int)), stat)
    if (.not. allocated(copies(2)%doubles)) return
    select rank (x)
    rank (1)
      x = copies(2)%doubles
    rank (2)
      x = reshape(copies(2)%doubles, shape(x))
    end select
  end subroutine

  subroutine solve_complex(self, b, x, from_x, adjoint, memory, stat)
    class(krylane_solver), intent(inout) :: self
    complex(c_double_complex), intent(in), target :: b(..)
    complex(c_double_complex), intent(inout), target :: x(..)
    logical, intent(in), optional :: from_x, adjoint
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(packed), target :: copies(2)
    call finish(c_solve(handle_of(self), view(b, memory, copies(1)), view(x, memory, copies(2)), &
                        flag(from_x, 1_c_int) + flag(adjoint, 2_c_int)), stat)
    if (.not. allocated(copies(2)%complexes)) return
    select rank (x)
    rank (1)
      x = copies(2)%complexes
    rank (2)
      x = reshape(copies(2)%complexes, shape(x))
    end select
  end subroutine

  ! A field of the last solve's report, such as "iterations" or "seconds/setup".
  real(c_double) function number(self, field, stat)
    class(krylane_solver), intent(in) :: self
    character(*), intent(in) :: field
    integer, intent(out), optional :: stat
    number = 0
    call finish(c_number(self%handle, c_string(field), number), stat)
  end function

  ! Such as "status" or "settings/solver/method".
  function text(self, field, stat)
    class(krylane_solver), intent(in) :: self
    character(*), intent(in) :: field
    integer, intent(out), optional :: stat
    character(:), allocatable :: text
    type(c_ptr) :: found
    found = c_null_ptr
    call finish(c_text(self%handle, c_string(field), found), stat)
    text = string_at(found)
  end function

  ! The solver can then be used anew.
  subroutine destroy(self)
    class(krylane_solver), intent(inout) :: self
    call c_destroy(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! It is made at its first use. If that fails, the call that follows refuses the null handle.
  type(c_ptr) function handle_of(self)
    class(krylane_solver), intent(inout) :: self
    if (.not. c_associated(self%handle)) then
      if (c_create(self%handle) /= krylane_ok) self%handle = c_null_ptr
    end if
    handle_of = self%handle
  end function

  type(c_array) function view_int32(array, memory, copy) result(view)
    integer(c_int32_t), intent(in), target :: array(:)
    integer, intent(in), optional :: memory
    type(packed), intent(out), target :: copy
    view = described(array, int32s, memory)
    if (needs_copy(array, memory)) then
      copy%int32s = array
      view = described(copy%int32s, int32s)
    end if
  end function

  type(c_array) function view_int64(array, memory, copy) result(view)
    integer(c_int64_t), intent(in), target :: array(:)
    integer, intent(in), optional :: memory
    type(packed), intent(out), target :: copy
    view = described(array, int64s, memory)
    if (needs_copy(array, memory)) then
      copy%int64s = array
      view = described(copy%int64s, int64s)
    end if
  end function

  type(c_array) function view_real(array, memory, copy) result(view)
    real(c_double), intent(in), target :: array(..)
    integer, intent(in), optional :: memory
    type(packed), intent(out), target :: copy
    view = described(array, doubles, memory)
    if (needs_copy(array, memory)) then
      select rank (array)
      rank (1)
        copy%doubles = array
      rank (2)
        copy%doubles = [array]
      end select
      if (allocated(copy%doubles)) view = described(copy%doubles, doubles)
    end if
  end function

  type(c_array) function view_complex(array, memory, copy) result(view)
    complex(c_double_complex), intent(in), target :: array(..)
    integer, intent(in), optional :: memory
    type(packed), intent(out), target :: copy
    view = described(array, complexes, memory)
    if (needs_copy(array, memory)) then
      select rank (array)
      rank (1)
        copy%complexes = array
      rank (2)
        copy%complexes = [array]
      end select
      if (allocated(copy%complexes)) view = described(copy%complexes, complexes)
    end if
  end function

  logical function needs_copy(array, memory)
    type(*), intent(in) :: array(..)
    integer, intent(in), optional :: memory
    needs_copy = .not. is_contiguous(array)
    if (present(memory)) needs_copy = needs_copy .and. memory == krylane_host
  end function

  type(c_array) function described(array, type, memory)
    type(*), intent(in), target :: array(..)
    integer(c_int), intent(in) :: type
    integer, intent(in), optional :: memory
    described = c_array(c_null_ptr, size(array, kind=c_size_t), type, krylane_host)
    if (present(memory)) described%memory = int(memory, c_int)
    if (described%size == 0) return
    if (is_contiguous(array)) then
      described%data = c_loc(array)
    else
      described%memory = with_gaps
    end if
  end function

  integer(c_int) function flag(wanted, bit)
    logical, intent(in), optional :: wanted
    integer(c_int), intent(in) :: bit
    flag = 0
    if (present(wanted)) flag = merge(bit, 0_c_int, wanted)
  end function

  subroutine finish(code, stat)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: stat
    character(:), allocatable :: message
    if (present(stat)) then
      stat = code
    else if (code /= krylane_ok) then
      message = "krylane: "//krylane_message()
      error stop message
    end if
  end subroutine

  function c_string(string)
    character(*), intent(in) :: string
    character(len_trim(adjustl(string)) + 1, c_char) :: c_string
    c_string = trim(adjustl(string))//c_null_char
  end function

  function string_at(address) result(string)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: string
    character(kind=c_char), pointer :: letters(:)
    string = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [c_length(address)])
    string = transfer(letters, repeat(" ", size(letters)))
  end function

end module
