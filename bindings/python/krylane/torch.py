"""A sparse solve for PyTorch that is differentiable in A's values and in b."""

from typing import Any

import torch

from . import _matrices
from ._report import warn
from ._solver import Solver

__all__ = ["solve"]

# Finite differences, such as gradcheck's, need more digits than the tolerance gives. A small system gets them cheaply.
MOST_ROWS_SOLVED_TO_ROUNDING = 1000


def solve(A: torch.Tensor, b: torch.Tensor, **options: Any) -> torch.Tensor:
    """Returns the x of Ax = b, on the device of both. b is n or n by k, and the options are those of `krylane.Solver`.

    A is sparse or dense, and a sparse one gets a gradient for each entry that it stores. The backward pass is one solve
    with the conjugate transpose of A, on the set-up of the forward pass. Second derivatives in A need a dense A.

    Either pass raises krylane.ConvergenceError unless it has converged. Up to 1,000 rows in double precision, both are
    refined to rounding, so that finite differences agree with them, unless you give a tolerance, a limit or settings.
    """
    if not isinstance(A, torch.Tensor) or not isinstance(b, torch.Tensor):
        raise TypeError(f"A and b must be tensors, but are a {type(A).__name__} and a {type(b).__name__}")
    if A.device != b.device:
        raise ValueError(f"A is on {A.device}, but b is on {b.device}")
    if A.ndim != 2:
        raise ValueError(f"A must be a matrix, but has the shape {tuple(A.shape)}")
    if options.get("comm") is not None:
        raise ValueError("krylane.torch.solve needs the whole matrix on one rank")
    if A.layout not in (torch.strided, torch.sparse_csr):
        A = _matrices.as_coo_tensor(A)
    will_go_back = torch.is_grad_enabled() and (A.requires_grad or b.requires_grad)
    solver = Solver(A.detach(), **{"prepare_adjoint": will_go_back} | options)
    system = _System(A, solver, has_tolerance=any(name in options for name in ("rtol", "atol", "maxiter", "settings")))
    x: torch.Tensor = _Solve.apply(A if system.is_dense else A.values(), b, system, False)
    return x


class _System:
    """A's pattern and its solver, which both passes share."""

    def __init__(self, A: torch.Tensor, solver: Solver, has_tolerance: bool) -> None:
        self._a = A.detach()
        self._solver = solver
        self.is_dense = A.layout == torch.strided
        is_refined = A.shape[0] <= MOST_ROWS_SOLVED_TO_ROUNDING and not has_tolerance
        self._dense = self._a.to_dense() if is_refined else None  # whose products repeat bit for bit on a GPU too

    def places(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The row and the column of each entry."""
        a = self._a
        if a.is_sparse:
            return a.indices()[0], a.indices()[1]
        return torch.repeat_interleave(a.crow_indices().diff().long()), a.col_indices().long()

    def solve(self, b: torch.Tensor, adjoint: bool) -> torch.Tensor:
        if self._dense is None or b.dtype not in (torch.float64, torch.complex128):
            x: torch.Tensor = self._solver.solve(b, adjoint=adjoint)
            return x
        a = self._dense.conj().T if adjoint else self._dense
        x, warnings = self._solver._solve_to_rounding(b, lambda y: a.to(y.dtype) @ y, adjoint)
        for text in warnings:
            warn(text)
        return x

    def outer(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """The entries of left right^H, where A has one."""
        left, right = (vectors.reshape(len(vectors), -1) for vectors in (left, right))
        if self.is_dense:
            return left @ right.conj().T
        rows, columns = self.places()
        return (left[rows] * right[columns].conj()).sum(dim=1)


def _as_gradient_of(dtype: torch.dtype, gradient: torch.Tensor) -> torch.Tensor:
    return (gradient if dtype.is_complex else gradient.real).to(dtype)


class _Solve(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """With x = A^-1 b and y = A^-H g, the gradient is y for b, and -y x^H for A."""

    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, b: torch.Tensor, system: _System, adjoint: bool) -> torch.Tensor:
        x = system.solve(b, adjoint).clone(
            memory_format=torch.contiguous_format
        )  # a view could not be changed in place
        ctx.save_for_backward(values, x)
        ctx.system, ctx.adjoint, ctx.b_type = system, adjoint, b.dtype
        return x

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, torch.Tensor | None, None, None]:
        values, x = ctx.saved_tensors
        if torch.is_grad_enabled() and ctx.needs_input_grad[0] and not ctx.system.is_dense:
            raise RuntimeError(
                "PyTorch drops second derivatives in a sparse tensor's values; make A dense, or detach it"
            )
        y = _Solve.apply(values, gradients[0], ctx.system, not ctx.adjoint)
        of_values = of_b = None
        if ctx.needs_input_grad[0]:
            outer = ctx.system.outer(x, y) if ctx.adjoint else ctx.system.outer(y, x)
            of_values = _as_gradient_of(values.dtype, -outer)
        if ctx.needs_input_grad[1]:
            of_b = _as_gradient_of(ctx.b_type, y)
        return of_values, of_b, None, None
