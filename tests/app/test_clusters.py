"""What a cluster's machines differ in: allowed cores, file locks, inherited variables and GPUs at build time."""

import os
import subprocess
from pathlib import Path

import h5py
import pytest
from support import IS_SANITIZED, ROOT, Program, read_records, settings, write_deck

CORES = sorted(os.sched_getaffinity(0))
ON_CPU = settings("compute.backend=cpu")


@pytest.fixture(autouse=True)
def no_thread_count(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def threads_in(report):
    return report["settings"]["compute"]["threads"]


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
@pytest.mark.parametrize(("cores", "ranks", "threads"), [(1, 1, 1), (2, 1, 2), (2, 2, 1), (1, 2, 1)])
def test_threads_are_a_share_of_the_allowed_cores(krylane, problem, cores, ranks, threads):
    mask = ["taskset", "-c", ",".join(map(str, CORES[:cores]))]
    program = Program(krylane.binary, [*krylane.alone_or_on(ranks).launch, *mask])
    assert threads_in(program.report("solve", "p.h5", *ON_CPU)) == threads


def test_a_studys_worker_has_all_cores_under_omp_proc_bind(krylane, problem, monkeypatch):
    unbound = threads_in(krylane.report("solve", "p.h5", *ON_CPU))
    monkeypatch.setenv("OMP_PROC_BIND", "true")
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"compute.backend": ["cpu"]}})
    krylane.run("study", "run", "d.yaml")
    assert [threads_in(record) for record in read_records("d.study").values()] == [unbound]


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer must be the first library")
@pytest.mark.parametrize("error", ["ENOSYS", "ENOLCK", "524"])
def test_a_file_system_without_locks(krylane, problem, error):
    Path("flock.c").write_text(f"#include <errno.h>\nint flock(int file, int how) {{ errno = {error}; return -1; }}")
    subprocess.run(["cc", "-shared", "-fPIC", "flock.c", "-o", "flock.so"], check=True)
    with h5py.File("linked.h5", "w") as file:
        file["A"], file["b"] = h5py.ExternalLink("p.h5", "/A"), h5py.ExternalLink("p.h5", "/b")
    program = Program(krylane.binary, ["env", f"LD_PRELOAD={Path('flock.so').resolve()}"])
    write_deck("d.yaml", problem={"matrix": "linked.h5"}, study={"sweep": {"solver.rtol": [1e-4, 1e-6]}})
    for words in (["solve", "linked.h5"], ["check", "linked.result.h5"], ["study", "run", "d.yaml"]):
        program.run(*words)
    assert len(read_records("d.study")) == 2


def test_a_file_that_another_program_is_writing(krylane, problem):
    with h5py.File("p.h5", "a"):
        assert "still open for writing" in krylane.refusal("solve", "p.h5")


@pytest.mark.parametrize("offered", [[], ["PMIX_RANK=0"], ["PMI_SIZE=4", "PMI_RANK=0"]])
def test_a_command_in_an_interactive_step_is_no_rank(krylane, problem, offered):
    step = ["env", "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0", "SLURM_PTY_PORT=1", *offered]
    assert Program(krylane.binary, step).report("solve", "p.h5")["ranks"] == 1
    if not offered:
        assert Program(krylane.binary, [*step, *krylane.on(2).launch]).report("solve", "p.h5")["ranks"] == 2


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("", "80-real;90|"),
        ("9.0 8.0 9.0", "90;80|"),
        ("13.0", "100|"),
        ("6.1 8.0", "80|this machine's card of architecture 61 is left out"),
        ("7.0", "|this machine's card of architecture 70 is left out, since Krylane needs 75"),
    ],
)
def test_the_architectures_that_are_built_for(krylane, cards, expected):
    programs = {"nvidia-smi": f"printf '%s\\n' {cards}", "nvcc": "printf 'compute_%s\\n' 100 75 80 90"}
    for name, line in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{line}\n")
        Path(name).chmod(0o755)
    Path("ask.cmake").write_text(
        f'cmake_minimum_required(VERSION 3.22)\ninclude("{ROOT}/cmake/CudaArchitectures.cmake")\n'
        'choose_cuda_architectures(nvcc chosen why_not)\nmessage("${chosen}|${why_not}")\n'
    )
    found = os.environ | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    assert subprocess.run(["cmake", "-P", "ask.cmake"], env=found, capture_output=True, text=True).stderr.startswith(
        expected
    )
