"""Sums of matrices: problem.terms and problem.parameter."""

import numpy as np
import pytest
import scipy.sparse
from problems import read_problem, read_x, residual, tridiagonal, write_problem
from support import settings, write_deck

K = tridiagonal(30, diagonal=9.0)
M = scipy.sparse.diags([0.25, 1.0, 0.25], [-3, 0, 3], shape=(30, 30))
C = scipy.sparse.coo_matrix(([0.5, 1 - 2j], ([0, 29], [29, 4])), shape=(30, 30))
B = np.arange(30.0)


@pytest.fixture
def deck(krylane):
    for name, matrix, b in (("k.h5", K, B), ("m.h5", M, None), ("c.h5", C, None)):
        write_problem(name, matrix, b)
    write_deck("d.yaml", problem={"matrix": "k.h5", "terms": {"mass": {"matrix": "m.h5", "factor": -1, "power": 2}}})
    return "d.yaml"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([], K - M),
        (["problem.parameter=-1.5"], K - 2.25 * M),
        (["problem.parameter=2j"], K + 4 * M),
        (["problem.parameter=0.25", "problem.terms.mass.power=-1"], K - 4 * M),
        (["problem.parameter=-4", "problem.terms.mass.power=0.5"], K - 2j * M),
        (["problem.parameter=0", "problem.terms.mass.power=0"], K - M),
        (["problem.parameter=2", "problem.terms.damping={matrix: c.h5, factor: 1j}"], K - 4 * M + 2j * C),
        (["problem.diagonal_shift=3"], K - M + 3 * scipy.sparse.eye(30)),
    ],
)
def test_the_sum_is_what_scipy_makes(krylane, deck, keys, expected):
    krylane.run("convert", deck, "sum.h5", *settings(*keys))
    a, _ = read_problem("sum.h5")
    assert abs(a - expected).max() < 1e-14
    assert a.dtype == expected.dtype


def test_the_pattern_is_the_union_whatever_the_parameter(krylane, deck):
    assert krylane.report("solve", deck, *settings("problem.parameter=0"))["entries"] == (K + M).nnz


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sum_is_solved_stored_and_checked(krylane, deck, ranks):
    krylane.alone_or_on(ranks).run("solve", deck, *settings("problem.parameter=1.5"))
    assert residual(K - 2.25 * M, B, read_x("d.result.h5")) <= 1e-8
    assert krylane.report("check", "d.result.h5")["check"]["verdict"] == "agrees"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (settings("problem.terms.mass.matrix=small.h5"), "is 3 by 3, but problem.terms.mass must have the shape"),
        (settings("problem.terms.mass.matrix=gone.h5"), "as problem.terms.mass.matrix"),
        (settings("problem.terms.other.factor=2"), "problem.terms.other needs a matrix"),
        (settings("problem.terms.mass.facter=2"), "the nearest is 'problem.terms.mass.factor'"),
        (settings("problem.terms.a/b.factor=2"), "cannot name a term"),
        (settings("problem.parameter=0", "problem.terms.mass.power=-1"), "to the power -1 is not finite"),
        (["-o", "m.h5"], "is an input of this run"),
    ],
)
def test_refusals(krylane, deck, words, expected):
    write_problem("small.h5", np.eye(3))
    assert expected in krylane.refusal("solve", deck, *words)
