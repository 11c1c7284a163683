#!/usr/bin/env python3
"""Solves each system in every way that fits it, and checks every answer against Eigen.

The exit code is 1 if an answer is wrong or a system got none, 2 for bad input, and 3 if the machine failed.
"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from validation import reports
from validation.outcome import Outcome, Refusal
from validation.runner import Runner
from validation.systems import System, find_systems


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def rank_counts(text: str) -> list[int]:
    return sorted({positive(count.strip()) for count in text.split(",")})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="decks, matrices, or folders of them")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a deck key for all cases; may be repeated")
    add("--ranks", type=rank_counts, default=[1], metavar="N,...", help="rank counts, such as 1,2,4; 1 by default")
    add("--launcher", default="mpiexec -n", metavar="COMMAND", help="what the count follows; 'mpiexec -n' by default")
    add("--reference", default="auto", choices=["auto", "residual", "direct", "iterative"], help="Eigen's part")
    add("--csv", type=Path, default=Path("validation.csv"), metavar="FILE", help="%(default)s by default")
    add("--junit", type=Path, default=Path("validation.xml"), metavar="FILE", help="%(default)s by default")
    add("--keep", type=Path, metavar="DIR", help="keep the result files there")
    add("--jobs", type=positive, default=1, metavar="N", help="systems at a time; more than one disturbs the speeds")
    add("--program", metavar="FILE", help="krylane; by default the one beside this tool, in build/ or on the PATH")
    args = parser.parse_intermixed_args()
    for path, ending in ((args.csv, ".csv"), (args.junit, ".xml")):
        if path.suffix.lower() != ending:
            parser.error(f"{path}: the name must end in {ending}")
    if bad := [assignment for assignment in args.set if assignment.startswith(("study", "output"))]:
        parser.error(f"--set {bad[0]}: the sections study and output are this tool's own")
    return args


def find_program(given: str | None) -> str:
    tool = Path(__file__)
    usual = os.pathsep.join(map(str, [tool.parent, tool.resolve().parents[1] / "build", *os.get_exec_path()]))
    if found := shutil.which(given) if given else shutil.which("krylane", path=usual):
        return found
    raise Refusal(f"{given or 'krylane'} was not found; build it with tools/run, or name it with --program", 2)


def require_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise Refusal(f"{path}: cannot be written", 3)


def validate(args: argparse.Namespace) -> int:
    for path in (args.csv, args.junit):
        require_writable(path)
    runner = Runner(find_program(args.program), args.set, args.ranks, args.launcher, args.reference, args.jobs)
    systems = find_systems(args.inputs)
    table = reports.Table(systems)
    outcomes: list[Outcome] = []

    def run(system: System) -> list[Outcome]:
        with tempfile.TemporaryDirectory(prefix="krylane-validate-") as scratch:
            return runner.validate(system, args.keep / system.folder_name if args.keep else Path(scratch))

    for path in (args.csv, args.junit):
        path.unlink(missing_ok=True)  # or a kill would leave an earlier verdict
    pool = ThreadPoolExecutor(args.jobs)
    finished = 0
    try:
        for future in [pool.submit(run, system) for system in systems]:
            while not wait([future], timeout=0.2).done:  # an endless wait can sleep through a signal
                pass
            found = future.result()
            outcomes += found
            finished += 1
            table.print(found)
    finally:
        runner.stop()
        pool.shutdown(cancel_futures=True)
        outcomes += [Outcome(system.name, "ERROR", "the run ended before it did") for system in systems[finished:]]
        reports.write_csv(args.csv, outcomes)
        reports.write_junit(args.junit, outcomes)
    reports.print_summary(outcomes, [args.csv, args.junit])
    if codes := [outcome.exit_code for outcome in outcomes if outcome.exit_code]:
        return min(codes)
    if not any(outcome.is_confirmed for outcome in outcomes):
        raise Refusal("every system was skipped, so nothing was checked", 2)
    return 0


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return validate(parse_arguments())
    except KeyboardInterrupt:
        print("validate: interrupted; the reports have the systems that were finished", file=sys.stderr)
        return 130
    except (Refusal, OSError) as error:
        print(f"validate: {reports.printable(str(error))}", file=sys.stderr)
        return error.exit_code if isinstance(error, Refusal) else 3


if __name__ == "__main__":
    sys.exit(main())
