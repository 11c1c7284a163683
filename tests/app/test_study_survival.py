"""A study outlives its failing cases, signals and kills."""

import fcntl
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from problems import write_slow_problem
from support import (
    IS_SANITIZED,
    LAUNCHER,
    SLOWLY,
    confined,
    descendants,
    limits_memory,
    read_records,
    read_table,
    settings,
    skip_without_launcher,
    stamps,
    wait_for,
    write_deck,
)
from writers import spoil_global_heap

FOLDER = Path("d.study")


def statuses():
    return [row["status"] for row in read_table(FOLDER)]


@pytest.fixture
def slow_study(krylane):
    """The second of its three cases is slow."""
    write_slow_problem("p.h5")
    sweep = {"problem.diagonal_shift": [1, 0, 2]}
    write_deck(
        "d.yaml", problem={"matrix": "p.h5"}, **SLOWLY, output={"checkpoint_seconds": 0.02}, study={"sweep": sweep}
    )


def wait_for_slow_case():
    wait_for(
        lambda: [path for path in FOLDER.glob("cases/*.h5") if stamps(FOLDER) and path.name[:16] not in stamps(FOLDER)]
    )


def launch_words(ranks):
    if ranks > 1:
        skip_without_launcher()
    return ["--launcher", f"env LSAN_OPTIONS=detect_leaks=0 {LAUNCHER} -n {ranks}"] if ranks > 1 else []


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGABRT), (1, signal.SIGKILL), (2, signal.SIGKILL)])
def test_a_case_that_kills_its_process_is_recorded_and_retried(krylane, slow_study, ranks, number):
    with krylane.started("study", "run", "d.yaml", *launch_words(ranks)) as process:
        wait_for_slow_case()
        os.kill(descendants(process.pid)[-1], number)
        assert process.wait(60) == 1, process.stdout.read()
    assert statuses() == ["converged", "crashed", "converged"]
    assert f"signal {int(number)}" in read_table(FOLDER)[1]["message"]
    before = stamps(FOLDER)
    krylane.run("study", "run", "d.yaml", *launch_words(ranks))
    assert statuses() == 3 * ["converged"]
    assert len(before.items() & stamps(FOLDER).items()) == 2


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGTERM), (1, signal.SIGINT), (2, signal.SIGINT)])
def test_an_interrupted_case_carries_on(krylane, slow_study, ranks, number):
    if ranks > 1 and os.environ.get("OMPI_MCA_plm") == "isolated":  # noqa: SIM112
        pytest.skip("Open MPI hands no signal on with plm=isolated, which containers often set")
    with krylane.started("study", "run", "d.yaml", *launch_words(ranks)) as process:
        wait_for_slow_case()
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.wait(60) == 75, process.stdout.read()
    assert [record["ranks"] for record in read_records(FOLDER).values()] == [ranks]
    krylane.run("study", "run", "d.yaml", *launch_words(ranks))
    slow = read_table(FOLDER)[1]
    record = read_records(FOLDER)[slow["id"]]
    assert float(slow["solve_seconds"]) == record["seconds"]["solve"] + record["resumed"]["solve_seconds"]
    assert sorted(path.suffix for path in FOLDER.rglob("*.*")) == [".csv", ".json", ".json", ".json"]


def test_a_file_that_changes_under_a_case_leaves_no_record(krylane, slow_study):
    with krylane.started("study", "run", "d.yaml") as process:
        wait_for_slow_case()
        Path("p.h5").touch()
        assert process.wait(60) == 1
        assert "p.h5 changed while the study ran" in process.stdout.read()
    assert len(stamps(FOLDER)) == 1


def test_a_checkpoint_does_not_pass_for_a_kept_solution(krylane, slow_study):
    words = ["study", "run", "d.yaml", *settings("problem.diagonal_shift=0")]
    krylane.run(*words)
    words += settings("study.keep_solutions=true")
    with krylane.started(*words) as process:
        (result,) = wait_for(lambda: list(FOLDER.glob("cases/*.h5")))
        process.terminate()
        assert process.wait(60) == 75
    krylane.run(*words)
    assert krylane.report("check", result, "--reference", "residual")["status"] == "converged"


def test_a_launcher_is_split_as_a_shell_would(krylane, problem):
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"solver.method": ["gmres"]}})
    assert "quotes closed" in krylane.refusal("study", "run", "d.yaml", "--launcher", "env 'A=b")
    krylane.run("study", "run", "d.yaml", "--launcher", """sh -c 'touch "$0" && exec "$@"' 'two words'""")
    assert Path("two words").exists()


def test_a_signal_outlasts_a_launcher_that_drops_the_first(krylane, slow_study):
    Path("launch").write_text("trap '' USR1; touch ready; sleep 0.5; exec \"$@\"")
    endless = settings("solver.method=gmres", "solver.restart=30", "solver.rtol=0", "problem.diagonal_shift=0")
    with krylane.started("study", "run", "d.yaml", "--launcher", "sh launch", *endless) as process:
        wait_for(Path("ready").exists)
        process.terminate()
        assert process.wait(60) == 75


def test_a_file_that_was_locked_is_read_again(krylane, problem, monkeypatch):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "TRUE")
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"solver.rtol": [0.1]}})
    with Path("p.h5").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        krylane.run("study", "run", "d.yaml", expect=1)
    krylane.run("study", "run", "d.yaml")
    assert statuses() == ["converged"]


def test_bad_cases_are_recorded_and_the_rest_go_on(krylane, problem):
    Path("text.h5").write_text("not a matrix")
    cases = [{"problem.matrix": "text.h5"}, {"solver.method": "cg"}, {"solver.max_iterations": 0}, {}]
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"cases": cases})
    krylane.run("study", "run", "d.yaml", expect=1)
    assert statuses() == ["invalid_input", "invalid_input", "iteration_limit", "converged"]
    assert "needs a symmetric matrix" in read_table(FOLDER)[1]["message"]
    before = stamps(FOLDER)
    krylane.run("study", "run", "d.yaml", expect=1)
    assert stamps(FOLDER) == before


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer would report the library's fault first")
def test_a_file_that_crashes_the_hdf5_library(krylane, problem):
    Path("bad.h5").write_bytes(spoil_global_heap(Path("p.h5").read_bytes(), 2**40))
    write_deck("d.yaml", study={"sweep": {"problem.matrix": ["bad.h5", "p.h5"]}})
    krylane.run("study", "run", "d.yaml", expect=1)
    assert statuses() == ["invalid_input", "converged"]


@limits_memory
def test_a_case_that_ran_out_of_memory_is_retried(krylane):
    write_deck(
        "d.yaml",
        problem={"generate": {"family": "star7", "rows": 50_000}},
        solver={"method": "gmres", "rtol": 0.1},
        compute={"backend": "cpu"},
        study={"sweep": {"solver.restart": [2000, 10]}},
    )
    confined(krylane, f"--as={2**29}").run("study", "run", "d.yaml", *settings("preconditioner.type=none"), expect=1)
    assert statuses() == ["out_of_memory", "converged"]
    krylane.run("study", "run", "d.yaml", *settings("preconditioner.type=none"))
    assert statuses() == 2 * ["converged"]


def test_a_record_that_a_power_cut_emptied_is_made_again(krylane, problem):
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"solver.rtol": [0.1, 0.2]}})
    krylane.run("study", "run", "d.yaml")
    next(FOLDER.glob("cases/*.json")).write_text("")
    krylane.run("study", "run", "d.yaml")
    assert len(read_records(FOLDER)) == 2


def test_only_the_temporary_files_of_ended_processes_are_removed(krylane, problem):
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"solver.rtol": [0.1]}})
    FOLDER.mkdir()
    with subprocess.Popen(["true"]) as unreaped:
        os.waitid(os.P_PID, unreaped.pid, os.WEXITED | os.WNOWAIT)
        boot, space = (
            Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
            Path("/proc/self/ns/pid").stat().st_ino,
        )
        ended, living = f"{boot}.{space}@{unreaped.pid}", f"{boot}.{space}@{os.getpid()}"
        unseen = [f"{boot}.{space + 1}@{unreaped.pid}", f"other.{space}@{unreaped.pid}", "ancient@1"]
        files = [FOLDER / f".krylane-{owner}-0.tmp" for owner in (ended, living, *unseen)]
        for file in files:
            file.touch()
        os.utime(files[-1], (0, 0))
        krylane.run("study", "run", "d.yaml")
    assert [file.exists() for file in files] == [False, True, True, True, False]


def test_a_missing_back_end_stops_the_study_before_any_case(krylane, problem):
    absent = "cuda" if os.environ.get("KRYLANE_BUILT_GPU") == "hip" else "hip"
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"compute.backend": ["cpu", absent]}})
    assert f"{absent} cannot be used" in krylane.refusal("study", "run", "d.yaml", expect=3)
    assert stamps(FOLDER) == {}


@pytest.mark.skipif(IS_SANITIZED, reason="many starts of the same code")
def test_fifty_kills_lose_no_case_and_break_no_file(krylane, problem):
    sweep = {"problem.diagonal_shift": {"from": 0, "to": 1, "count": 1500}}
    write_deck("d.yaml", problem={"matrix": "p.h5"}, compute={"backend": "cpu"}, study={"sweep": sweep})
    chance, finished = random.Random(1), {}
    for _ in range(50):
        with krylane.started("study", "run", "d.yaml") as process:
            process.stdout.readline()
            time.sleep(chance.uniform(0, 0.002))
            assert process.poll() is None
            (os.killpg if chance.random() < 0.5 else os.kill)(process.pid, signal.SIGKILL)
            process.stdout.read()
        now = stamps(FOLDER)
        assert finished.items() < now.items()
        finished = now
    assert {record["status"] for record in read_records(FOLDER).values()} == {"converged"}
    krylane.run("study", "run", "d.yaml")
    assert finished.items() < stamps(FOLDER).items()
    assert statuses() == 1500 * ["converged"]
    assert list(FOLDER.rglob("*.tmp")) == []
