"""Several right-hand sides in one file."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from problems import read_x, residual, tridiagonal, write_group, write_problem
from support import settings

A = tridiagonal(30, below=-1.5)
B = np.random.default_rng(3).normal(size=(30, 3))
SLOW = settings("solver.method=gmres", "preconditioner.type=jacobi")


def write_table(way, b):
    if way == "matrix market":
        scipy.io.mmwrite("b.mtx", b, precision=17)
        return "b.mtx"
    with h5py.File("b.h5", "w") as file:
        if way == "DMATR":
            write_group(file, "loads", way, b.shape, {"values": b.ravel()})
        elif way == "DMATC":
            write_group(file, "loads", way, b.shape, {"values": b.T.ravel()})
        else:
            file["loads"] = b.T if way == "k by n" else b
    return "b.h5"


@pytest.mark.parametrize("factor", [1, 1 - 2j])
@pytest.mark.parametrize("way", ["n by k", "k by n", "DMATR", "DMATC", "matrix market"])
def test_a_table_reads_alike_however_it_is_stored(krylane, way, factor):
    write_problem("p.h5", A)
    report = krylane.report("solve", "p.h5", "--rhs", write_table(way, factor * B))
    assert read_x("p.result.h5") == pytest.approx(np.linalg.solve(A.toarray(), factor * B))
    assert any("each of its rows" in note for note in report["notes"]) == (way == "k by n")


def test_each_column_is_what_a_lone_solve_gives(krylane):
    b = B * [1e-30, 0, 1e30]
    write_problem("p.h5", A, b)
    report = krylane.report("solve", "p.h5", *SLOW)
    with h5py.File("p.result.h5") as file:
        x, history = file["x"][:], file["history"][:]
    assert len(report["attempts"]) == 1
    assert report["warnings"] == ["column 2 of b: b is zero, so x is zero"]
    assert history.shape == (report["iterations"] + 1, 3)
    for j, column in enumerate(report["columns"]):
        write_problem("one.h5", A, b[:, j])
        assert krylane.report("solve", "one.h5", *SLOW)["iterations"] == column["iterations"]
        assert np.array_equal(read_x("one.result.h5"), x[:, j])
        assert list(np.isnan(history[:, j])) == [i > column["iterations"] for i in range(len(history))]


def test_one_failed_column_fails_the_run_and_keeps_the_rest(krylane):
    a = scipy.sparse.block_diag([A, [[2.0]]], format="csr")
    b = np.column_stack([np.eye(31)[30], np.ones(31)])
    write_problem("p.h5", a, b)
    words = ["solve", "p.h5", *SLOW, *settings("solver.max_iterations=3")]
    report = krylane.report(*words, expect=1)
    x = read_x("p.result.h5")
    assert [column["status"] for column in report["columns"]] == ["converged", "iteration_limit"]
    assert report["status"] == "iteration_limit"
    assert report["message"].startswith("column 2 of b: ")
    assert report["relative_residual"] == pytest.approx(residual(a, b[:, 1], x[:, 1]))
    assert residual(a, b[:, 0], x[:, 0]) < 1e-15
    assert "column 2   iteration_limit" in krylane.run(*words, expect=1).stdout


def test_a_result_is_a_guess_for_each_column(krylane):
    write_problem("p.h5", A, B)
    krylane.run("solve", "p.h5", "-o", "first.h5")
    assert krylane.report("solve", "p.h5", *settings("problem.guess=first.h5"))["iterations"] == 0
    write_problem("p.h5", A, B[:, :2])
    assert "first.h5" in krylane.refusal("solve", "p.h5", *settings("problem.guess=first.h5"))


def test_check_names_the_spoiled_column(krylane):
    write_problem("p.h5", A, B)
    krylane.run("solve", "p.h5")
    assert krylane.report("check", "p.result.h5")["check"]["verdict"] == "agrees"
    with h5py.File("p.result.h5", "a") as result:
        result["x"][7, 1] += 1e-4
    report = krylane.report("check", "p.result.h5", expect=1)
    assert [column["check"]["verdict"] for column in report["columns"]] == ["agrees", "disagrees", "agrees"]
    assert report["status"] == "reference_mismatch"


def test_convert_keeps_every_column(krylane):
    write_problem("p.h5", A, B)
    krylane.run("convert", "p.h5", "out.h5")
    with h5py.File("out.h5") as file:
        assert np.array_equal(file["b/values"][:], B.ravel())
    krylane.run("solve", "out.h5")
    assert read_x("out.result.h5") == pytest.approx(np.linalg.solve(A.toarray(), B))


@pytest.mark.parametrize(
    ("b", "cause"),
    [
        (B[:29], "(29, 3)"),
        (B[:, :0], "(30, 0)"),
        (np.ones((30, 2, 2)), "(30, 2, 2)"),
        (np.where(np.arange(90).reshape(30, 3) == 14, np.nan, B), "value 5 of column 3"),
    ],
    ids=["short", "no columns", "three axes", "NaN"],
)
def test_a_bad_table_is_named(krylane, b, cause):
    write_problem("p.h5", A, b)
    assert cause in krylane.refusal("solve", "p.h5")
