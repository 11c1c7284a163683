"""Runs Krylane and its peers side by side on the suite, and prints Markdown tables."""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chart
import gpu_tables
from cpu_table import print_cpu_table
from multigrid_ranks import print_multigrid_on_ranks
from multigrid_tables import print_hierarchy_table, print_peer_table
from programs import FOR_MULTIGRID, Case, run
from rank_tables import print_rank_tables
from study_tables import print_study_tables

SUITE_ROWS = {
    "star7": 8_000_000,
    "box27": 2_097_152,
    "plate5": 1_960_000,
    "elastic": 774_144,
    "mesh": 2_000_000,
    "network": 2_000_000,
    "small": 32_768,
    "convect": 4_096_000,
    "reservoir": 4_096_000,
    "stretched": 1_960_000,
    "beam": 743_904,
}

# The options that choose a table, with the others that each takes.
OF_SUITE = ("names", "suite", "scale")
GOES_WITH = {
    "hard": (),
    "ilut": (),
    "loads": (),
    "fem": ("cpu",),
    "sequences": ("scale",),
    "read": ("suite",),
    "study": OF_SUITE,
    "python": (*OF_SUITE, "cpu"),
    "amg": (*OF_SUITE, "cpu", "ranks"),
    "ranks": (*OF_SUITE, "cpu"),
    "cpu": OF_SUITE,
}


def generate(build: Path, folder: Path, names: list[str], scale: float) -> None:
    def write(name: str) -> None:
        run(build / "krylane", "generate", name, folder / f"{name}.h5", "--rows", round(scale * SUITE_ROWS[name]))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, names))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="*", help="systems to run; by default all that suit the table")
    parser.add_argument("--build", type=Path, required=True, help="the folder with the programs")
    parser.add_argument("--cpu", action="store_true", help="time the CPU back end beside PETSc, and not the GPU")
    parser.add_argument("--amg", action="store_true", help="time multigrid; with --cpu, beside GAMG and BoomerAMG")
    parser.add_argument("--ranks", action="store_true", help="the same on two ranks, and memory and iterations on more")
    parser.add_argument("--hard", type=Path, metavar="DIR", help="solve its Matrix Market files with no settings")
    parser.add_argument(
        "--fem", type=Path, metavar="DIR", help="solve its .h5 files with no settings; with --cpu, beside PETSc's best"
    )
    parser.add_argument("--ilut", type=Path, metavar="DIR", help="time ILUT on its .h5 files, on one core and on all")
    parser.add_argument("--loads", type=Path, metavar="DIR", help="solve its .h5 files for 32 load cases, beside MUMPS")
    parser.add_argument("--sequences", action="store_true", help="time 8 right-hand sides, and 100 changing matrices")
    parser.add_argument(
        "--python", action="store_true", help="time the module beside CuPy; with --cpu, beside C++, SciPy and PyAMG"
    )
    parser.add_argument("--read", action="store_true", help="time the readers of files, beside Eigen's")
    parser.add_argument("--study", action="store_true", help="time refreshes, a study beside lone runs, and tiny cases")
    parser.add_argument("--suite", type=Path, help="a folder that holds NAME.h5; by default they are generated")
    parser.add_argument(
        "--scale", type=float, help="multiplies the rows of generated systems; 1; on the CPU 0.03 or 0.1"
    )
    parser.add_argument("--repeats", type=int, default=3, help="Krylane's time is their median, and a peer's the best")
    parser.add_argument("--chart", type=Path, help="draw the GPU's times into this file, with Matplotlib")
    args = parser.parse_intermixed_args()
    if unknown := set(args.names) - set(SUITE_ROWS):
        parser.error(f"no such system: {', '.join(sorted(unknown))}; the suite has {', '.join(SUITE_ROWS)}")
    given = {option for option, value in vars(args).items() if value}
    table = next((option for option in GOES_WITH if option in given), None)
    if table and (others := given - {table, "build", "repeats", *GOES_WITH[table]}):
        parser.error(f"--{table} does not go with {', '.join(sorted(o if o == 'names' else f'--{o}' for o in others))}")
    args.cpu |= args.ranks
    is_of_factors = args.cpu and not (args.amg or args.python)
    left_out = (FOR_MULTIGRID if args.study or is_of_factors else set()) | ({"small"} if is_of_factors else set())
    args.names = args.names or [name for name in SUITE_ROWS if name not in left_out]
    args.scale = args.scale or (0.03 if is_of_factors else 0.1 if args.cpu else 1)
    return args


def print_python_tables(args: argparse.Namespace, scratch: Path) -> None:
    import python_tables

    paths = [(args.suite or scratch) / f"{name}.h5" for name in args.names]
    if args.cpu:
        python_tables.print_call_table(args.build, scratch, args.repeats)
    (python_tables.print_scipy_table if args.cpu else python_tables.print_cupy_table)(paths, args.repeats)


def main() -> None:
    args = parse_arguments()
    if args.hard:
        from hard_table import print_hard_table  # only these need SciPy or h5py

        print_hard_table(args.build, args.hard)
        return
    if args.fem:
        from fem_tables import print_fem_table

        print_fem_table(args.build, args.fem, args.repeats, args.cpu)
        return
    if args.ilut:
        from fem_tables import print_ilut_table

        print_ilut_table(args.build, args.ilut, args.repeats)
        return
    if args.loads:
        from fem_tables import print_loads_table

        print_loads_table(args.build, args.loads, args.repeats)
        return
    if args.sequences:
        from sequence_tables import print_sequence_tables

        with tempfile.TemporaryDirectory() as scratch:
            generate(args.build, Path(scratch), ["elastic", "box27", "plate5", "mesh"], args.scale)
            print_sequence_tables(args.build, Path(scratch), args.repeats)
        return
    if args.read:
        from read_tables import print_read_tables

        print_read_tables(args.build, args.suite, args.repeats)
        return
    device = "CPU" if args.cpu else "" if args.study or args.amg or args.python else gpu_tables.card_name(args.build)
    print(device)
    with tempfile.TemporaryDirectory() as scratch:
        if args.suite is None:
            generate(args.build, Path(scratch), args.names, args.scale)
        if args.python:
            print_python_tables(args, Path(scratch))
            return
        cases = [
            Case(args.build, (args.suite or Path(scratch)) / f"{name}.h5", method, args.repeats)
            for name in args.names
            for method in (("gmres", "bicg") if name == "convect" else ("cg",))
        ]
        if args.study:
            print_study_tables(cases)
            return
        if args.amg and args.ranks:
            print_multigrid_on_ranks(cases, Path(scratch))
            return
        if args.amg:
            print_peer_table(cases) if args.cpu else print_hierarchy_table(cases, Path(scratch))
            return
        if args.cpu:
            (print_rank_tables if args.ranks else print_cpu_table)(cases)
            return
        results = [gpu_tables.measure(case) for case in cases]
        gpu_tables.print_tables(results)
    if args.chart:
        chart.draw(results, device, args.chart)


if __name__ == "__main__":
    main()
