"""A system as SciPy's iterative solvers take it, and one solve of it by their stopping rule."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator

from .. import _arrays, _matrices
from .._arrays import NUMPY, Array, library_of
from .._matrices import Matrix
from .._report import ConvergenceError, Report, warn
from .._solver import OneSolve, Solver

SCIPYS_TEST = {"solver.norm": "plain", "solver.error_tolerance": "none"}


def norm(vector: Array) -> float:
    largest = float(abs(vector).max()) if len(vector) else 0.0
    return largest * math.sqrt(float((abs(vector / largest) ** 2).sum())) if 0 < largest < math.inf else largest


class System:
    """b and x0 are flat, and in double precision. M is an operator, None for Krylane's choice, or False."""

    def __init__(self, A: Matrix, b: Array, x0: Array, M: Any, rtol: float, atol: Any) -> None:
        if atol is None or isinstance(atol, str) or not atol >= 0:
            raise ValueError(f"atol must be a real number that is not negative, but is {atol!r}")
        self._library = library = library_of(b)
        self.is_sparse = _matrices.is_sparse(A)
        self.A = A if self.is_sparse or library_of(A) is not NUMPY else _matrices.operator_of(A, "A")
        shape = tuple(self.A.shape)
        if len(shape) != 2:
            raise ValueError(f"expected 2-D input, but A has the shape {shape}")
        if shape[0] != shape[1]:
            raise ValueError(f"expected a square matrix, but A has the shape {shape}")
        self.rows = int(shape[0])
        given = self._flat(b, "b")
        a_type = library_of(self.A).dtype(self.A)
        self._type = _arrays.answer_type(a_type, library.dtype(given))
        self.scalar = _arrays.working_type(self._type)
        if a_type.kind != "c" and self.scalar.kind == "c":
            self.A = self.A * (1 + 0j)
        self.b = library.cast(given, self.scalar)
        self.M = self._preconditioner(A, M)
        self.x0 = self._guess(x0)
        self.size_of_b = norm(self.b)
        if not math.isfinite(self.size_of_b):
            raise ValueError("b must be finite, but holds an infinity or a NaN")
        self._rtol, self._atol = max(float(rtol), 0.0), float(atol)
        self.tolerance = min(max(self._rtol * self.size_of_b, self._atol), sys.float_info.max)

    def _flat(self, given: Array, name: str) -> Array:
        vector = library_of(given).take(given, name)
        if tuple(vector.shape) not in ((self.rows,), (self.rows, 1)):
            raise ValueError(f"the shapes of A {tuple(self.A.shape)} and {name} {tuple(vector.shape)} are incompatible")
        return vector.reshape(self.rows)

    def _preconditioner(self, A: Matrix, M: Any) -> Any:
        if M is None and hasattr(A, "psolve"):
            M = LinearOperator(self.A.shape, A.psolve, getattr(A, "rpsolve", None), dtype=self.scalar)
        if M is None or M is False:
            return None if M is None and self.is_sparse else False
        if self._library is not NUMPY:
            raise TypeError(f"M must work on NumPy's arrays, but b is one of {self._library.name}; leave M out")
        apply, dtype = _matrices.function_of(M, self.rows, self.scalar, "M"), self._type  # which is all that M may take
        return LinearOperator(
            self.A.shape,
            lambda x: apply(x.astype(dtype), False),
            lambda x: apply(x.astype(dtype), True),
            dtype=self.scalar,
        )

    @property
    def has_callers_m(self) -> bool:
        return self.M is not None and self.M is not False

    def _guess(self, x0: Array) -> Array:
        if not isinstance(x0, str):
            guess = None if x0 is None else self._flat(x0, "x0")
            return guess if guess is not None and guess.any() else None  # which spares a product
        if x0 != "Mb":
            raise ValueError(f"x0 is {x0!r}, but must be an array or 'Mb'")
        return self.M.matvec(self.b.copy()) if self.has_callers_m else self.b

    def rounded(self, x: Array, has_converged: bool = False) -> Array:
        if has_converged:
            _arrays.require_range(x, self._type)
        return self._library.cast(x, self._type)

    def solve(
        self,
        method: str,
        iterations: int,
        callback: Callable[[Array], object] | None,
        on_residual: Callable[[float], object] | None = None,
        restart: int | None = None,
    ) -> tuple[Array, Report | None]:
        """Returns x, with the report if it has not converged."""
        if self.size_of_b == 0:
            return self.rounded(self._library.copy(self.b)), None
        is_relative = self._rtol <= 1
        options: dict[str, Any] = {
            "method": method,
            "rtol": self._rtol if is_relative else 0,
            "atol": min(self._atol, self.tolerance) if is_relative else self.tolerance,
            "maxiter": min(max(iterations, 0), 10**15),
            "settings": SCIPYS_TEST | ({} if restart is None else {"solver.restart": str(restart)}),
        }
        show = None if callback is None else lambda x: callback(self.rounded(x))

        def run(A: Matrix, M: Any) -> tuple[Array, Report | None]:
            with OneSolve(A, preconditioner="none" if M is False else M, **options) as solver:
                x, failure = outcome(solver, self.b, self.x0, show, on_residual)
            return self.rounded(x, has_converged=failure is None), failure

        # The library refuses a matrix that does not suit CG or MINRES. SciPy runs them all the same, and so can we.
        may_be_unsuited = method in ("cg", "minres") and scipy.sparse.issparse(self.A)
        try:
            x, failure = run(self.A, self.M)
            if not (may_be_unsuited and method == "cg" and failure and failure["status"] == "indefinite"):
                return x, failure
        except ValueError as refusal:
            if not (may_be_unsuited and "needs a symmetric matrix" in str(refusal)):
                raise
        return run(_matrices.operator_of(self.A, "A"), self.M if self.has_callers_m else False)


def outcome(
    solver: Solver,
    b: Array,
    x0: Array,
    callback: Callable[[Array], object] | None,
    on_residual: Callable[[float], object] | None,
) -> tuple[Array, Report | None]:
    seen = 0

    def tell(iterations: int, residual: float) -> None:  # a breakdown is reported with no new iteration
        nonlocal seen
        if on_residual is not None and iterations not in (seen, 0):
            on_residual(np.float64(residual))
        seen = iterations

    try:
        x, warnings = solver._solve(b, x0, False, callback, None if on_residual is None else tell)
    except ConvergenceError as error:
        return error.x, error.report
    for text in warnings:
        warn(text)
    return x, None
