"""Incomplete factors on several CPU ranks: beside PETSc, their memory and their iterations."""

import tempfile
from dataclasses import replace
from pathlib import Path

from cpu_table import fastest
from programs import Case, run
from table import Ratio, print_table

ONE_THREAD: dict[str, object] = {"backend": "cpu", "threads": 1}
RANKS = [1, 2, 4, 8, 16]


def speed_row(case: Case, rounds: int = 5) -> list[object]:
    """The programs take turns, since other work on the machine comes and goes."""
    usual, ilu, own = [], [], []
    for _ in range(rounds):
        usual.append(case.peer("krylane_petsc", case.factors))
        ilu.append(case.peer("krylane_petsc", "ilu") if case.factors != "ilu" else usual[-1])
        own.append(case.krylane(ONE_THREAD, type=case.factors))
    theirs, best, ours = fastest(usual), fastest(usual + ilu), fastest(own)
    return [case.name, theirs, ours, Ratio(theirs.total_ms / ours.total_ms), Ratio(best.total_ms / ours.total_ms)]


def memory_row(build: Path, family: str, method: str) -> list[object]:
    """The peak comes in set-up and the first iterations, so a loose tolerance shows it."""
    with tempfile.TemporaryDirectory() as folder:
        case = Case(build, Path(folder) / f"{family}.h5", method, 1)
        run(build / "krylane", "generate", family, case.system, "--rows", 5_000_000)
        keys: dict[str, object] = {"solver.rtol": 0.01, "output.file": Path(folder) / "x.h5"}
        keys["preconditioner.type"] = case.factors
        one, four = (replace(case, ranks=n).krylane(ONE_THREAD, keys).report["bytes"]["peak_on_host"] for n in (1, 4))
    return [case.name, f"{one / 1e6:,.0f}", f"{four / 1e6:,.0f}", f"{four / one:.0%}"]


def growth_row(case: Case, label: str, keys: dict[str, object]) -> list[object]:
    reports = [replace(case, ranks=n, repeats=1).krylane(ONE_THREAD, keys, type=case.factors).report for n in RANKS]
    share = reports[-1]["halo"]["rows"] / reports[-1]["rows"]
    return [case.name, label, *(report["iterations"] for report in reports), f"{share:.0%}"]


def growth_rows(case: Case) -> list[list[object]]:
    natural: dict[str, object] = {"preconditioner.ordering": "natural"}
    variants = {"natural": natural}
    if case.name in ("star7", "convect, gmres"):
        variants["overlap 1"] = natural | {"preconditioner.overlap": 1}
        variants["overlap 2"] = natural | {"preconditioner.overlap": 2}
        variants["multicolor"] = {"preconditioner.ordering": "multicolor"}
    if case.name in ("mesh", "network"):
        variants["METIS"] = natural | {"problem.partition": "metis"}
    return [growth_row(case, label, keys) for label, keys in variants.items()]


def print_rank_tables(cases: list[Case]) -> None:
    print_table(
        "Two ranks, in ms (iterations)",
        ["System", "PETSc", "Krylane", "Speed-up", "Over PETSc's faster factors"],
        [speed_row(replace(case, ranks=2)) for case in cases],
    )
    print_table(
        "Peak memory of a process at five million rows, in MB",
        ["System", "One rank", "The largest of four", "Share"],
        [memory_row(cases[0].build, *system) for system in [("star7", "cg"), ("box27", "cg"), ("convect", "gmres")]],
    )
    print_table(
        "Iterations by ranks",
        ["System", "With", *map(str, RANKS), "Halo at 16"],
        [row for case in cases if case.method != "bicg" for row in growth_rows(case)],
    )
