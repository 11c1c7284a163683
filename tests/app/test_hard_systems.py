"""Attempts, null spaces and the spectrum, as a user sees them."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from problems import read_x, residual, tridiagonal, write_problem
from support import settings


def square(side, ends=2.0):
    line = tridiagonal(side, diagonal=2.0).tolil()
    line[0, 0] = line[-1, -1] = ends
    return scipy.sparse.kronsum(line, line, format="csr")


def load(rows):
    return np.random.default_rng(2).normal(size=rows)


@pytest.fixture
def wave(krylane):
    """Writes p.h5: symmetric with a positive diagonal, and yet indefinite."""
    a = square(40) - 0.3 * scipy.sparse.identity(1600)
    write_problem("p.h5", a, load(1600))
    return a, load(1600)


def test_every_attempt_is_listed_and_the_deck_repeats_the_last(krylane, wave):
    report = krylane.report("solve", "p.h5")
    first, *_, last = report["attempts"]
    assert (first["name"], first["status"]) == ("cg with icc(0)", "indefinite")
    assert (last["name"], last["status"]) == ("gmres(30) with ilut(0.001), amd, matching", "converged")
    assert residual(*wave, read_x("p.result.h5")) <= 1e-8
    summary = krylane.run("solve", "p.h5").stdout
    assert all(f"{attempt['name']}: {attempt['status']}" in summary for attempt in report["attempts"])
    assert first["message"] in summary

    with h5py.File("p.result.h5") as file:
        Path("again.yaml").write_text(file.attrs["deck"])
    assert len(krylane.report("solve", "again.yaml", "-o", "again.h5")["attempts"]) == 1
    assert np.array_equal(read_x("again.h5"), read_x("p.result.h5"))


def test_given_settings_hold_in_every_attempt(krylane, wave):
    given = settings("preconditioner.ordering=rcm", "preconditioner.matching=false", "solver.restart=44")
    attempts = [attempt["settings"] for attempt in krylane.report("solve", "p.h5", *given)["attempts"]]
    assert len(attempts) > 1
    found = {
        (s["preconditioner"]["ordering"], s["preconditioner"]["matching"], s["solver"]["restart"]) for s in attempts
    }
    assert found == {("rcm", False, 44)}


def test_a_named_method_and_preconditioner_get_one_attempt(krylane, wave):
    report = krylane.report("solve", "p.h5", *settings("solver.method=cg", "preconditioner.type=icc"), expect=1)
    assert [attempt["status"] for attempt in report["attempts"]] == ["indefinite"]


def test_a_column_fares_alike_wherever_it_stands(krylane, wave):
    a = scipy.sparse.block_diag([wave[0], square(5, ends=1.0)], format="csr")
    good, hopeless = a @ load(1625), np.eye(1625)[-1]
    for b, place in ([good, hopeless], 0), ([hopeless, good], 1):
        write_problem("p.h5", a, np.column_stack(b))
        columns = krylane.report("solve", "p.h5", expect=1)["columns"]
        assert [column["status"] == "converged" for column in columns] == [place == 0, place == 1]
        assert residual(a, good, read_x("p.result.h5")[:, place]) <= 1e-8


def test_the_winner_takes_over_solved_columns_or_says_that_it_could_not(krylane):
    a = scipy.sparse.block_diag([square(60), square(30) - 0.3 * scipy.sparse.identity(900)], format="csr")
    b = load(4500)[:, None] * np.column_stack([np.arange(4500) < 3600, np.arange(4500) >= 3600])
    write_problem("p.h5", a, b)
    factors = "preconditioner.schedule=per_level"  # a key of incomplete factors, so that direct is left out
    report = krylane.report("solve", "p.h5", *settings(factors))
    assert [column["attempt"] for column in report["columns"]] == [2, 2]

    limit = settings(factors, f"solver.max_iterations={report['attempts'][0]['iterations'] + 1}")
    report = krylane.report("solve", "p.h5", *limit)
    assert [column["attempt"] for column in report["columns"]] == [1, 2]
    assert report["attempts"][1]["status"] == "converged"
    assert any(note.startswith("column 1 of b: x is from an earlier attempt") for note in report["notes"])


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("problem.nullspace=constant", "more null vectors"),
        ("preconditioner.type=ilu", "leave preconditioner.type at auto"),
        ("preconditioner.triangular_sweeps=2", "leave preconditioner.triangular_sweeps at auto"),
        ("solver.restart=50", "even a complete LU"),
    ],
)
def test_when_all_attempts_fail_the_advice_is_not_what_was_tried(krylane, given, advice):
    a = scipy.sparse.block_diag([square(8, ends=1.0)] * 2, format="csr")
    write_problem("p.h5", a, np.concatenate([load(64), -load(64)]))
    report = krylane.report("solve", "p.h5", *settings(given), expect=1)
    assert report["status"] != "indefinite"
    assert advice in report["message"]


def test_a_null_vector_that_is_exact_to_few_digits_is_named(krylane):
    a = square(30, ends=1.0)
    a.setdiag(a.diagonal() * (1 + 1e-6 * load(900)))
    write_problem("p.h5", a, load(900) - load(900).mean())
    report = krylane.report("solve", "p.h5", *settings("problem.nullspace=constant"), expect=1)
    assert report["status"] == "accuracy_limit"
    assert "maps problem.nullspace to zero only to within" in report["message"]


def test_a_b_that_is_all_null_space_leaves_no_residual(krylane):
    write_problem("p.h5", square(7, ends=1.0), np.full(49, 0.3))
    report = krylane.report("solve", "p.h5", *settings("problem.nullspace=constant", "check.reference=direct"))
    assert (report["check"]["verdict"], report["check"]["residual"]) == ("agrees", 0)


def test_neumann_walls_need_the_key_that_the_message_names(krylane):
    a, b = square(20, ends=1.0), load(400) + 0.5
    write_problem("p.h5", a, b)
    message = krylane.report("solve", "p.h5", expect=1)["message"]
    assert "has no solution" in message
    assert "problem.nullspace: constant" in message
    assert "problem.nullspace: constant" in krylane.run("inspect", "p.h5").stdout

    report = krylane.report("solve", "p.h5", *settings("problem.nullspace=constant"))
    assert report["nullspace"]["share_of_b"] == pytest.approx(20 * b.mean() / np.linalg.norm(b))
    assert "lay in the null space" in report["warnings"][0]
    assert read_x("p.result.h5") == pytest.approx(np.linalg.pinv(a.toarray(), 1e-10) @ b, abs=1e-6)
    assert krylane.report("check", "p.result.h5", "--reference", "direct")["check"]["verdict"] == "agrees"


def test_null_vectors_come_from_a_file(krylane):
    a = scipy.sparse.block_diag([square(6, ends=1.0), square(8, ends=1.0)], format="csr")
    write_problem("p.h5", a, a @ load(100))
    with h5py.File("p.h5", "a") as file:
        file["modes"] = np.column_stack([np.ones(100), np.arange(100) < 36])
    report = krylane.report("solve", "p.h5", *settings("problem.nullspace=p.h5:/modes"))
    x = read_x("p.result.h5")
    assert (report["nullspace"]["vectors"], report["warnings"]) == (2, [])
    assert [x[:36].sum(), x[36:].sum()] == pytest.approx([0, 0], abs=1e-12)
    assert residual(a, a @ load(100), x) <= 1e-8

    with h5py.File("p.h5", "a") as file:
        file["modes"][:, 0] = 2
    assert "null space has changed" in krylane.refusal("check", "p.result.h5")


def test_a_null_space_that_is_none_is_refused(krylane, problem):
    assert "not in the null space" in krylane.refusal("solve", "p.h5", *settings("problem.nullspace=constant"))


def test_cg_reports_the_ends_of_the_spectrum(krylane):
    write_problem("p.h5", square(12), load(144))
    spectrum = krylane.report("solve", "p.h5", *settings("preconditioner.type=none"))["spectrum"]
    smallest, largest = 4 - 4 * np.cos(np.pi / 13), 4 + 4 * np.cos(np.pi / 13)
    assert spectrum == pytest.approx({"smallest": smallest, "largest": largest, "condition": largest / smallest}, 1e-3)
