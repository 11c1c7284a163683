"""GMRES a cycle at a time, for what SciPy promises of its callbacks, and of a caller's M on the left."""

from collections.abc import Callable

import numpy as np

from .. import _matrices
from .._arrays import Array
from .._solver import Solver
from ._system import SCIPYS_TEST, System, norm, outcome


def gmres_by_cycles(
    system: System,
    restart: int,
    limit: int,
    counts_cycles: bool,
    on_cycle: Callable[[Array], object] | None,
    on_residual: Callable[[float], object] | None,
) -> tuple[Array, bool]:
    """Returns x, and whether it has converged. `limit` counts cycles or iterations."""
    if system.size_of_b == 0:
        return system.rounded(system.b.copy()), True
    a = _matrices.operator_of(system.A, "A")
    x = np.zeros_like(system.b) if system.x0 is None else system.x0.astype(system.scalar)
    r = system.b - a.matvec(x.copy()) if x.any() else system.b.copy()
    caution = 1.0
    while norm(r) > system.tolerance and limit > 0:
        z = system.M.matvec(r.copy()) if system.has_callers_m else r
        steps, scale = restart if counts_cycles else min(restart, limit), norm(z) / system.size_of_b
        if not 0 < scale < np.inf:
            break
        with Solver(
            system.M @ a if system.has_callers_m else a,
            method="gmres",
            rtol=caution * system.tolerance / norm(r),
            maxiter=steps,
            settings=SCIPYS_TEST | {"solver.restart": steps},
        ) as solver:
            tell = None if on_residual is None else lambda residual, scale=scale: on_residual(residual * scale)
            correction, failure = outcome(solver, z, None, None, tell)
            limit -= 1 if counts_cycles else max(solver.report["iterations"], 1)
        x += correction
        r = system.b - a.matvec(x.copy())
        if on_cycle is not None:
            on_cycle(system.rounded(x.copy()))
        if failure is None:  # a small preconditioned residual may hide a large one
            caution /= 4
    has_converged = norm(r) <= system.tolerance
    return system.rounded(x, has_converged), has_converged
