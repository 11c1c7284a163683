"""Tests that every rank runs, each with its own rows."""

import krylane
import numpy as np
import pytest
from matrices import field, grid, residual
from mpi4py import MPI
from scipy.sparse.linalg import LinearOperator

WORLD = MPI.COMM_WORLD
A, B = grid(20, 0.4), field(400)
OWN = slice(400 * WORLD.rank // WORLD.size, 400 * (WORLD.rank + 1) // WORLD.size)
IS_LAST = WORLD.rank == WORLD.size - 1


def joined(x):
    return np.concatenate(WORLD.allgather(x))


@pytest.mark.parametrize("own", [OWN, slice(0, 400 if IS_LAST else 0)], ids=["all", "last"])
@pytest.mark.parametrize("kind", ["auto", "amg"])
def test_each_rank_gives_its_rows_or_none(own, kind):
    with krylane.Solver(A[own].tocoo(), comm=WORLD, preconditioner=kind) as solver:
        assert residual(A, joined(solver.solve(B[own])), B) <= 1e-8
        solver.refresh(2 * A[own])
        assert residual(2 * A.T, joined(solver.solve(1j * B[own], adjoint=True)), 1j * B) <= 1e-8
        assert len(set(WORLD.allgather(solver.report["iterations"]))) == 1


def test_one_complex_rank_makes_the_system_complex():
    a = A[OWN] * (1j if IS_LAST else 1)
    x = krylane.solve(a, B[OWN], comm=WORLD)
    assert np.linalg.norm(a @ joined(x) - B[OWN]) <= 1e-8 * np.linalg.norm(B)


def test_one_ranks_mistake_is_raised_on_all():
    solver = krylane.Solver(A[OWN], comm=WORLD)
    for spoilt, error in [(B[OWN][1:], ValueError), (B[OWN] * np.nan, ValueError), ("b", TypeError)]:
        with pytest.raises(error):
            solver.solve(spoilt if IS_LAST else B[OWN])
    with pytest.raises(ValueError, match="the ranks have 400 rows together"):
        krylane.Solver(A[OWN][:, OWN], comm=WORLD)
    assert residual(A, joined(solver.solve(B[OWN])), B) <= 1e-8


def test_an_operator_may_send_messages_and_may_raise_on_one_rank():
    calls = []

    def product(x):
        y = A[OWN] @ joined(x)
        calls.append(1)
        if IS_LAST and len(calls) == 3:
            raise KeyError
        return y

    solver = krylane.Solver(LinearOperator((len(B[OWN]),) * 2, product, dtype=float), comm=WORLD)
    with pytest.raises(KeyError if IS_LAST else RuntimeError):
        solver.solve(B[OWN])
    assert residual(A, joined(solver.solve(B[OWN])), B) <= 1e-8
