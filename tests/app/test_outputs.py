"""A command replaces only what it has written itself, and x is not held back."""

import json
import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from problems import read_x, residual, write_problem
from support import IS_SANITIZED, settings, wait_for

COMMANDS = {
    "solve": (["solve", "p.h5", "-o"], "out.h5"),
    "convert": (["convert", "p.h5"], "out.h5"),
    "generate": (["generate", "star7", "--rows", 64], "out.h5"),
    "tune": (["tune", "p.h5", "--budget", 0.2, *settings("compute.backend=cpu"), "-o"], "out.yaml"),
}


def assert_left_alone(krylane, words, output, cause):
    before = Path(output).read_bytes()
    assert cause in krylane.refusal(*words, output)
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(("command", "ranks"), [*((name, 1) for name in COMMANDS), ("generate", 2), ("solve", 2)])
def test_only_a_file_of_the_same_kind_is_replaced_unless_forced(krylane, problem, command, ranks):
    words, output = COMMANDS[command]
    program = krylane.alone_or_on(ranks)
    Path(output).write_text("mine")
    assert_left_alone(program, words, output, "give --force")
    program.run(*words, output, "--force")
    program.run(*words, output)
    Path(output).write_text("")
    program.run(*words, output)
    assert Path(output).stat().st_size > 0


@pytest.mark.parametrize(("first", "second"), [("solve", "convert"), ("convert", "solve")])
def test_results_and_problems_do_not_replace_each_other(krylane, problem, first, second):
    krylane.run(*COMMANDS[first][0], "out.h5")
    assert_left_alone(krylane, *COMMANDS[second], "give --force")
    with h5py.File("out.h5", "a") as file:
        file["x0"] = [1, 2, 3]
    assert_left_alone(krylane, *COMMANDS[first], "give --force")


@pytest.mark.parametrize("output", ["middle.h5", "p.h5"])
def test_not_even_force_replaces_a_file_behind_links(krylane, problem, output):
    for name, target in (("top.h5", "middle.h5"), ("middle.h5", "p.h5")):
        with h5py.File(name, "w") as file:
            file["A"] = h5py.ExternalLink(target, "/A")
    assert_left_alone(krylane, ["convert", "top.h5", "--force"], output, "is an input of this run")


def test_a_result_may_be_the_guess_of_its_successor_but_not_its_b(krylane, problem):
    weak = settings("preconditioner.type=none")
    first = krylane.report("solve", "p.h5", *weak, *settings("solver.max_iterations=5"), expect=1)
    krylane.run("solve", "p.h5", *weak, *settings("problem.guess=p.result.h5"))
    with h5py.File("p.result.h5") as file:
        assert file["history"][0] == pytest.approx(first["relative_residual"])
    assert_left_alone(krylane, ["solve", "p.h5", "--rhs", "p.result.h5:/x", "-o"], "p.result.h5", "is an input")


def test_numbered_inputs_have_their_own_results(krylane, problem):
    for name in ("step.001", "step.002", "step.t3", "step.hdf5"):
        shutil.copy("p.h5", name)
        krylane.run("solve", name)
    stems = {path.name.removesuffix(".result.h5") for path in Path().glob("*.result.h5")}
    assert stems == {"step.001", "step.002", "step.t3", "step"}


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(krylane, problem, mode):
    krylane.run("solve", "p.h5")
    result = Path("p.result.h5")
    group = 12345 if os.geteuid() == 0 else os.getegid()
    os.chown(result, -1, group)
    result.chmod(mode)
    krylane.run("solve", "p.h5")
    assert (result.stat().st_mode & 0o777, result.stat().st_gid) == (mode, group)


def write_random_graph(rows):
    """Easy for a Krylov method, but its complete factors are dense."""
    random = np.random.default_rng(0)
    places = np.repeat(np.arange(rows), 5), random.integers(0, rows, 5 * rows)
    a = scipy.sparse.csr_matrix((random.uniform(-1, 1, 5 * rows), places), (rows, rows))
    a += 7 * scipy.sparse.identity(rows)
    write_problem("p.h5", a, np.ones(rows))
    return a


@pytest.mark.skipif(IS_SANITIZED, reason="Eigen is too slow there")
def test_auto_takes_a_check_that_it_can_afford(krylane):
    write_random_graph(8000)
    check = krylane.report("solve", "p.h5", *settings("check.reference=auto"))["check"]
    assert (check["mode"], check["verdict"]) == ("iterative", "agrees")


def test_x_is_stored_before_the_check_and_a_signal_ends_that(krylane):
    a = write_random_graph(20_000)
    with krylane.started("solve", "p.h5", *settings("check.reference=direct")) as process:
        wait_for(Path("p.result.h5").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 75
    assert residual(a, np.ones(20_000), read_x("p.result.h5")) < 1e-8
    with h5py.File("p.result.h5") as file:
        assert "check was stopped" in json.loads(file.attrs["report"])["warnings"][0]
