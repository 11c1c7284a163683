"""Exit 0 means that x is right: alone and on ranks, in the check, in studies and in `tune`."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from problems import plate, read_x, write_problem
from support import ROOT, TEXTBOOK_TEST, read_table, settings, stamps, write_deck

SIDE = 30
EDGE = np.pad(np.zeros((SIDE - 2, SIDE - 2)), 1, constant_values=1).ravel()
LINEAR = np.linspace(1, 2, SIDE * SIDE)


def error(x, wanted):
    return np.linalg.norm(x - wanted) / np.linalg.norm(wanted)


def write_penalty(path):
    write_problem(path, plate(SIDE) + scipy.sparse.diags(1e30 * EDGE), 1e30 * EDGE * LINEAR)


def write_unit_rows(path):
    write_problem(path, scipy.sparse.diags(1e11 * (1 - EDGE)) @ plate(SIDE) + scipy.sparse.diags(EDGE), EDGE * LINEAR)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("write", "status"), [(write_penalty, "converged"), (write_unit_rows, "converged_to_rounding")]
)
def test_dirichlet_rows_give_the_right_x_and_the_deck_repeats_the_status(krylane, ranks, write, status):
    write("p.h5")
    report = krylane.alone_or_on(ranks).report("solve", "p.h5")
    assert (report["status"], report["warnings"], len(report["attempts"])) == (status, [], 1)
    assert error(read_x("p.result.h5"), LINEAR) <= 100 * report["error_estimate"] <= 1e-4
    with h5py.File("p.result.h5") as file:
        Path("again.yaml").write_text(file.attrs["deck"])
    assert krylane.report("solve", "again.yaml", "-o", "again.h5")["status"] == status
    for mode in ("residual", "direct", "iterative"):
        assert krylane.report("check", "p.result.h5", "--reference", mode)["check"]["verdict"] == "agrees"


@pytest.mark.parametrize("ranks", [1, 3])
def test_velocities_beside_pascals_are_right(krylane, ranks):
    """Darcy flow along a pipe, in mixed form."""
    cells = 200
    resistance = 1e12 * np.exp(np.sin(np.arange(cells + 1)))
    divergence = scipy.sparse.diags([1.0, -1.0], [0, 1], shape=(cells, cells + 1))
    a = scipy.sparse.bmat([[scipy.sparse.diags(resistance), divergence.T], [divergence, None]], "csr")
    write_problem("p.h5", a, np.r_[1e5, np.zeros(2 * cells)])
    krylane.alone_or_on(ranks).run("solve", "p.h5")
    speed, x = 1e5 / resistance.sum(), read_x("p.result.h5")
    assert x[: cells + 1] == pytest.approx(speed, rel=1e-5, abs=0)
    assert x[cells + 1 :] == pytest.approx(1e5 - speed * resistance.cumsum()[:-1], rel=1e-5)


@pytest.mark.parametrize("mode", ["direct", "iterative"])
def test_the_check_finds_a_wrong_x_behind_a_small_residual(krylane, mode):
    write_penalty("p.h5")
    report = krylane.report("solve", "p.h5", *settings(*TEXTBOOK_TEST))
    assert (report["status"], report["error_estimate"]) == ("converged", None)
    check = krylane.report("check", "p.result.h5", "--reference", mode, expect=1)["check"]
    assert check["verdict"] == "disagrees"
    assert check["difference"] == pytest.approx(error(read_x("p.result.h5"), LINEAR), rel=1e-3)


def test_the_check_finds_a_wrong_field_of_small_numbers(krylane):
    a = scipy.sparse.block_diag([scipy.sparse.identity(SIDE * SIDE), plate(SIDE)], "csr")
    write_problem("p.h5", a, a @ np.r_[LINEAR, 1e-12 * LINEAR])
    krylane.run("solve", "p.h5", *settings(*TEXTBOOK_TEST))
    wrong = error(read_x("p.result.h5")[SIDE * SIDE :], 1e-12 * LINEAR)
    check = krylane.report("check", "p.result.h5", expect=1)["check"]
    assert check["difference"] == pytest.approx(wrong, rel=1e-3)
    assert krylane.report("solve", "p.h5", *settings("check.reference=direct"))["check"]["verdict"] == "agrees"


def test_a_wrong_x_as_the_guess_is_put_right(krylane):
    write_penalty("p.h5")
    krylane.run("solve", "p.h5", "-o", "wrong.h5", *settings(*TEXTBOOK_TEST))
    krylane.run("solve", "p.h5", *settings("problem.guess=wrong.h5"))
    assert error(read_x("p.result.h5"), LINEAR) < 1e-6


def test_a_study_tabulates_estimates_and_warnings(krylane):
    write_penalty("penalty.h5")
    write_unit_rows("unit.h5")
    write_problem("zero.h5", plate(3), np.zeros(9))
    write_deck("d.yaml", study={"sweep": {"problem.matrix": ["penalty.h5", "unit.h5", "zero.h5"]}})
    assert "3 converged, 0 failed" in krylane.run("study", "run", "d.yaml").stdout
    rows = read_table("d.study")
    assert [row["status"] for row in rows] == ["converged", "converged_to_rounding", "converged"]
    assert [0 < float(row["error_estimate"]) < 1e-5 for row in rows] == [True, True, False]
    assert [row["warnings"] for row in rows] == ["", "", "b is zero, so x is zero"]


@pytest.mark.parametrize("write", [write_penalty, write_unit_rows])
def test_a_tuned_deck_gives_the_right_x(krylane, write):
    write("p.h5")
    krylane.run("tune", "p.h5", "-o", "best.yaml", "--budget", 5)
    krylane.run("solve", "best.yaml")
    assert error(read_x("best.result.h5"), LINEAR) < 1e-5


def test_cases_of_the_old_test_are_kept_under_their_ids_and_marked(krylane):
    """The sample names solver.rtol: 1e-8 and solver.norm: plain, which were defaults and so are not in its ids."""
    shutil.copytree(ROOT / "tests" / "samples", ".", dirs_exist_ok=True)
    folder = "v1-tolerances.study"
    ids, before = [row["id"] for row in read_table(folder)], stamps(folder)
    for words in ([], settings("solver.error_tolerance=none")):
        assert "2 cases were judged by the old test" in krylane.run("study", "run", "v1-tolerances.yaml", *words).stdout
        rows = read_table(folder)
        assert (stamps(folder), [row["id"] for row in rows]) == (before, ids)
        assert all(row["error_estimate"] == "" and "old test" in row["warnings"] for row in rows)

    Path(folder, "cases", f"{ids[1]}.json").unlink()
    krylane.run("study", "run", "v1-tolerances.yaml")
    old, new = read_table(folder)
    assert "old test" in old["warnings"]
    assert (new["warnings"], float(new["error_estimate"]) < 1e-4) == ("", True)
