"""The five Krylov methods, with SciPy's signatures."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import aslinearoperator

from .. import _matrices
from .._arrays import Array
from .._matrices import Matrix
from .._report import Report, warn
from ._cycles import gmres_by_cycles
from ._system import System

Callback = Callable[[Any], object] | None
BREAKDOWN = -10


def _count(given: int | None, default: int) -> int:
    return default if given is None else int(min(given, 10**15))


def _info(failure: Report | None, limit: int, tells_breakdown: bool) -> int:
    """Never 0 for a failure, even if no iteration was allowed."""
    if failure is None:
        return 0
    if tells_breakdown and failure["status"] == "breakdown":
        return BREAKDOWN
    return max(limit if failure["status"] == "iteration_limit" else int(failure["iterations"]), 1)


def _run(method: str, system: System, maxiter: int | None, callback: Callback) -> tuple[Array, int]:
    limit = _count(maxiter, 10 * system.rows)
    x, failure = system.solve(method, limit, callback)
    return x, _info(failure, limit, tells_breakdown=method != "cg")


def cg(
    A: Matrix,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """Conjugate gradients, for a Hermitian and definite A. Returns x and info, which is 0 or else the iterations."""
    return _run("cg", System(A, b, x0, M, rtol, atol), maxiter, callback)


def bicg(
    A: Matrix,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """BiCG, for which operators need `rmatvec`. Returns x and info: 0, the iterations, or below 0 for a breakdown."""
    return _run("bicg", System(A, b, x0, M, rtol, atol), maxiter, callback)


def bicgstab(
    A: Matrix,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Array, int]:
    """BiCGStab. Returns x and info: 0, the iterations, or below 0 for a breakdown."""
    return _run("bicgstab", System(A, b, x0, M, rtol, atol), maxiter, callback)


def gmres(
    A: Matrix,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: Literal["x", "pr_norm", "legacy"] | None = None,
) -> tuple[Array, int]:
    """Restarted GMRES. Returns x and info, which is 0 or else `maxiter`.

    `maxiter` counts cycles of `restart` iterations. The callback gets x after each cycle with the type "x", or the
    relative residual after each iteration with "pr_norm". So it does with "legacy", and `maxiter` then counts those.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type is {callback_type!r}, but must be 'x', 'pr_norm' or 'legacy'")
    if callback is not None and callback_type is None:
        warn("gmres was called without specifying `callback_type`, so it is 'legacy'", DeprecationWarning)
    system = System(A, b, x0, M, rtol, atol)
    length = min(_count(restart, 20), max(system.rows, 1))
    if length < 1:
        raise ValueError(f"restart is {restart}, but must be at least 1")
    limit = _count(maxiter, 10 * system.rows)
    counts_cycles = callback is None or callback_type in ("x", "pr_norm")
    on_cycle, on_residual = (callback, None) if callback_type == "x" else (None, callback)
    if system.has_callers_m or (on_cycle is not None and system.M is False and isinstance(system.b, np.ndarray)):
        x, has_converged = gmres_by_cycles(system, length, limit, counts_cycles, on_cycle, on_residual)
    else:
        x, failure = system.solve("gmres", limit * length if counts_cycles else limit, on_cycle, on_residual, length)
        has_converged = failure is None
    return x, 0 if has_converged else max(limit, 1)


def minres(
    A: Matrix,
    b: Array,
    x0: Array = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Array, int]:
    """MINRES for (A - shift I) x = b, with a symmetric A. Returns x and info: 0, the iterations, or below 0.

    `show` prints how it ended, and `check` raises ValueError unless A and M are symmetric.
    """
    system = System(A, b, x0, M, rtol, 0.0)
    if shift != 0:
        system.A = _shifted(system.A, shift)
    if check:
        _require_symmetric(system.A, "A")
    if check and system.has_callers_m:
        _require_symmetric(system.M, "M")
    limit = _count(maxiter, 5 * system.rows)
    x, failure = system.solve("minres", limit, callback)
    if failure is not None and failure["status"] == "indefinite" and system.has_callers_m:
        raise ValueError("M is an indefinite preconditioner, but minres needs a positive definite one")
    if show:
        ending = "converged" if failure is None else f"{failure['status']}: {failure['message']}"
        print(f"minres on {system.rows} rows, with shift {shift:g} and rtol {rtol:g}: {ending}")
    return x, _info(failure, limit, tells_breakdown=True)


def _shifted(A: Matrix, shift: float) -> Matrix:
    identity = scipy.sparse.identity(A.shape[0], format="csr")
    if scipy.sparse.issparse(A):
        return _matrices.checked_csr(A, "A") - shift * identity
    return _matrices.operator_of(A, "A") - shift * aslinearoperator(identity)


def _require_symmetric(given: Matrix, name: str) -> None:
    matrix = _matrices.operator_of(given, name)
    u, v = np.random.default_rng(0).standard_normal((2, matrix.shape[0])).astype(np.result_type(matrix.dtype, float))
    au, av = matrix.matvec(u.copy()), matrix.matvec(v.copy())
    if abs(np.vdot(au, v) - np.vdot(u, av)) > 1e-6 * np.linalg.norm(au) * np.linalg.norm(v) / np.sqrt(len(v)):
        raise ValueError(f"{name} is a non-symmetric matrix, but minres needs a symmetric one")
