"""Multigrid's hierarchies, how its iterations grow, what a refresh saves, and its times on the CPU beside PETSc's."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

from cpu_table import fastest
from programs import Case, Timing, is_met, milliseconds, run, run_json
from table import Ratio, print_table

FEW_ROWS = 100_000
PEER_SECONDS = 15

# What the peers' manuals advise for large problems. Their defaults are several times slower in three dimensions.
PMIS = "-pc_hypre_boomeramg_coarsen_type PMIS -pc_hypre_boomeramg_interp_type ext+i -pc_hypre_boomeramg_P_max 4"
PEER_OPTIONS = {
    "gamg": ["", "-pc_gamg_threshold 0.02 -pc_gamg_threshold_scale 0.5"],
    "hypre": [PMIS, f"{PMIS} -pc_hypre_boomeramg_agg_nl 1"],
}


def hierarchy_row(case: Case, scratch: Path) -> list[object]:
    timing = case.krylane({}, type="amg")
    few = replace(case, system=scratch / f"few-{case.system.name}")
    run(case.build / "krylane", "generate", case.system.stem, few.system, "--rows", FEW_ROWS)
    before = few.krylane({}, type="amg").report["iterations"]
    setups = run_json(case.build / "krylane_refresh", case.system, case.method, "amg", case.repeats)
    found = timing.report["preconditioner"]
    return [
        case.name,
        timing,
        milliseconds(timing.setup_ms),
        found["levels"],
        f"{found['operator_complexity']:.2f}",
        before,
        Ratio(setups["refreshed"] / setups["fresh"]),
    ]


def print_hierarchy_table(cases: list[Case], scratch: Path) -> None:
    print_table(
        "Multigrid, in ms (iterations)",
        ["System", "Time", "Set-up", "Levels", "Complexity", f"Iterations at {FEW_ROWS:,} rows", "Refresh over set-up"],
        [hierarchy_row(case, scratch) for case in cases if case.system.stem != "small"],
    )


def time_petsc(case: Case, preconditioner: str, options: str) -> Timing | None:
    """None if it takes too long, or misses the tolerance."""
    command = ["timeout", PEER_SECONDS, *case.program("krylane_petsc"), case.system, case.method, preconditioner, 1]
    environment = os.environ | {"PETSC_OPTIONS": options}
    done = subprocess.run([str(word) for word in command], capture_output=True, check=False, env=environment)
    if done.returncode != 0:
        return None
    report = json.loads(done.stdout)
    return Timing(report) if is_met(report["relative_residual"]) else None


def peer_row(case: Case) -> list[object]:
    """Each peer goes on with its fastest options. The programs take turns, since other work comes and goes."""
    chosen: dict[str, str] = {}
    peers: dict[str, list[Timing]] = {name: [] for name in PEER_OPTIONS}
    for name, variants in PEER_OPTIONS.items():
        if tried := {options: timing for options in variants if (timing := time_petsc(case, name, options))}:
            chosen[name], timing = min(tried.items(), key=lambda entry: entry[1].total_ms)
            peers[name].append(timing)
    own = []
    for turn in range(case.repeats):
        for name, options in chosen.items():
            if turn > 0 and (timing := time_petsc(case, name, options)):
                peers[name].append(timing)
        own.append(replace(case, repeats=1).krylane({"backend": "cpu", "threads": 1}))
    ours = fastest(own)
    theirs = min((timing.total_ms for timings in peers.values() for timing in timings), default=1e3 * PEER_SECONDS)
    cells = [fastest(timings) if timings else "none" for timings in peers.values()]
    return [case.name, *cells, ours, ours.report["settings"]["preconditioner"]["type"], Ratio(theirs / ours.total_ms)]


def print_peer_table(cases: list[Case]) -> None:
    print_table(
        f"CPU ranks of one thread: {cases[0].ranks}. In ms (iterations)",
        ["System", "GAMG", "BoomerAMG", "Krylane", "Its choice", "Speed-up"],
        [peer_row(case) for case in cases if case.method != "bicg" and case.system.stem != "network"],
    )
