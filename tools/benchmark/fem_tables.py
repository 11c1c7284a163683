"""Tables for a folder of systems: defaults beside PETSc's best or on a GPU, many load cases, and ILUT's set-up."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from multigrid_tables import PMIS
from programs import Report, Timing, milliseconds, run_json
from table import Ratio, print_table

MUMPS = "-pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 100"
ONE_THREAD = ("compute.backend=cpu", "compute.threads=1")
LOAD_CASES = 32
RESIDUAL_OF_AN_ANSWER = 1e-6  # scaled by rows, since beside a penalty the plain residual of a wrong x is tiny


@dataclass(frozen=True)
class Peer:
    name: str
    method: str
    preconditioner: str
    options: str = ""


def peers_for(facts: Report, is_singular: bool) -> list[Peer]:
    """MUMPS comes first, and sets the time that the others get."""
    is_symmetric = facts["symmetry"] in ("symmetric", "complex_symmetric")
    factors = "cholesky" if is_symmetric else "lu"
    peers = [Peer("MUMPS", "preonly", factors, f"{MUMPS} -mat_mumps_icntl_24 {int(is_singular)}")]
    if facts["diagonal"]["zero"] > 0 or facts["scalar"] == "complex":
        return peers
    method = "cg" if is_symmetric else "gmres"
    multigrid = [Peer("BoomerAMG", method, "hypre", options) for options in (PMIS, "")]
    return [*peers, *multigrid, Peer("ICC", "cg", "icc") if is_symmetric else Peer("ILU", "gmres", "ilu")]


def time_peer(program: Path, system: Path, peer: Peer, repeats: int, seconds: float) -> Timing | None:
    command = ["timeout", seconds, program, system, peer.method, peer.preconditioner, repeats]
    environment = os.environ | {"PETSC_OPTIONS": peer.options, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run([str(word) for word in command], capture_output=True, check=False, env=environment)
    return Timing(json.loads(done.stdout)) if done.returncode == 0 else None


def has_null_space(system: Path) -> bool:
    with h5py.File(system) as file:
        return "nullspace" in file


def inspect(build: Path, system: Path) -> tuple[Report, Path]:
    """What is known of the matrix, and the build of PETSc that takes it."""
    facts = run_json(build / "krylane", "inspect", system, "--json", "--set", "preconditioner.type=none")
    return facts, build / ("krylane_petsc_complex" if facts["scalar"] == "complex" else "krylane_petsc")


def best_peer(build: Path, system: Path, repeats: int) -> tuple[str, Timing]:
    facts, program = inspect(build, system)
    answers: list[tuple[str, Timing]] = []
    seconds, residual = 600.0, RESIDUAL_OF_AN_ANSWER
    for peer in peers_for(facts, has_null_space(system)):
        start = time.perf_counter()
        timing = time_peer(program, system, peer, repeats, seconds)
        if timing is None or (found := timing.report["scaled_residual"]) is None:
            continue
        if peer.name == "MUMPS":
            residual = max(residual, 10 * found)  # rounding allows no less
        if found <= residual:
            answers.append((peer.name, timing))
            seconds = min(seconds, 1.2 * (time.perf_counter() - start))
    if not answers:
        sys.exit(f"{system}: PETSc has no answer")
    return min(answers, key=lambda answer: answer[1].total_ms)


def time_defaults(build: Path, system: Path, repeats: int, *settings: str) -> Timing:
    given = [*settings, *([f"problem.nullspace={system}:/nullspace"] if has_null_space(system) else [])]
    flags = [word for setting in given for word in ("--set", setting)]
    return Timing(run_json(build / "krylane", "solve", system, "--json", "-o", "none", "--repeat", repeats, *flags))


def describe(system: Path, timing: Timing) -> list[object]:
    report = timing.report
    choice = report["settings"]["preconditioner"]["type"]
    return [system.stem, f"{report['rows']:,}", choice, report["attempt"], timing]


def systems_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.h5")) or sys.exit(f"{folder} holds no .h5 files")


def print_fem_table(build: Path, folder: Path, repeats: int, on_cpu: bool) -> None:
    systems = systems_in(folder)
    headings = ["System", "Rows", "Choice", "Attempt", "Krylane"]
    if not on_cpu:
        rows = [describe(system, time_defaults(build, system, repeats)) for system in systems]
        print_table("Defaults, in ms (iterations)", headings, rows)
        return
    rows = []
    for system in systems:
        name, theirs = best_peer(build, system, repeats)
        ours = time_defaults(build, system, repeats, *ONE_THREAD)
        ratio = Ratio(theirs.total_ms / ours.total_ms)
        rows.append([*describe(system, ours), name, milliseconds(theirs.total_ms), ratio])
    print_table("Defaults on one thread, in ms (iterations)", [*headings, "PETSc's best", "Its time", "Speed-up"], rows)


def loads_row(build: Path, system: Path, repeats: int, scratch: Path) -> list[object]:
    facts, program = inspect(build, system)
    loads, deck = scratch / "loads.h5", scratch / "loads.yaml"
    with h5py.File(loads, "w") as file:
        file["b"] = np.random.default_rng(1).uniform(-1, 1, (facts["rows"], LOAD_CASES))
    deck.write_text(json.dumps({"problem": {"matrix": str(system.resolve()), "rhs": f"{loads}:/b"}}))
    theirs = time_peer(program, deck, peers_for(facts, has_null_space(system))[0], repeats, 600)
    if theirs is None:
        sys.exit(f"{system}: MUMPS has no answer")
    ours = time_defaults(build, system, repeats, *ONE_THREAD, f"problem.rhs={loads}:/b")
    residual = f"{theirs.report['relative_residual']:.1e}"
    return [*describe(system, ours), milliseconds(theirs.total_ms), residual, Ratio(ours.total_ms / theirs.total_ms)]


def print_loads_table(build: Path, folder: Path, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [loads_row(build, system, repeats, Path(scratch)) for system in systems_in(folder)]
    headings = ["System", "Rows", "Choice", "Attempt", "Krylane", "MUMPS", "Its first residual", "Times as long"]
    print_table(f"{LOAD_CASES} load cases on one thread, in ms (iterations)", headings, rows)


def print_ilut_table(build: Path, folder: Path, repeats: int) -> None:
    cores = len(os.sched_getaffinity(0))
    ilut = ("preconditioner.type=ilut", "preconditioner.ordering=amd", "preconditioner.matching=true")
    rows = []
    for system in systems_in(folder):
        one, every = (time_defaults(build, system, repeats, *ilut, f"compute.threads={n}") for n in (1, cores))
        times = [milliseconds(one.setup_ms), milliseconds(every.setup_ms), Ratio(one.setup_ms / every.setup_ms)]
        rows.append([system.stem, f"{one.report['preconditioner']['entries']:,}", *times])
    headings = ["Matrix", "Entries of the factors", "1 thread", f"{cores} threads", "Speed-up"]
    print_table("ILUT's set-up, in ms", headings, rows)
