"""A solve that is signalled or killed goes on from its result file."""

import json
import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from problems import plate, read_x, residual, tridiagonal, write_problem, write_slow_problem
from support import HAS_METIS, ROOT, SLOWLY, TEXTBOOK_TEST, descendants, settings, wait_for, write_deck

SAMPLES = ROOT / "tests" / "samples"
OFTEN = settings("output.checkpoint_seconds=0.02")
ALWAYS = settings("output.checkpoint_seconds=1e-9")


@pytest.fixture
def slow(krylane):
    write_deck("d.yaml", problem={"matrix": "p.h5"}, **SLOWLY)
    return write_slow_problem("p.h5")


def stored_report(path="d.result.h5"):
    with h5py.File(path, locking=False) as file:
        return json.loads(file.attrs["report"])


def interrupt(program, number, *words, expect=75):
    """Once it has saved a first checkpoint. Of several ranks, only one gets the signal."""
    with program.started("solve", "d.yaml", *OFTEN, *words) as process:
        wait_for(Path("d.result.h5").exists)
        os.kill([process.pid, *descendants(process.pid)][-1], number)
        assert process.wait(60) == expect, process.stdout.read()
    return stored_report()


def assert_carried_on(report, stopped):
    assert stopped["status"] == "interrupted"
    assert report["resumed"]["iterations"] == stopped["iterations"]
    assert report["iterations"] > stopped["iterations"] > 0
    with h5py.File("d.result.h5") as file:
        assert len(file["history"]) == report["iterations"] + 1
        assert file["history"][stopped["iterations"]] == pytest.approx(stopped["relative_residual"], rel=1e-9)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_on(krylane, number):
    """GMRES(1) gains in every iteration, so that the x to go on from is not the guess."""
    a, b = write_slow_problem("p.h5", rows=150)
    write_deck("d.yaml", problem={"matrix": "p.h5"}, **SLOWLY)
    words = settings("solver.method=gmres", "solver.restart=1", "compute.backend=auto")
    with krylane.started("solve", "d.yaml", *words, *settings("output.checkpoint_seconds=1e-4")) as process:
        wait_for(Path("d.result.h5").exists)
        process.send_signal(number)
        assert process.wait(60) == (-number if number == signal.SIGKILL else 75)
    stopped = stored_report()
    assert stopped["relative_residual"] == pytest.approx(residual(a, b, read_x("d.result.h5")))
    assert stopped["relative_residual"] < 1
    assert_carried_on(krylane.report("solve", "d.yaml", *words), stopped)
    assert residual(a, b, read_x("d.result.h5")) <= 1e-5


@pytest.mark.parametrize("keys", [[], ["problem.partition=metis"]], ids=["rows", "metis"])
def test_ranks_save_and_another_number_of_them_carries_on(krylane, keys):
    if keys and not HAS_METIS:
        pytest.skip("built without METIS")
    a, b = write_slow_problem("p.h5", rows=1000)
    write_deck("d.yaml", problem={"matrix": "p.h5"}, **SLOWLY)
    words = settings("solver.method=gmres", "solver.restart=1", "solver.max_iterations=5000", *keys)
    stopped = interrupt(krylane.on(2), signal.SIGUSR1, *words, *ALWAYS)
    assert stopped["relative_residual"] == pytest.approx(residual(a, b, read_x("d.result.h5")), rel=1e-9)
    report = krylane.on(3).report("solve", "d.yaml", *words, expect=1)
    assert report["status"] == "iteration_limit"
    assert_carried_on(report, stopped)
    assert residual(a, b, read_x("d.result.h5")) < stopped["relative_residual"] < 1


def test_multigrid_on_ranks_saves_and_carries_on(krylane):
    """A shift that makes A indefinite keeps GMRES(1) busy."""
    a, b = plate(30) - 0.5 * scipy.sparse.eye(900), np.cos(np.arange(900))
    write_problem("p.h5", a.tocsr(), b)
    write_deck("d.yaml", problem={"matrix": "p.h5"}, **SLOWLY)
    words = settings("preconditioner.type=amg", "solver.method=gmres", "solver.restart=1", "solver.max_iterations=3000")
    stopped = interrupt(krylane.on(2), signal.SIGUSR1, *words, *ALWAYS)
    assert stopped["relative_residual"] == pytest.approx(residual(a, b, read_x("d.result.h5")), rel=1e-9)
    assert_carried_on(krylane.on(3).report("solve", "d.yaml", *words, expect=1), stopped)


@pytest.mark.parametrize(
    ("key", "differs"),
    [
        ("preconditioner.type=icc", "preconditioner.type"),
        ("problem.diagonal_shift=1", "the matrix"),
        ("problem.rhs=ones", "b"),
    ],
)
def test_another_problem_starts_anew_and_says_so(krylane, slow, key, differs):
    interrupt(krylane, signal.SIGTERM)
    report = krylane.report("solve", "d.yaml", *settings(key))
    assert "resumed" not in report
    assert any(f"since {differs} differs" in note for note in report["notes"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_cg_saves_its_gain_while_its_residual_is_above_the_first(krylane, slow, number):
    a, b = slow
    with krylane.started("solve", "d.yaml", *OFTEN) as process:
        wait_for(lambda: Path("d.result.h5").exists() and stored_report()["iterations"] > 10)
        process.send_signal(number)
        process.wait(60)
    x = read_x("d.result.h5")
    assert stored_report()["relative_residual"] == pytest.approx(residual(a, b, x))
    assert residual(a, b, x) > 1
    assert x @ (a @ x) / 2 - b @ x < 0  # the energy, which is zero at the start


def test_other_limits_tolerances_threads_and_a_check_lose_no_checkpoint(krylane, slow):
    stopped = interrupt(krylane, signal.SIGTERM, *ALWAYS)
    limits = ("solver.max_iterations=2000", "solver.max_seconds=100", "solver.rtol=1e-6", "solver.error_tolerance=0.1")
    others = settings(*limits, "compute.threads=2", "compute.storage=csr", "check.reference=residual")
    assert_carried_on(krylane.report("solve", "d.yaml", *others, expect=1), stopped)


def test_a_checkpoint_of_a_newer_release_is_left_alone(krylane, problem):
    shutil.copyfile(SAMPLES / "v1-interrupted.result.h5", "p.result.h5")
    with h5py.File("p.result.h5", "a") as file:
        file.attrs["format_version"] = 2
    before = Path("p.result.h5").read_bytes()
    assert "use a newer one" in krylane.refusal("solve", "p.h5")
    assert Path("p.result.h5").read_bytes() == before


def test_a_finished_solve_is_not_resumed(krylane, problem):
    first, second = (krylane.report("solve", "p.h5") for _ in range(2))
    assert second["iterations"] == first["iterations"]
    assert "resumed" not in second


def test_max_iterations_counts_all_runs(krylane, slow):
    limit = settings("solver.max_iterations=2000")
    assert interrupt(krylane, signal.SIGTERM, *limit, *ALWAYS)["iterations"] < 2000
    assert krylane.report("solve", "d.yaml", *limit, expect=1)["iterations"] == 2000


def test_each_column_carries_on(krylane):
    a, b = tridiagonal(100, diagonal=2.0), np.random.default_rng(1).normal(size=(100, 3))
    b[:, 0] = 0
    write_problem("p.h5", a, b)
    write_deck("d.yaml", problem={"matrix": "p.h5"}, **SLOWLY)
    words = settings("solver.method=gmres", "solver.restart=1")
    stopped = interrupt(krylane, signal.SIGKILL, *words, *ALWAYS, expect=-signal.SIGKILL)
    assert [column["status"] for column in stopped["columns"]] == ["converged", "interrupted", "interrupted"]
    assert not read_x("d.result.h5")[:, 2].any()
    assert krylane.report("solve", "d.yaml", *words)["resumed"]["runs"] == 1
    assert residual(a, b, read_x("d.result.h5")) <= 1e-5


@pytest.mark.parametrize(
    ("ranks", "method"), [(1, "cg"), (1, "gmres"), (1, "bicg"), (1, "bicgstab"), (2, "cg"), (2, "bicgstab")]
)
def test_checkpoints_change_no_bit(krylane, ranks, method):
    write_problem("p.h5", plate(15), np.cos(np.arange(225)))
    words = settings(f"solver.method={method}", "solver.restart=4", "preconditioner.ordering=multicolor")
    program = krylane.alone_or_on(ranks)
    assert program.report("solve", "p.h5", "-o", "plain.h5", *words)["preconditioner"]["eliminated_rows"] > 0
    program.run("solve", "p.h5", "-o", "saved.h5", *words, *ALWAYS)
    assert np.array_equal(read_x("saved.h5"), read_x("plain.h5"))


def test_ranks_with_no_rows_hold_no_checkpoint_up(krylane):
    a, b = tridiagonal(3, below=-2.0), np.arange(3.0)
    write_problem("p.h5", a, b)
    krylane.on(5).run("solve", "p.h5", *ALWAYS, *settings("preconditioner.type=none"))
    assert residual(a, b, read_x("p.result.h5")) <= 1e-8


@pytest.mark.parametrize("old_defaults", [[], ["solver.rtol=1e-8", *TEXTBOOK_TEST]])
def test_a_stored_checkpoint_carries_on_with_the_attempt_that_it_was_in(krylane, old_defaults):
    """The sample is from the second attempt on this matrix, after CG had found it indefinite."""
    shutil.copyfile(SAMPLES / "v1-interrupted.result.h5", "d.result.h5")
    stopped = stored_report()
    assert [attempt["status"] for attempt in stopped["attempts"]] == ["indefinite", "interrupted"]
    assert stopped["resume_point"]["iterations_spent"][0] > stopped["iterations"]
    write_problem("p.h5", tridiagonal(60, diagonal=1.95), np.eye(60)[0])
    report = krylane.report(
        "solve", "p.h5", "-o", "d.result.h5", *settings("preconditioner.type=jacobi", *old_defaults)
    )
    assert report["attempts"][0]["name"] == stopped["attempts"][1]["name"]
    assert report["resumed"]["iterations"] == stopped["iterations"]
