"""`krylane solve`: its result file, its summary, its exit codes and the deck that repeats it."""

import json
import os
import pty
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from problems import read_x, residual, tridiagonal, write_problem
from support import IS_SANITIZED, ROOT, settings

DECKS = [path for path in sorted((ROOT / "inputs").glob("*.yaml")) if "\nstudy:" not in path.read_text()]


@pytest.mark.parametrize("family", ["star7", "box27"])
def test_the_stored_deck_repeats_what_auto_chose(krylane, family):
    krylane.run("generate", family, "g.h5", "--rows", "4e4")
    first = krylane.report("solve", "g.h5")
    with h5py.File("g.result.h5") as file:
        Path("again.yaml").write_text(file.attrs["deck"])
    assert [key for key, value in first["settings"]["preconditioner"].items() if value == "auto"] == ["reuse"]
    krylane.run("solve", "again.yaml", "-o", "again.h5")
    assert np.array_equal(read_x("again.h5"), read_x("g.result.h5"))


@pytest.mark.skipif(IS_SANITIZED, reason="a minute of the same solve, for the sake of a GPU")
def test_two_solves_may_share_the_device(krylane):
    krylane.run("generate", "plate5", "g.h5", "--rows", "4e4")
    exact = settings("preconditioner.ordering=natural", "preconditioner.triangular_sweeps=0", "compute.threads=1")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda out: krylane.run("solve", "g.h5", "--repeat", 5, "-o", out, *exact), ["a.h5", "b.h5"]))
    assert np.array_equal(read_x("a.h5"), read_x("b.h5"))


def test_a_matrix_file_alone_is_solved_and_stored(krylane, problem):
    report = krylane.report("solve", "p.h5")
    with h5py.File("p.result.h5") as result:
        assert json.loads(result.attrs["report"]) == report
        assert result.attrs["format_version"] == 1
        assert result["history"][0] == 1
        assert len(result["history"]) == report["iterations"] + 1
        assert result["x"][:] == pytest.approx(range(40), abs=1e-9)
    assert (report["status"], report["rows"], report["entries"]) == ("converged", 40, 118)
    assert report["settings"]["solver"]["method"] == "gmres"
    assert sorted(path.name for path in Path().iterdir()) == ["p.h5", "p.result.h5"]


@pytest.mark.parametrize("deck", DECKS, ids=lambda path: path.name)
def test_every_example_deck_converges(krylane, deck):
    # Eigen's own solves take minutes under the sanitizers.
    report = krylane.report("solve", deck, *(settings("check.reference=residual") if IS_SANITIZED else []))
    assert report["status"] == "converged"
    assert report["warnings"] == []
    if "check" in yaml.safe_load(deck.read_text()):
        assert report["check"]["verdict"] == "agrees"


def test_the_stored_deck_repeats_the_run_bit_for_bit(krylane, problem):
    first = krylane.report("solve", "p.h5", *settings("preconditioner.type=jacobi", "problem.diagonal_shift=0.1-2j"))
    Path("elsewhere").mkdir()
    with h5py.File("p.result.h5") as result:
        Path("elsewhere/again.yaml").write_text(result.attrs["deck"])
    second = krylane.report("solve", "elsewhere/again.yaml", "-o", "again.h5")
    assert second["iterations"] == first["iterations"] > 1
    assert np.array_equal(read_x("again.h5"), read_x("p.result.h5"))


def test_a_complex_shift_makes_the_system_complex(krylane, problem):
    a, b = problem
    krylane.run("solve", "p.h5", *settings("problem.diagonal_shift=1-2j"))
    assert residual(a.toarray() + (1 - 2j) * np.eye(40), b, read_x("p.result.h5")) < 1e-8


def test_deck_paths_follow_the_deck_and_flags_the_current_folder(krylane, problem):
    Path("decks").mkdir()
    Path("decks/d.yaml").write_text("problem: {matrix: ../p.h5}\n")
    with h5py.File("other.h5", "w") as file:
        file["loads/wind"] = np.ones(40)
    krylane.run("solve", "decks/d.yaml", *settings("problem.rhs=other.h5:/loads/wind"))
    assert residual(problem[0], np.ones(40), read_x("d.result.h5")) < 1e-8


@pytest.mark.parametrize("name", ["it's a #1: {x}.h5", "true", "größe $HOME.h5"])
def test_file_names_stay_text(krylane, problem, name):
    Path("p.h5").rename(name)
    krylane.run("solve", name, "-o", "out.h5")
    with h5py.File("out.h5") as result:
        assert yaml.safe_load(result.attrs["deck"])["problem"]["matrix"] == f"{Path(name).resolve()}:/A"
    krylane.run("check", "out.h5")


def test_a_failed_solve_is_exit_1_and_can_be_carried_on(krylane, problem):
    slow = settings("preconditioner.type=none")
    stopped = krylane.report("solve", "p.h5", *slow, *settings("solver.max_iterations=3"), "-o", "part.h5", expect=1)
    assert (stopped["status"], stopped["iterations"]) == ("iteration_limit", 3)
    assert stopped["relative_residual"] == pytest.approx(residual(*problem, read_x("part.h5")))

    krylane.run("solve", "p.h5", *slow, *settings("problem.guess=part.h5"))
    with h5py.File("p.result.h5") as result:
        assert result["history"][0] == pytest.approx(stopped["relative_residual"])


def test_a_made_up_b_is_warned_of(krylane):
    write_problem("p.h5", tridiagonal(5))
    done = krylane.run("solve", "p.h5", "--quiet")
    assert done.stdout == ""
    assert "b was made up" in done.stderr
    assert read_x("p.result.h5") == pytest.approx(np.ones(5))


def test_output_none_writes_nothing(krylane, problem):
    krylane.run("solve", "p.h5", "--repeat", 3, *settings("output.file=none"))
    assert [path.name for path in Path().iterdir()] == ["p.h5"]


def test_the_summary_says_what_ran_and_where(krylane, problem):
    done = krylane.run("solve", "p.h5", *settings("compute.backend=cpu"))
    lines = dict(line.split(maxsplit=1) for line in done.stdout.splitlines())
    assert lines["method"].startswith("gmres(30) with ilu(0)")
    assert lines["device"].startswith("cpu")
    assert lines["status"].startswith("converged after 1 iteration; true residual")
    assert "setup" in lines["time"]
    assert "GFLOP/s" in lines["rates"]
    assert done.stderr == ""


def test_a_terminal_shows_progress(krylane):
    Path("long.yaml").write_text(
        "problem: {generate: {family: plate5, rows: 1e6}}\n"
        "solver: {rtol: 0, max_iterations: 1e9, max_seconds: 100}\n"
        "preconditioner: {type: none}\n"
        "compute: {backend: cpu, threads: 1}\n"
        "output: {file: none}\n"
    )
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([krylane.binary, "solve", "long.yaml"], stdout=subprocess.DEVNULL, stderr=terminal) as solve:
        while solve.poll() is None and b"solving: iteration" not in shown:
            if select.select([screen], [], [], 1)[0]:
                shown += os.read(screen, 65536)
        solve.kill()
    assert b"solving: iteration" in shown
