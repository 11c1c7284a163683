"""`krylane.linalg` beside SciPy's functions of the same names."""

import inspect
from pathlib import Path

import numpy as np
import pytest
import scipy
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from krylane import linalg
from matrices import field, grid, residual, run_python
from numpy.testing import assert_allclose, assert_array_equal

A, WINDY, X = grid(12), grid(12, 0.4), field(144)
METHODS = ["cg", "bicg", "bicgstab", "gmres", "minres"]
is_recent = pytest.mark.skipif("rtol" not in inspect.signature(sla.cg).parameters, reason="needs SciPy 1.12")


@is_recent
def test_scipys_own_tests_pass():
    if not Path(sla.__file__).with_name("_isolve").joinpath("tests").exists():
        pytest.skip("this SciPy comes without its tests")
    done = run_python(Path(__file__).with_name("scipy_suite.py"))
    assert " passed" in done.stdout


@pytest.mark.skipif(tuple(map(int, scipy.__version__.split(".")[:2])) < (1, 14), reason="needs SciPy 1.14")
@pytest.mark.parametrize("name", [*METHODS, "spsolve"])
def test_the_signatures_are_scipys(name):
    def outline(function):
        return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]

    assert outline(getattr(linalg, name)) == outline(getattr(sla, name))


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("as_given", [sp.coo_array, lambda a: a.toarray(), sla.aslinearoperator])
@pytest.mark.parametrize("m", [None, False, sp.diags(1 / A.diagonal())])
@pytest.mark.parametrize("factor", [1, 1j])
def test_info_is_zero_just_when_the_true_residual_is_met(name, as_given, m, factor):
    solve, b = getattr(linalg, name), factor * X
    x, info = solve(as_given(A), b[:, None], M=m, rtol=1e-10)
    assert (info, x.shape, x.dtype) == (0, b.shape, b.dtype)
    assert residual(A, x, b) <= 1e-10
    assert solve(as_given(A), b, M=m, rtol=1e-30, maxiter=3)[1] > 0
    assert solve(as_given(A), b, M=m, maxiter=0)[1] > 0
    assert_array_equal(solve(as_given(A), b, x, M=m)[0], x)


@pytest.mark.parametrize("name", ["cg", "bicg", "bicgstab"])
def test_without_a_preconditioner_the_iterates_are_scipys(name):
    ours, theirs = [], []
    getattr(linalg, name)(A, X, M=False, maxiter=5, callback=ours.append)
    getattr(sla, name)(A, X, maxiter=5, atol=0, callback=lambda x: theirs.append(x.copy()))
    assert_allclose(ours, theirs, rtol=1e-10)


@is_recent
@pytest.mark.parametrize("kind", ["x", "pr_norm", "legacy"])
@pytest.mark.parametrize("m", [None, sp.diags(X)])
def test_gmres_shows_what_scipys_does(kind, m):
    ours, theirs = [], []
    options = {"restart": 4, "maxiter": 6, "callback_type": kind}
    x, info = linalg.gmres(WINDY, X, M=False if m is None else m, callback=ours.append, **options)
    expected = sla.gmres(WINDY, X, M=m, callback=lambda shown: theirs.append(shown.copy()), **options)
    assert_allclose(ours, theirs, rtol=1e-8)
    assert_allclose(x, expected[0], rtol=1e-8)
    assert info == expected[1]


def test_krylanes_own_preconditioner_saves_iterations():
    a, own, plain = grid(120), [], []
    assert linalg.cg(a, field(120**2), callback=own.append)[1] == 0
    assert linalg.cg(a, field(120**2), M=False, callback=plain.append)[1] == 0
    assert 1.5 * len(own) < len(plain)
    assert residual(a, own[-1], field(120**2)) <= 1e-5


@pytest.mark.parametrize("a", [A + 1e-9 * sp.triu(A, 1), A - 0.5 * sp.identity(144), -sla.aslinearoperator(A)])
def test_cg_runs_as_scipys_does_where_a_is_not_quite_what_it_needs(a):
    x, info = linalg.cg(a, X)
    assert info == 0
    assert residual(a, x, X) <= 1e-5


@pytest.mark.parametrize("name", METHODS)
def test_a_system_in_single_precision_may_have_such_a_preconditioner(name):
    a = A.astype("f").tocsc()
    m = sla.LinearOperator(a.shape, sla.splu(a).solve, sla.splu(a).solve, dtype="f")
    x, info = getattr(linalg, name)(a, X.astype("f"), M=m, maxiter=1e3)
    assert (info, x.dtype) == (0, np.float32)
    assert residual(A, x, X) <= 1e-5


def test_minres_shifts_checks_and_shows(capsys):
    for a in (A, sla.aslinearoperator(A)):
        x, _ = linalg.minres(a, X, shift=1.3, check=True, show=True)
        assert residual(A - 1.3 * sp.identity(144), x, X) <= 1e-5
    assert capsys.readouterr().out.count("converged") == 2
    with pytest.raises(ValueError, match="non-symmetric"):
        linalg.minres(WINDY, X, check=True)
    with pytest.raises(ValueError, match="indefinite preconditioner"):
        linalg.minres(A, X, M=sp.diags(X - 2))


@pytest.mark.parametrize("a", [grid(200), grid(30, 0.4, 3), grid(40) * (1 + 1j), A - 2.5 * sp.identity(144)])
def test_spsolve_leaves_only_rounding(a):
    b = np.random.default_rng(0).random(a.shape[0])
    x = linalg.spsolve(a, b)
    assert np.linalg.norm(a @ x - b) <= 4e-16 * np.linalg.norm(abs(a) @ abs(x) + b)


def test_spsolve_gives_scipys_shapes_and_kinds():
    sparse_b = sp.identity(144, format="csc", dtype="f")[:, :70]
    for a, b in [(WINDY, X[:, None]), (WINDY, np.c_[X, X]), (WINDY.astype("f"), sparse_b), (WINDY, sparse_b[:, 0])]:
        x, expected = linalg.spsolve(a.tocsc(), b), sla.spsolve(a.tocsc(), b)
        assert (type(x), x.shape, x.dtype) == (type(expected), expected.shape, expected.dtype)
        assert abs(x - expected).max() <= 1e-5 * abs(expected).max()


def test_spsolve_warns_of_a_singular_matrix():
    with pytest.warns(sla.MatrixRankWarning, match="singular"):
        assert np.isnan(linalg.spsolve(sp.csr_matrix([[1.0, 1], [1, 1]]), [1, 2])).all()
