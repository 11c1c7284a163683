"""What right-hand sides gain from going together, and what a preconditioner's reuse gains over 100 matrices."""

from pathlib import Path

import h5py
import numpy as np
from programs import Timing, milliseconds, run_json
from table import Ratio, print_table

COLUMNS = 8
AMPLITUDES = (0.1, 2.0)  # by the last step, the coefficient has changed by e to these powers, up and down


def columns_row(build: Path, system: Path, repeats: int) -> list[object]:
    """One at a time, they would share the set-up too."""
    solve = [build / "krylane", "solve", system, "--json", "-o", "none", "--repeat", repeats]
    rows = run_json(*solve)["rows"]
    loads = system.with_suffix(".loads.h5")
    with h5py.File(loads, "w") as file:
        file["all"] = np.random.default_rng(1).uniform(-1, 1, (rows, COLUMNS))
        file["first"] = file["all"][:, 0]
    alone, together = (Timing(run_json(*solve, "--rhs", f"{loads}:/{name}")) for name in ("first", "all"))
    solving = COLUMNS * (alone.total_ms - alone.setup_ms)
    return [
        system.stem,
        alone,
        milliseconds(alone.setup_ms + solving),
        together,
        Ratio(solving / (together.total_ms - together.setup_ms)),
        Ratio((alone.setup_ms + solving) / together.total_ms),
    ]


def steps_row(build: Path, system: Path, amplitude: float) -> list[object]:
    rules = run_json(build / "krylane_sequence", system, "cg", "amg", amplitude)
    never, always, auto = (rules[name]["seconds"] for name in ("never", "always", "auto"))
    times = [milliseconds(1e3 * seconds) for seconds in (never, always, auto)]
    return [system.stem, amplitude, *times, rules["auto"]["setups"], Ratio(min(never, always) / auto)]


def print_sequence_tables(build: Path, folder: Path, repeats: int) -> None:
    print_table(
        f"{COLUMNS} right-hand sides with defaults, in ms (iterations)",
        ["System", "One", "One at a time", "Together", "Speed-up of the solves", "With the set-up"],
        [columns_row(build, folder / f"{name}.h5", repeats) for name in ("elastic", "box27")],
    )
    print_table(
        "100 steps with multigrid, in ms",
        ["System", "Amplitude", "never", "always", "auto", "Its set-ups", "Over the better"],
        [steps_row(build, folder / f"{name}.h5", size) for name in ("plate5", "mesh") for size in AMPLITUDES],
    )
