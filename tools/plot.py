#!/usr/bin/env python3
"""Draws the convergence of result files as a picture, or a study's folder as one HTML page."""

import argparse
import json
import sys
from pathlib import Path

try:
    import h5py
    from plotting import figures, page, study
except ImportError as error:
    sys.exit(f"plot.py: {error}; it needs Matplotlib and h5py, as in: apt-get install python3-matplotlib python3-h5py")


def read_curves(path: Path) -> list[figures.Curve]:
    if not path.is_file():
        raise study.BadInput(f"{path}: there is no such file")
    no_result = f"{path}: is not a result of `krylane solve`"
    try:
        if not h5py.is_hdf5(path):
            raise study.BadInput(f"{no_result}, since it is not an HDF5 file")
        with h5py.File(path, locking=False) as file:  # Lustre and NFS may have no locks
            if "report" not in file.attrs or "history" not in file:
                raise study.BadInput(f"{no_result}, since it holds no report and history")
            report, history = json.loads(file.attrs["report"]), file["history"][:]
            name = report["attempts"][report["attempt"] - 1]["name"]
    except PermissionError as error:
        raise study.BadInput(f"{path}: cannot be read: permission denied") from error
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise study.BadInput(f"{no_result}, or is cut off or corrupt") from error
    columns = history.reshape(len(history), -1).T
    outcomes = report.get("columns", [report])
    return [
        figures.Curve(
            f"{path.name}{f', column {j + 1}' if len(columns) > 1 else ''}: {name}",
            list(enumerate(column)),
            outcome["status"],
        )
        for j, (column, outcome) in enumerate(zip(columns, outcomes, strict=True))
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="result files, or one study's folder")
    parser.add_argument("-o", "--output", type=Path, help="convergence.png, or report.html in the study, by default")
    parser.add_argument("--heat", nargs=2, metavar="KEY", help="the keys of the heat map's columns and rows")
    parser.add_argument("--along", metavar="KEY", help="the key that the probes are drawn against")
    args = parser.parse_args()
    args.is_study = any(path.is_dir() for path in args.inputs)
    if args.is_study and len(args.inputs) > 1:
        parser.error("give result files, or one study's folder")
    if (args.heat or args.along) and not args.is_study:
        parser.error(f"{'--heat' if args.heat else '--along'} needs a study's folder")
    endings = (".html",) if args.is_study else (".png", ".svg", ".pdf")
    args.output = args.output or (args.inputs[0] / "report.html" if args.is_study else Path("convergence.png"))
    if args.output.suffix.lower() not in endings:
        parser.error(f"{args.output}: the output's name must end in {' or '.join(endings)}")
    return args


def main() -> int:
    args = parse_arguments()
    try:
        if args.is_study:
            args.output.write_text(page.render(study.load(args.inputs[0]), args.heat, args.along), encoding="utf-8")
        else:
            figures.convergence([curve for path in args.inputs for curve in read_curves(path)]).savefig(args.output)
    except (study.BadInput, OSError) as error:
        print(f"plot.py: {error}", file=sys.stderr)
        return 2 if isinstance(error, study.BadInput) else 3
    print(f"wrote {args.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
