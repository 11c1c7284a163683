"""The solver class, and the two functions that make one."""

import functools
import importlib
import math
import operator
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy.sparse.linalg

from . import _arrays, _core, _matrices
from ._arrays import CUPY, REAL, Array, Columns, library_of
from ._matrices import Csr, Matrix
from ._pattern import Pattern
from ._ranks import Ranks
from ._report import ConvergenceError, Report, doubts, nested, warn
from ._settings import keys_of


class Solver:
    """Solves Ax = b for one pattern of A, and keeps its set-up from one solve to the next.

    A is a sparse or dense matrix of SciPy, NumPy, CuPy or PyTorch, or a LinearOperator. A matrix is copied, and stays
    on its GPU if it has one. All that is left out is chosen from A. Threads that share a solver take turns.

    Args:
        method: "cg", "minres", "gmres", "fgmres", "bicg" or "bicgstab".
        preconditioner: A type such as "amg", "direct" or "none". Or your own approximate inverse of A, as a
            LinearOperator, a matrix or a function of a vector.
        rtol: The relative residual to reach. Without it, that is 1e-8 or as near as rounding allows.
        atol: An absolute residual that will do too.
        maxiter: The most iterations for each right-hand side.
        coordinates: Nodes by 2 or 3, from which multigrid makes a structure's rigid-body modes.
        block_size: The unknowns of one node, which are consecutive.
        nullspace: "constant", or n by k vectors that A maps to zero.
        near_nullspace: n by k vectors, in place of the rigid-body modes.
        fields: Each row's field, counted from 0, for the field split.
        preconditioning_matrix: A matrix to build the preconditioner from, in place of A.
        settings: Any of a deck's keys in solver, preconditioner and compute, such as {"compute.threads": 4}.
        comm: An mpi4py communicator. A is then this rank's rows, with all the columns, and b and x are its own rows.
        prepare_adjoint: Gives the first set-up its transposed factors, so that an adjoint solve need not make it anew.

    Raises:
        ValueError: For bad input, with the cause. An argument of the wrong kind gives TypeError.
        MemoryError: If the system does not fit. Another failure of the machine gives RuntimeError.
    """

    _keeps_setup = True

    def __init__(
        self,
        A: Matrix,
        *,
        method: str | None = None,
        preconditioner: Any = None,
        rtol: float | None = None,
        atol: float | None = None,
        maxiter: int | None = None,
        coordinates: Array = None,
        block_size: int | None = None,
        nullspace: Array = None,
        near_nullspace: Array = None,
        fields: Array = None,
        preconditioning_matrix: Matrix = None,
        settings: Mapping[str, object] | None = None,
        comm: Any = None,
        prepare_adjoint: bool = False,
    ) -> None:
        self._lock = threading.RLock()
        self._ranks = ranks = Ranks(comm)
        is_named = isinstance(preconditioner, str)
        arguments = {
            "solver.method": method,
            "solver.rtol": rtol,
            "solver.atol": atol,
            "solver.max_iterations": maxiter,
            "preconditioner.type": preconditioner if is_named else None,
        }
        keys = ranks.together(lambda: keys_of(settings, arguments))
        a = ranks.together(lambda: _read(A))
        self._rows = int(a.shape[0])
        self._a_type = self._agreed_type(a)
        self._scalar = _arrays.working_type(self._a_type)
        kind = _core.RealSolver if self._scalar == REAL else _core.ComplexSolver
        self._core = kind(keys, self._keeps_setup, bool(prepare_adjoint), ranks.handle)
        self._pattern = None
        self._functions: list[Callable[[Array, bool], Array]] = []
        if isinstance(a, Csr):
            with library_of(a.values).on_device_of(a.values):
                self._core.set_matrix(*a.arrays(self._scalar))
                self._pattern = Pattern(A, a) if self._keeps_setup else None
        else:
            self._core.set_operator(self._rows, self._function_of(a, "A"))
        if preconditioner is not None and not is_named:
            self._core.set_preconditioner(self._rows, self._function_of(preconditioner, "the preconditioner"))

        hints: list[tuple[Any, Callable[[Any], tuple[Any, ...]], Callable[..., None]]] = [
            (block_size, _block_size_of, self._core.set_block_size),
            (coordinates, _coordinates_of, self._core.set_coordinates),
            (nullspace, self._nullspace_of, self._core.set_nullspace),
            (near_nullspace, self._near_nullspace_of, self._core.set_near_nullspace),
            (fields, self._fields_of, self._core.set_fields),
            (preconditioning_matrix, self._preconditioning_arrays_of, self._core.set_preconditioning_matrix),
        ]
        for given, convert, give in hints:
            if any(ranks.gather(given is not None)):
                arrays = ranks.together(functools.partial(convert, given))
                with library_of(arrays[0]).on_device_of(arrays[0]):
                    give(*arrays)

    def _agreed_type(self, a: Matrix) -> _arrays.DType:
        parts = self._ranks.gather((tuple(a.shape), REAL if a.dtype is None else np.dtype(a.dtype)))
        self._size = sum(shape[0] for shape, _ in parts)
        for shape, _ in parts:
            if self._ranks.is_alone and shape[0] != shape[1]:
                raise ValueError(f"A must be square, but has the shape {shape}")
            if isinstance(a, Csr) and shape[1] != self._size:
                raise ValueError(f"A has {shape[1]} columns, but the ranks have {self._size} rows together")
        return np.result_type(*(dtype for _, dtype in parts))

    def _function_of(self, given: Matrix, name: str) -> Callable[[Array, bool], Array]:
        function = self._ranks.together(lambda: _matrices.function_of(given, self._rows, self._scalar, name))
        self._functions.append(function)  # the library only borrows it
        return function

    def _nullspace_of(self, given: Array) -> tuple[Array]:
        if isinstance(given, str) and given != "constant":
            raise ValueError(f"nullspace is {given!r}, but must be 'constant' or an array")
        vectors = np.ones(self._rows) if isinstance(given, str) else given
        return (_arrays.vectors_of(vectors, self._rows, self._scalar, "nullspace"),)

    def _near_nullspace_of(self, given: Array) -> tuple[Array]:
        return (_arrays.vectors_of(given, self._rows, self._scalar, "near_nullspace"),)

    def _fields_of(self, given: Array) -> tuple[Array]:
        library = library_of(given)
        fields = library.take(given, "fields")
        numbers = library.contiguous(fields.real, np.dtype(np.int32))
        if tuple(fields.shape) != (self._rows,) or not (numbers == fields).all():
            raise ValueError(f"fields must be {self._rows} small whole numbers, one for each row")
        return (numbers,)

    def _preconditioning_arrays_of(self, given: Matrix) -> tuple[Array, Array, Array]:
        p = _matrices.csr_of(given, "preconditioning_matrix")
        if p.shape != (self._rows, self._size):
            raise ValueError(f"preconditioning_matrix has the shape {p.shape}, but A has {(self._rows, self._size)}")
        return p.arrays(self._scalar)

    def solve(
        self, b: Array, x0: Array = None, adjoint: bool = False, *, callback: Callable[[Array], object] | None = None
    ) -> Array:
        """Returns x, as an array of the same kind and shape as b, which is n or n by k.

        x0 is a first guess. With `adjoint` it solves with the conjugate transpose of A, on the same set-up.
        `callback(x)` is called after each iteration, or each cycle of GMRES, and slows the solve. Its exceptions
        reach you unchanged.

        Raises ConvergenceError unless x has converged, and warns with AccuracyWarning if it may still mislead.
        """
        x, warnings = self._solve(b, x0, adjoint, callback)
        for text in warnings:
            warn(text)
        return x

    def _solve(
        self,
        b: Array,
        x0: Array = None,
        adjoint: bool = False,
        callback: Callable[[Array], object] | None = None,
        on_residual: Callable[[int, float], object] | None = None,
    ) -> tuple[Array, list[str]]:
        if callback is not None and not self._ranks.is_alone:
            raise ValueError("a callback needs a solver on one rank")
        with self._lock, library_of(b).on_device_of(b):
            columns = self._ranks.together(lambda: Columns(b, x0, self._rows, self._a_type, self._scalar))
            if callback is not None and math.prod(columns.b.shape) != self._rows:
                raise ValueError("a callback needs a single right-hand side, and a complex one needs a complex A")
            on_iterate = None if callback is None else lambda: callback(columns.iterate())
            has_converged, warnings = self._core.solve(
                columns.b, columns.x, x0 is not None, bool(adjoint), on_iterate, on_residual
            )
            if not has_converged:
                raise ConvergenceError(columns.answer(), self.report)
            _arrays.require_range(columns.x, columns.answer_type)
            return columns.answer(), doubts(warnings)

    def _solve_to_rounding(
        self, b: Array, multiply: Callable[[Array], Array], adjoint: bool = False
    ) -> tuple[Array, list[str]]:
        """With a step of iterative refinement, since two solves to 1e-8 leave only rounding."""
        x, warnings = self._solve(b, adjoint=adjoint)
        report = self.report
        if warnings or report["status"] != "converged" or report["relative_residual"] <= np.finfo(REAL).eps:
            return x, warnings
        try:
            correction, warnings = self._solve(b - multiply(x), adjoint=adjoint)
        except ConvergenceError:  # x has converged, and stays as it is
            return x, []
        return x if warnings else x + correction, []

    @property
    def report(self) -> Report:
        """The last solve's status, iterations, residuals, settings and times. It is empty before the first."""
        with self._lock:
            found = self._core.report()
        return {} if found is None else nested(*found)

    def refresh(self, A: Matrix) -> None:
        """Takes new values on the same pattern: a matrix, or an array like the `data` of the first one.

        If SciPy has since sorted the first matrix in place, bare values are refused, so give the matrix.
        """

        def values_of() -> Array:
            if self._pattern is None:
                raise TypeError("refresh needs a solver that was given a matrix, and not an operator")
            values = self._pattern.values_of(A)
            return _arrays.vectors_of(values, len(values), self._scalar, "the new matrix")

        values = self._ranks.together(values_of)
        with self._lock, library_of(values).on_device_of(values):
            self._core.refresh(values)

    def set_up(self) -> dict[str, str]:
        """Builds the preconditioner now, and returns what each key came to."""
        with self._lock:
            return self._core.set_up()

    def precondition(self, b: Array, adjoint: bool = False) -> Array:
        """Applies the preconditioner once, or its conjugate transpose. This is linear in b, and tests nothing."""
        with self._lock, library_of(b).on_device_of(b):
            columns = self._ranks.together(lambda: Columns(b, None, self._rows, self._a_type, self._scalar))
            self._core.precondition(columns.b, columns.x, bool(adjoint))
            return columns.answer()

    def close(self) -> None:
        """Frees the memory now. With several ranks, all must do so together. A `with` block does it at its end."""
        with self._lock:
            self._core.close()
            self._functions.clear()

    def __enter__(self) -> "Solver":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class OneSolve(Solver):
    """Keeps nothing for a later solve, which saves time and memory."""

    _keeps_setup = False


def _read(A: Matrix) -> Matrix:
    if not _matrices.is_operator(A):
        return _matrices.csr_of(A)
    return A if hasattr(A, "dtype") else _matrices.operator_of(A, "A")


def _block_size_of(given: Any) -> tuple[int]:
    return (max(-1, min(operator.index(given), 2**31 - 1)),)


def _coordinates_of(given: Array) -> tuple[Array, int]:
    library = library_of(given)
    points = library.take(given, "coordinates")
    if points.ndim != 2 or points.shape[1] not in (2, 3) or library.dtype(points).kind == "c":
        raise ValueError(f"coordinates must be real, and nodes by 2 or 3, but have the shape {tuple(points.shape)}")
    return library.contiguous(points, REAL), int(points.shape[1])


def solve(
    A: Matrix,
    b: Array,
    x0: Array = None,
    *,
    adjoint: bool = False,
    callback: Callable[[Array], object] | None = None,
    **options: Any,
) -> Array:
    """Returns the x of Ax = b, as an array of the same kind and shape as b. The options are those of `Solver`.

    Raises ConvergenceError, which has the best x and the report, unless x has converged.
    """
    with OneSolve(A, prepare_adjoint=options.pop("prepare_adjoint", adjoint), **options) as solver:
        return solver.solve(b, x0, adjoint, callback=callback)


def preconditioner(A: Matrix, type: str = "auto", **options: Any) -> scipy.sparse.linalg.LinearOperator:
    """Returns an approximate inverse of A as a LinearOperator, with `matvec` and `rmatvec`: SciPy's, or CuPy's.

    `type` is such as "amg", "ilu" or "icc", and the options are those of `Solver`. It is symmetric for a symmetric and
    definite A; for an indefinite one, give method="minres". Raises ValueError if it cannot be built.
    """
    solver = Solver(A, preconditioner=type, **{"prepare_adjoint": True} | options)
    solver.set_up()
    is_of_cupy = library_of(A) is CUPY or _matrices.is_cupy_sparse(A)
    module = importlib.import_module("cupyx.scipy.sparse.linalg") if is_of_cupy else scipy.sparse.linalg
    return module.LinearOperator(
        (solver._rows, solver._rows),
        matvec=solver.precondition,
        rmatvec=lambda b: solver.precondition(b, adjoint=True),
        matmat=solver.precondition,
        dtype=solver._scalar,
    )
