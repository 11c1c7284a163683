"""Multigrid on CPU ranks: beside PETSc's on two, its iterations and memory on up to 64, and a model of more."""

from dataclasses import replace
from pathlib import Path

from cost_model import print_cost_model
from multigrid_tables import print_peer_table
from programs import Case, Report, run
from rank_tables import ONE_THREAD
from table import print_table

RANKS = [1, 2, 4, 8, 16, 32, 64]
SCALED = {"star7", "plate5", "mesh", "reservoir", "beam", "convect"}
ROWS_A_RANK = 30_000


def solved(case: Case, ranks: int) -> Report:
    return replace(case, ranks=ranks, repeats=1).krylane(ONE_THREAD, type="amg").report


def weak_row(case: Case, scratch: Path) -> list[object]:
    cells: list[object] = [case.name]
    grown = replace(case, system=scratch / "grown.h5")
    for ranks in (1, 2, 8, 64):
        run(case.build / "krylane", "generate", case.system.stem, grown.system, "--rows", ranks * ROWS_A_RANK)
        report = solved(grown, ranks)
        peaks = report["bytes"]
        cells.append(f"{report['iterations']}, {peaks['peak_on_device'] / 1e6:.1f}, {peaks['peak_on_host'] / 1e6:.0f}")
    return [*cells, f"{report['halo']['rows'] / report['rows']:.0%}"]


def print_multigrid_on_ranks(cases: list[Case], scratch: Path) -> None:
    print_peer_table([replace(case, ranks=2) for case in cases if case.system.stem != "small"])
    scaled = [case for case in cases if case.system.stem in SCALED]
    print_table(
        "Iterations of multigrid by ranks",
        ["System", *map(str, RANKS)],
        [[case.name, *(solved(case, ranks)["iterations"] for ranks in RANKS)] for case in scaled],
    )
    print_table(
        f"{ROWS_A_RANK:,} rows a rank: iterations, and the largest rank's MB in the solver's arrays and in all",
        ["System", "1", "2", "8", "64", "Halo at 64"],
        [weak_row(case, scratch) for case in scaled if case.method != "bicg"],
    )
    for case in cases:
        if case.name == "star7":
            print_cost_model(solved(case, 4))
