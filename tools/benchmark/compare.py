"""Runs Krylane and the cuSPARSE/cuBLAS baseline on the suite, and prints a Markdown table."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOLERANCE = 1e-8
SUITE_ROWS = {
    "star7": 8_000_000,
    "box27": 2_097_152,
    "plate5": 1_960_000,
    "elastic": 774_144,
    "mesh": 2_000_000,
    "network": 2_000_000,
    "small": 32_768,
    "convect": 4_096_000,
}
HEADINGS = (
    "System",
    "Method",
    "Baseline ILU(0)",
    "Krylane ILU(0) or ICC(0)",
    "of which set-up",
    "Speed-up",
    "Baseline Jacobi",
    "Krylane Jacobi",
)


@dataclass(frozen=True)
class Timing:
    setup_ms: float
    total_ms: float
    iterations: int

    def __str__(self) -> str:
        return f"{milliseconds(self.total_ms)} ({self.iterations:,})"


def milliseconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def run(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} ended with {done.returncode}: {done.stderr or done.stdout}")
    return done.stdout


def timing_of(report: dict[str, Any], case: str) -> Timing:
    """A run that missed the tolerance has no time. The baseline stops on its recurrence, so it gets a little room."""
    residual = report["relative_residual"]
    if residual is None or residual > 1.05 * TOLERANCE:
        sys.exit(f"{case}: the true residual is {residual}")
    setup, solve = report["seconds"]["setup"], report["seconds"]["solve"]
    return Timing(1e3 * setup, 1e3 * (setup + solve), report["iterations"])


def time_krylane(build: Path, system: Path, method: str, preconditioner: str, repeats: int) -> Timing:
    settings = {
        "compute.backend": "cuda",
        "solver.method": method,
        "preconditioner.type": preconditioner,
        "preconditioner.ordering": "natural",
        "preconditioner.shift": "none",
        "output.file": "none",
    }
    flags = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    report = run(build / "krylane", "solve", system, "--json", "--repeat", repeats, *flags)
    return timing_of(json.loads(report), f"Krylane on {system.stem}")


def time_baseline(build: Path, system: Path, method: str, preconditioner: str, repeats: int) -> Timing:
    report = run(build / "krylane_baseline", system, method, preconditioner, repeats)
    return timing_of(json.loads(report), f"the baseline on {system.stem}")


def generate(build: Path, folder: Path, names: list[str], scale: float) -> None:
    def write(name: str) -> None:
        run(build / "krylane", "generate", name, folder / f"{name}.h5", "--rows", round(scale * SUITE_ROWS[name]))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, names))


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compare(args: argparse.Namespace, folder: Path) -> None:
    print_row(HEADINGS)
    print_row("---" for _ in HEADINGS)
    speedups = []
    for name in args.names:
        for method in ("gmres", "bicg") if name == "convect" else ("cg",):
            case = (args.build, folder / f"{name}.h5", method)
            theirs = time_baseline(*case, "ilu", args.baseline_repeats)
            ours = time_krylane(*case, "icc" if method == "cg" else "ilu", args.repeats)
            speedups.append(theirs.total_ms / ours.total_ms)
            jacobi = time_baseline(*case, "jacobi", args.baseline_repeats), time_krylane(*case, "jacobi", args.repeats)
            print_row((name, method, theirs, ours, milliseconds(ours.setup_ms), f"{speedups[-1]:.2f}", *jacobi))
    print(f"\nGeometric mean of the speed-ups: {statistics.geometric_mean(speedups):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SUITE_ROWS), help="systems to run; all by default")
    parser.add_argument("--build", type=Path, required=True, help="the folder with the programs")
    parser.add_argument("--suite", type=Path, help="a folder that holds NAME.h5; by default they are generated")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the rows of generated systems")
    parser.add_argument("--repeats", type=int, default=3, help="Krylane's time is the median of this many")
    parser.add_argument("--baseline-repeats", type=int, default=2, help="the baseline's is the fastest of this many")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(SUITE_ROWS):
        parser.error(f"no such system: {', '.join(sorted(unknown))}; the suite has {', '.join(SUITE_ROWS)}")
    card = json.loads(run(args.build / "krylane", "devices", "--json"))["cuda"]
    if not card["usable"]:
        sys.exit(f"the benchmark needs a CUDA device: {card['description']}")
    print(f"{card['description']}: set-up plus solve in ms (iterations)\n")
    with tempfile.TemporaryDirectory() as scratch:
        if args.suite is None:
            generate(args.build, Path(scratch), args.names, args.scale)
        compare(args, args.suite or Path(scratch))


if __name__ == "__main__":
    main()
