"""`solve`, `Solver` and `preconditioner` on SciPy's and NumPy's types."""

import pickle
import re
from pathlib import Path

import krylane
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from matrices import field, grid, residual
from numpy.testing import assert_allclose, assert_array_equal

A, WINDY, X = grid(12), grid(12, 0.4), field(144)
FORMATS = ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"]


@pytest.mark.parametrize("kind", [f"{name}_{kind}" for name in FORMATS for kind in ("matrix", "array")])
def test_every_format_is_solved_and_refreshed(kind):
    solver = krylane.Solver(getattr(sp, kind)(WINDY))
    assert residual(WINDY, solver.solve(X), X) <= 1e-8
    solver.refresh(getattr(sp, kind)(WINDY.T))
    assert residual(WINDY.T, solver.solve(X), X) <= 1e-8


@pytest.mark.parametrize("name", ["csr", "csc", "coo", "bsr"])
def test_new_values_lie_as_the_first_matrix_has_its_own(name):
    a = WINDY.tocoo()
    order = np.random.default_rng(0).permutation(2 * a.nnz) % a.nnz  # shuffled, and each entry twice
    a = sp.coo_matrix((a.data[order], (a.row[order], a.col[order]))).asformat(name)
    solver = krylane.Solver(a)
    a.data = a.data * np.random.default_rng(1).uniform(1, 1.1, a.data.shape)
    solver.refresh(a.data)
    assert residual(a, solver.solve(X), X) <= 1e-8


@pytest.mark.parametrize("name", ["csr", "csc", "coo"])
def test_values_are_refused_once_scipy_has_sorted_the_matrix(name):
    a = (WINDY.asformat(name) @ sp.identity(144, format=name)).asformat(name)  # a product is not sorted
    solver = krylane.Solver(a)
    a.sum_duplicates()
    with pytest.raises(ValueError, match="have been reordered"):
        solver.refresh(a.data)
    solver.refresh(a)
    assert residual(WINDY, solver.solve(X), X) <= 1e-8


def test_the_values_of_diagonals_are_not_taken_for_a_dense_matrix():
    a = sp.diags([-1.0, 4.0, -2.0], [-1, 0, 1], shape=(144, 144))
    solver = krylane.Solver(a)
    solver.refresh(2 * a.data)
    assert residual(2 * a, solver.solve(X), X) <= 1e-8


def test_a_refresh_takes_the_same_places_in_another_order_and_nothing_else():
    untidy = sp.csr_matrix(([1.0, 2, 2, 3, 1], [1, 0, 0, 1, 0], [0, 3, 5]))
    solver = krylane.Solver(untidy)
    solver.refresh(sp.csc_matrix([[2.0, 1], [5, 3]]))
    assert_allclose(solver.solve([4, 11]), [1, 2], rtol=1e-7)
    for other, error in [
        (sp.identity(2), "another pattern"),
        (np.ones((3, 3)), "another pattern"),
        (np.ones(4), "5 entries, but 4 values"),
        (np.full(5, np.nan), "must be finite"),
        (np.ones(5) * 1j, "complex, but A is real"),
    ]:
        with pytest.raises((ValueError, TypeError), match=error):
            solver.refresh(other)
    assert_allclose(solver.solve([4, 11]), [1, 2], rtol=1e-7)


@pytest.mark.parametrize(
    ("of_a", "of_b", "of_x"),
    ["ddd", "fff", "fdd", "ifd", "bld", "gdd", "ded", "fFF", "dDD", "DdD", "FfF", "GdD", "dGD"],
)
def test_dtypes(of_a, of_b, of_x):
    a, b = A.astype(of_a), (np.arange(144) % 7 + (1j if of_b in "FDG" else 0)).astype(of_b)
    x = krylane.solve(a, b)
    assert x.dtype == np.dtype(of_x)
    assert residual(A, x, b) <= (1e-5 if of_x in "fF" else 1e-8)


def test_arrays_as_callers_have_them_are_left_alone():
    a = WINDY.copy()
    a.indices, a.indptr = a.indices.astype(np.int64), a.indptr.astype(np.uint16)
    a.data = np.repeat(a.data, 2)[::2]
    unaligned = np.zeros(8 * 144 + 1, np.uint8)[1:].view(float)
    unaligned[:] = X
    guess = np.ones(144)
    for array in (a.data, a.indices, a.indptr, guess):
        array.flags.writeable = False
    expected = krylane.solve(WINDY, X, guess)
    for b in (X[::-1].copy()[::-1], X.astype(">f8"), unaligned, list(X), np.broadcast_to(X, 144)):
        assert_array_equal(krylane.solve(a, b, guess), expected)
    assert_array_equal(krylane.solve(WINDY.toarray(), X, guess), expected)


@pytest.mark.parametrize("factor", [1, 1 - 2j])
@pytest.mark.parametrize("columns", [1, 5])
def test_x_has_the_shape_of_b_and_starts_from_its_guess(columns, factor):
    b = factor * np.random.default_rng(0).random((144, columns))
    solver = krylane.Solver(WINDY, settings={"solver.error_tolerance": None})
    x = solver.solve(b)
    assert x.shape == b.shape
    assert residual(WINDY, x, b) <= 1e-8
    assert_array_equal(solver.solve(b, x0=x), x)
    assert solver.report["iterations"] == 0


def broken(name, part, value):
    a = A.asformat(name, copy=True)
    getattr(a, part)[5] = value
    return a


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: krylane.solve(A[:-1], X[:-1]), "must be square"),
        (lambda: krylane.solve(A, X[:-1]), r"b has the shape \(143,\)"),
        (lambda: krylane.solve(A, np.ones((144, 2, 2))), "b has the shape"),
        (lambda: krylane.solve(A, np.ones((144, 0))), "b has 0 values"),
        (lambda: krylane.solve(A, X, X[1:]), "x0 has the shape"),
        (lambda: krylane.solve(A, X, 1j * X), "x0 is complex"),
        (lambda: krylane.solve(A, X * np.inf), r"b\[0\] is inf"),
        (lambda: krylane.solve((A * 1e-30).astype("f"), (X * 1e30).astype("f")), "single precision cannot hold"),
        (lambda: krylane.solve((A * 1e30).astype("f"), (X * 1e-30).astype("f")), "single precision cannot hold"),
        (lambda: krylane.solve(A, 1j * X, callback=print), "needs a complex A"),
        (lambda: krylane.solve(A, A), "b must be a dense array"),
        (lambda: krylane.solve("A", X), "A must be a dense array of numbers, but is a str"),
        (lambda: krylane.solve(None, X), "NoneType"),
        (lambda: krylane.solve(X, X), "must be a matrix"),
        (lambda: krylane.solve(sp.csr_matrix((0, 0)), X[:0]), "no rows"),
        (lambda: krylane.solve(broken("csr", "indices", 10**6), X), r"A.columns\[5\] is 1000000"),
        (lambda: krylane.solve(broken("csr", "indptr", 1), X), "below the one before"),
        (lambda: krylane.solve(broken("csr", "data", np.nan), X), r"A.values\[5\] is nan"),
        (lambda: krylane.solve(broken("csc", "indices", -(10**9)), X), "ind"),
        (lambda: krylane.solve(broken("bsr", "indptr", 10**9), X), "ind"),
        (lambda: krylane.solve(broken("coo", "row", 10**9), X), "index"),
        (lambda: krylane.solve(WINDY, X, method="cg"), "needs a symmetric matrix"),
        (lambda: krylane.solve(A, X, method="sor"), "solver.method"),
        (lambda: krylane.solve(A, X, rtol=-1), "solver.rtol"),
        (lambda: krylane.solve(A, X, rtol=1e-3, settings={"solver": {"rtol": 1e-4}}), "given twice"),
        (lambda: krylane.solve(A, X, settings={"compute.thread": 1}), "nearest is 'compute.threads'"),
        (lambda: krylane.solve(A, X, settings="fast"), "must be a dict"),
        (lambda: krylane.solve(A, X, tol=1), "tol"),
        (lambda: krylane.solve(A, X, comm=1), "mpi4py"),
        (lambda: krylane.solve(A, X, coordinates=np.ones((3, 144))), "nodes by 2 or 3"),
        (lambda: krylane.solve(A, X, coordinates=np.ones((100, 2))), "100 nodes"),
        (lambda: krylane.solve(A, X, fields=X), "whole numbers"),
        (lambda: krylane.solve(A, X, nullspace="linear"), "'constant' or an array"),
        (lambda: krylane.solve(A, X, preconditioning_matrix=grid(3)), "preconditioning_matrix has the shape"),
        (lambda: krylane.solve(A, X, preconditioner=grid(3)), "the preconditioner has the shape"),
        (lambda: krylane.solve(A, X, preconditioner=lambda v: 1j * v), "complex, but A is real"),
        (lambda: krylane.solve(sla.aslinearoperator(A), X, preconditioner="amg"), "needs the entries"),
        (lambda: krylane.Solver(sla.aslinearoperator(A)).refresh(A), "not an operator"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_the_report_is_a_tree_with_lists():
    solver = krylane.Solver(A, preconditioner="amg", settings={"preconditioner": {"coarsest_rows": np.int64(10)}})
    assert solver.report == {}
    solver.solve(np.c_[X, 2 * X])
    report = solver.report
    assert (report["status"], report["warnings"], report["reuse"]) == ("converged", [], "nothing")
    assert report["settings"]["preconditioner"]["coarsest_rows"] == 10
    assert report["preconditioner"]["hierarchy"][0]["rows"] == 144
    assert [column["status"] for column in report["columns"]] == ["converged"] * 2
    assert len(report["history"]) == report["iterations"] + 1


def test_a_failure_has_its_x_and_report_in_another_process_too():
    with pytest.raises(krylane.ConvergenceError, match="iteration_limit: solver.max_iterations") as caught:
        krylane.solve(A, X, maxiter=2, preconditioner="none")
    error = pickle.loads(pickle.dumps(caught.value))
    assert residual(A, error.x, X) == pytest.approx(error.report["relative_residual"])


def test_a_doubtful_x_is_warned_of_at_the_callers_line_but_a_zero_b_is_not(recwarn):
    floating = A - sp.diags(A @ np.ones(144))
    assert not krylane.solve(A, 0 * X).any()
    assert not recwarn
    x = krylane.solve(floating, X, nullspace="constant")
    assert residual(floating, x, X - X.mean()) <= 1e-8
    (warning,) = recwarn
    assert (warning.category, warning.filename) == (krylane.AccuracyWarning, __file__)


def test_coordinates_fields_and_a_preconditioning_matrix_reach_the_solve():
    def report_with(a, **options):
        solver = krylane.Solver(a, **options)
        solver.solve(field(a.shape[0]))
        return solver.report

    pairs = sp.kron(grid(30), [[2, 1], [1, 2]], format="csr")
    points = np.indices((30, 30)).reshape(2, -1).T

    def coarse_rows(**options):
        return report_with(pairs, preconditioner="amg", **options)["preconditioner"]["hierarchy"][1]["rows"]

    assert 2 * coarse_rows(coordinates=points) == 3 * coarse_rows(block_size=2)
    assert 2 * coarse_rows(block_size=2, near_nullspace=np.ones(1800)) == coarse_rows(block_size=2)
    assert report_with(pairs, preconditioner="fieldsplit", fields=np.arange(1800) % 2)["status"] == "converged"
    of_diagonal = report_with(A, preconditioner="ilu", preconditioning_matrix=sp.identity(144))
    assert of_diagonal["preconditioner"]["entries"] == 144


@pytest.mark.parametrize("a", [WINDY * (1 + 2j), sla.aslinearoperator(WINDY * (1 + 2j))])
def test_the_adjoint_and_a_callers_own_preconditioner(a):
    exact = sla.splu(sp.csc_matrix(WINDY * (1 + 2j)))
    solver = krylane.Solver(a, preconditioner=sla.LinearOperator(a.shape, exact.solve, lambda v: exact.solve(v, "H")))
    assert residual(WINDY.T * (1 - 2j), solver.solve(X, adjoint=True), X) <= 1e-12
    assert solver.report["preconditioner"]["type"] == "shell"
    assert residual(WINDY.T * (1 - 2j), krylane.solve(a, X, adjoint=True), X) <= 1e-8


@pytest.mark.parametrize("kind", ["auto", "amg", "ilu", "ilut", "jacobi", "chebyshev"])
def test_a_preconditioner_is_an_operator_with_its_adjoint(kind):
    m = krylane.preconditioner(WINDY * (2 + 1j), kind)
    u, v = X + 1j * X**2, X**3
    assert np.vdot(v, m @ u) == pytest.approx(np.vdot(m.H @ v, u), rel=1e-12)
    assert_allclose(m @ np.c_[u, v], np.c_[m @ u, m @ v], rtol=1e-12)


def test_scipys_cg_takes_multigrid():
    a, steps = grid(150), []
    _, info = sla.cg(a, np.ones(150**2), M=krylane.preconditioner(a, "amg"), callback=steps.append, atol=0)
    assert (info, len(steps) < 20) == (0, True)
    with pytest.raises(ValueError, match="needs a symmetric matrix"):
        krylane.preconditioner(WINDY, "icc")


def test_a_closed_solver_refuses_work():
    with krylane.Solver(A) as solver:
        solver.solve(X)
    with pytest.raises(ValueError, match="has been closed"):
        solver.solve(X)


def test_the_package_has_the_librarys_version():
    project = (Path(__file__).parents[2] / "pyproject.toml").read_text()
    assert re.search(r'(?m)^version = "(.+)"', project)[1] == krylane.__version__
