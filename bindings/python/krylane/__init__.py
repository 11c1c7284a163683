"""Solves sparse Ax = b on a GPU or the CPU, and chooses the method and the preconditioner itself.

    x = krylane.solve(A, b)

`Solver` keeps its set-up for more right-hand sides and new values. `preconditioner` serves another library's method.
`krylane.linalg` has SciPy's functions, `krylane.torch` a differentiable solve, and `krylane.petsc` a PC for petsc4py.
"""

from . import _core, linalg
from ._report import AccuracyWarning, ConvergenceError
from ._solver import Solver, preconditioner, solve

__version__: str = _core.version
built_gpu: str = _core.gpu
"""The GPU back end that this build holds: "cuda", "hip" or "none"."""


def keep_gpu_memory(share: float = 0.05) -> None:
    """Frees the GPU memory that solvers have left for later ones, and sets the share of a card that they may leave."""
    _core.keep_gpu_memory(share)


keep_gpu_memory()

__all__ = [
    "AccuracyWarning",
    "ConvergenceError",
    "Solver",
    "built_gpu",
    "keep_gpu_memory",
    "linalg",
    "preconditioner",
    "solve",
]
