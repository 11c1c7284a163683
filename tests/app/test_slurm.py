"""`study submit`: its script, and that script under a real Slurm."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import slurm_cluster
from problems import tridiagonal, write_problem, write_slow_problem
from slurm_cluster import ask
from support import (
    IS_SANITIZED,
    SLOWLY,
    Program,
    read_records,
    read_table,
    settings,
    skip_without_launcher,
    wait_for,
    write_deck,
)

AWKWARD = """it's a "$HOME" `touch hit` $(touch hit) 5%j \\ #1"""
SWEEP = {"solver.method": ["gmres", "bicg"], "problem.diagonal_shift": [0, 1, 2]}


@pytest.fixture(scope="module")
def slurm():
    os.environ["PATH"] += ":/usr/sbin"
    if IS_SANITIZED:
        pytest.skip("Slurm's turns take long, and reach no more of the program")
    if not all(map(shutil.which, slurm_cluster.PROGRAMS)):
        assert not os.environ.get("KRYLANE_NEEDS_SLURM"), "Slurm needs slurmctld, slurmd, slurm-client and munge"
        pytest.skip("starting Slurm needs its packages")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("SLURM", "PMI"))
        ]:  # of an allocation around the tests
            patch.delenv(name)
        patch.setenv("SLURM_CONF", f"{folder}/slurm.conf")
        with slurm_cluster.running(Path(folder)):
            yield


def finished_table(folder):
    wait_for(lambda: time.sleep(0.1) or not ask("squeue", "--noheader"), seconds=180)
    assert (Path(folder) / "results.csv").exists(), [log.read_text() for log in Path(folder).glob("logs/*")]
    return read_table(folder)


def script_for(krylane, **slurm):
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": SWEEP, "slurm": slurm})
    return krylane.run("study", "submit", "d.yaml", "--dry-run").stdout


def test_the_script_has_what_the_deck_asks_for(krylane, problem):
    keys = {"partition": "gpu", "account": 123, "time": "1-0", "ranks": 4, "gpus": 2, "jobs": 99}
    script = script_for(krylane, **keys, setup=["module purge", "module load cuda"], options=["--mem=8G", "-C h100"])
    directives = ["partition=gpu", "account=123", "time=1-0", "ntasks=4", "gpus=2", "array=0-5", "signal=B:USR1@300"]
    assert {f"#SBATCH --{text}" for text in directives} | {"#SBATCH -C h100"} <= set(script.splitlines())
    assert "\nmodule purge\nmodule load cuda\n" in script
    assert f"\n{krylane.binary} study run d.yaml" in script
    assert not Path("d.study").exists()
    assert "\n#SBATCH --time=UNLIMITED\n" in script_for(krylane, time="UNLIMITED")
    threads = settings("study.sweep.compute.threads=[1, 16, 4]")
    assert "\n#SBATCH --cpus-per-task=16\n" in krylane.run("study", "submit", "d.yaml", "--dry-run", *threads).stdout


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("time=2h", "takes minutes"),
        ("partition=a\ntouch hit", "study.slurm.partition cannot be"),
        ("options=[--mem=1G, touch hit]", "each is an option of sbatch"),
    ],
)
def test_what_sbatch_would_misread_is_refused(krylane, problem, key, expected):
    script_for(krylane)
    name, value = key.split("=", 1)
    words = settings(f"study.slurm={{{name}: {value}}}" if name == "options" else f"study.slurm.{key}")
    assert expected in krylane.refusal("study", "submit", "d.yaml", "--dry-run", *words)


def test_a_job_that_asked_for_gpus_and_finds_none(krylane, problem):
    hidden = {"SLURM_ARRAY_TASK_ID": "0", "CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": "-1"}
    done = subprocess.run(["bash", "-c", script_for(krylane, gpus=1)], env=os.environ | hidden, capture_output=True)
    assert done.returncode == 3
    assert b"asked for GPUs, but finds none" in done.stderr
    assert read_records("d.study") == {}


def test_an_array_with_awkward_names(krylane, slurm, monkeypatch):
    Path(AWKWARD).mkdir()
    monkeypatch.chdir(AWKWARD)
    program = Program(Path(shutil.copy(krylane.binary, "kry lane")).resolve())
    write_problem(f"{AWKWARD}.h5", tridiagonal(40, below=-1.5), list(range(40)))
    write_deck(f"{AWKWARD}.yaml", study={"sweep": SWEEP, "slurm": {"jobs": 3, "setup": "echo set up", "time": 10}})
    program.run("study", "submit", f"{AWKWARD}.yaml", *settings(f"problem.matrix={AWKWARD}.h5"))
    folder = Path(f"{AWKWARD}.study")
    assert [row["status"] for row in finished_table(folder)] == 6 * ["converged"]
    logs = [path.read_text() for path in sorted(folder.glob("logs/*.log"))]
    assert [(log.startswith("set up"), log.count("converged after")) for log in logs] == 3 * [(True, 2)] + [(True, 0)]
    assert list(Path("..").rglob("hit")) == []


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_job_near_its_limit_saves_and_requeues_itself(krylane, slurm, ranks):
    if ranks > 1:
        skip_without_launcher()
    write_slow_problem("p.h5", rows=40_000)
    study = {"sweep": {"problem.diagonal_shift": [1, 0]}, "slurm": {"jobs": 2, "ranks": ranks}}
    write_deck("d.yaml", problem={"matrix": "p.h5"}, **SLOWLY, output={"checkpoint_seconds": 0.1}, study=study)
    slow = krylane.run("study", "run", "d.yaml", "--dry-run", "--shard", "1/2").stdout.split()[0]
    job = re.search(r"job (\d+), an array", krylane.run("study", "submit", "d.yaml").stdout)[1]
    wait_for(Path(f"d.study/cases/{slow}.result.h5").exists)
    ask("scancel", "--batch", "--signal=USR1", f"{job}_1")

    assert [row["status"] for row in finished_table("d.study")] == 2 * ["converged"]
    record = read_records("d.study")[slow]
    assert (record["ranks"], record["resumed"]["runs"]) == (ranks, 1)
    assert [re.search(r"Restarts=(\d)", ask("scontrol", "show", "job", f"{job}_{k}"))[1] for k in (0, 1)] == ["0", "1"]


def test_a_job_that_slurm_refuses(krylane, slurm, problem):
    script_for(krylane, partition="nowhere")
    assert "invalid partition" in krylane.run("study", "submit", "d.yaml", expect=3).stderr.lower()


@pytest.mark.parametrize("mpi", ["none", "pmix", "pmi2"])
def test_inside_an_interactive_allocation(krylane, slurm, problem, mpi):
    skip_without_launcher()
    Path("job.sh").write_text(f"#!/bin/sh\n{krylane.binary} solve p.h5 --json -o none >batch.json\n")
    solve = f"{krylane.binary} solve p.h5 --json -o none"
    lines = [f"{solve} >typed.json", f"srun --overlap --mpi=pmix -n 2 {solve} >srun.json", "sbatch --wait -n 1 job.sh"]
    shown = slurm_cluster.in_terminal(["-n", "2", f"--mpi={mpi}"], "; ".join(lines))
    reports = [Path(f"{name}.json").read_text() for name in ("typed", "srun", "batch")]
    assert all(reports), shown
    assert [json.loads(report)["ranks"] for report in reports] == [1, 2, 1]


def test_a_study_that_is_submitted_from_an_allocation(krylane, slurm, problem):
    skip_without_launcher()
    script_for(krylane, ranks=2, jobs=1)
    shown = slurm_cluster.in_terminal(["-n", "1", "-c", "3"], f"{krylane.binary} study submit d.yaml")
    assert "submitted" in shown
    assert [row["status"] for row in finished_table("d.study")] == 6 * ["converged"]
    assert {record["ranks"] for record in read_records("d.study").values()} == {2}


@pytest.mark.parametrize(("ranks", "options"), [(2, ["--cpus-per-gpu=2"]), (4, [])])
def test_each_rank_has_a_gpu_on_its_node(krylane, slurm, problem, ranks, options):
    """Each rank shows its cards in place of solving, since they are not real."""
    deck = {"sweep": SWEEP, "slurm": {"ranks": ranks, "gpus": 2, "jobs": 1} | ({"options": options} if options else {})}
    write_deck("d.yaml", problem={"matrix": "p.h5"}, compute={"threads": 1}, study=deck)
    program = Program(Path(shutil.copy(krylane.binary, "copy")).resolve())
    shown = 'echo "$SLURM_PROCID:$CUDA_VISIBLE_DEVICES"'
    Path("stand-in").write_text(f"#!/bin/bash\n[[ $2 == collect ]] || ${{!#}} sh -c '{shown}' >>cards\n")
    Path("stand-in").chmod(0o755)
    program.run("study", "submit", "d.yaml", *settings("study.slurm.setup=test ! -e stand-in || mv stand-in copy"))
    wait_for(lambda: time.sleep(0.1) or not ask("squeue", "--noheader"))
    assert sorted(Path("cards").read_text().split()) == [f"{rank}:{2 * rank // ranks}" for rank in range(ranks)]
