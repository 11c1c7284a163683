"""A model of one iteration of CG with multigrid on many GPUs, for a seven-point stencil.

The sizes and messages of the levels come from a report. The kernels' times were measured on one H200, and the network's
speeds are assumed.
"""

import math
from dataclasses import dataclass

from programs import Report
from table import print_table

KERNEL_SECONDS_PER_ROW = 0.233e-9  # of a whole iteration of star7, at 8 million rows
SMALL_SPMV_SECONDS = 9e-6  # an iteration at 30,000 rows with compute.graphs: false, over its 17 SpMVs
LINK_BYTES_PER_SECOND = 25e9
LATENCY_SECONDS = 2e-6
HOST_WAIT_SECONDS = 20e-6  # the device drains, the host polls, and the next kernel starts
ROWS_PER_RANK, COARSEST_ROWS = 5000, 1000  # the defaults on GPUs


@dataclass(frozen=True)
class Level:
    """One level's part in an iteration, for a rank with slabs on both sides."""

    coarsening: float  # its rows over those of the next
    entries_per_row: float
    exchanges: float
    bytes_per_face_row: float

    @staticmethod
    def measured(level: Report, coarser: Report, outer_spmvs: int) -> "Level":
        face = level["rows"] ** (2 / 3)
        return Level(
            level["rows"] / coarser["rows"],
            level["entries"] / level["rows"],
            level["most_messages"] / 2 + outer_spmvs,
            level["most_bytes"] / 2 / face + 8 * outer_spmvs,
        )


@dataclass(frozen=True)
class Model:
    finest: Level
    coarse: Level  # the second level stands for all below it
    all_reduces: float

    @staticmethod
    def measured(report: Report) -> "Model":
        first, second, third = report["preconditioner"]["hierarchy"][:3]
        sums = report["traffic"]["all_reduces"] / report["iterations"]
        return Model(Level.measured(first, second, 1), Level.measured(second, third, 0), sums)

    def levels(self, rows: float) -> list[tuple[Level, float]]:
        found: list[tuple[Level, float]] = []
        while rows > COARSEST_ROWS:
            found.append((self.coarse if found else self.finest, rows))
            rows /= found[-1][0].coarsening
        return found

    def seconds(self, gpus: int, all_rows: float, in_slabs: bool) -> float:
        """The kernels' time is shared among the levels by their SpMVs' entries. A halo hides behind its SpMV."""
        levels = self.levels(all_rows)
        weights = [level.exchanges * level.entries_per_row * rows for level, rows in levels]
        total = self.all_reduces * (2 * math.log2(gpus) * LATENCY_SECONDS + HOST_WAIT_SECONDS)
        for (level, rows), weight in zip(levels, weights, strict=True):
            ranks = max(min(gpus, rows // ROWS_PER_RANK), 1)
            kernels = KERNEL_SECONDS_PER_ROW * all_rows * weight / sum(weights) / ranks
            kernels += level.exchanges * SMALL_SPMV_SECONDS
            if ranks == 1:
                total += kernels
                continue
            # A block that is less than a plane sends each row to at most six others.
            faces = 2 * min(rows ** (2 / 3), 3 * rows / ranks) if in_slabs else 6 * (rows / ranks) ** (2 / 3)
            neighbours = 2 * math.ceil(ranks / rows ** (1 / 3)) if in_slabs else 26
            halo = level.exchanges * min(neighbours, ranks - 1) * LATENCY_SECONDS
            halo += faces * level.bytes_per_face_row / LINK_BYTES_PER_SECOND
            total += max(kernels, halo) + level.exchanges * HOST_WAIT_SECONDS
        return total


def model_row(model: Model, gpus: int) -> list[object]:
    cells: list[object] = [f"{gpus:,}"]
    for all_rows in (8e6 * gpus, 512e6):
        for in_slabs in (True, False):
            seconds = model.seconds(gpus, all_rows, in_slabs)
            cells.append(f"{1e3 * seconds:.2f} ({KERNEL_SECONDS_PER_ROW * all_rows / gpus / seconds:.0%})")
    return cells


def print_cost_model(report: Report) -> None:
    """The report is of star7, with slabs so thick that a rank has two neighbours on the first two levels."""
    model = Model.measured(report)
    print_table(
        f"One iteration of star7, measured on {report['ranks']} ranks, with {model.all_reduces:.1f} all-reduces",
        ["Level", "Rows over the next level's", "Entries a row", "Exchanges", "Bytes sent for each row of a face"],
        [
            [name, *(f"{figure:.1f}" for figure in vars(level).values())]
            for name, level in (("Finest", model.finest), ("Second", model.coarse))
        ],
    )
    print_table(
        "A model, not a measurement: ms an iteration (the parallel efficiency)",
        ["GPUs", "8 M rows each, slabs", "cubes", "512 M rows in all, slabs", "cubes"],
        [model_row(model, gpus) for gpus in (8, 64, 512, 4096)],
    )
