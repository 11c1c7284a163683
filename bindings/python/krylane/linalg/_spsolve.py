"""`spsolve`, by whichever method is fastest, to the accuracy of a direct solver."""

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import MatrixRankWarning

from .. import _arrays, _matrices
from .._arrays import NUMPY, Array
from .._matrices import Matrix
from .._report import ConvergenceError, warn
from .._solver import Solver

ORDERINGS = ("NATURAL", "MMD_ATA", "MMD_AT_PLUS_A", "COLAMD")
COLUMNS_AT_ONCE = 64


def spsolve(A: Matrix, b: Array, permc_spec: str | None = None, use_umfpack: bool = True) -> Array:
    """Solves Ax = b until only rounding is left. x is flat if b is one vector, and sparse if b is a sparse matrix.

    If there is no solution it warns with MatrixRankWarning, and x is NaN. Krylane chooses its own method and ordering,
    so `permc_spec` and `use_umfpack` change nothing.
    """
    if permc_spec is not None and str(permc_spec).upper() not in ORDERINGS:
        raise ValueError(f"permc_spec is {permc_spec!r}, but must be one of {', '.join(ORDERINGS)}")
    a = _matrices.checked_csr(A, "A")
    b = b if scipy.sparse.issparse(b) else NUMPY.take(b, "b")
    if a.shape[0] != a.shape[1]:
        raise ValueError(f"matrix must be square, but has the shape {a.shape}")
    _arrays.require_rows(b, a.shape[0], "b")
    dtype = _arrays.answer_type(_as_float(a.dtype), _as_float(b.dtype))
    if b.ndim == 1 or b.shape[1] == 1:
        b = (b.toarray() if scipy.sparse.issparse(b) else b).ravel()
    if 0 in b.shape:
        return b.astype(dtype)

    with Solver(a) as solver:
        if not scipy.sparse.issparse(b):
            return _solve_dense(solver, a, b).astype(dtype, copy=False)
        by_columns = _matrices.checked_csr(b, "b").tocsc()
        parts = [
            scipy.sparse.csc_matrix(_solve_dense(solver, a, by_columns[:, first : first + COLUMNS_AT_ONCE].toarray()))
            for first in range(0, b.shape[1], COLUMNS_AT_ONCE)
        ]
    kind = type(A) if getattr(A, "format", "") in ("csc", "csr") else scipy.sparse.csc_array
    return kind(scipy.sparse.hstack(parts), dtype=dtype)


def _as_float(dtype: _arrays.DType) -> _arrays.DType:
    """Here, unlike in its iterative solvers, SciPy takes short integers for single precision."""
    return np.promote_types(dtype, np.float32)


def _solve_dense(solver: Solver, a: Matrix, b: Array) -> Array:
    b = b.astype(_arrays.working_type(b.dtype), copy=False)
    try:
        x, warnings = solver._solve_to_rounding(b, a.dot)
    except ConvergenceError as error:
        x = np.full_like(error.x, np.nan)
        warnings = [f"Matrix is exactly singular, or too nearly so to be solved: {error}"]
    for text in warnings:
        warn(text, MatrixRankWarning)
    return x
