"""SciPy's `cg`, `bicg`, `bicgstab`, `gmres`, `minres` and `spsolve`, with the same arguments and results.

The iterative ones stop by SciPy's rule, norm(b - A @ x) <= max(rtol * norm(b), atol), on a residual that is computed
from x. For a sparse A, `M=None` lets Krylane choose a preconditioner, and `M=False` means none.
"""

from ._iterative import bicg, bicgstab, cg, gmres, minres
from ._spsolve import spsolve

__all__ = ["bicg", "bicgstab", "cg", "gmres", "minres", "spsolve"]
