"""Which matrices of a folder are solved with no settings, by Krylane, PETSc and SciPy. SciPy judges every x."""

import inspect
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from programs import TOLERANCE, Timing, is_met, milliseconds, run
from table import print_table


def residual(a: Any, b: Any, x: Any) -> float:
    return float(np.linalg.norm(b - a @ x) / np.linalg.norm(b))


def scipy_solves(a: Any, b: Any) -> bool:
    try:
        factors = scipy.sparse.linalg.spilu(a.tocsc())
    except RuntimeError:  # a zero pivot
        return False
    gmres = scipy.sparse.linalg.gmres
    tolerance = {"rtol" if "rtol" in inspect.signature(gmres).parameters else "tol": TOLERANCE, "atol": 0}
    inverse = scipy.sparse.linalg.LinearOperator(a.shape, factors.solve, dtype=a.dtype)
    with np.errstate(all="ignore"):
        return is_met(residual(a, b, gmres(a, b, M=inverse, restart=20, maxiter=500, **tolerance)[0]))


def petsc_solves(build: Path, problem: Path) -> bool:
    command = [str(build / "krylane_petsc"), str(problem), "gmres", "ilu", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "missing diagonal entry" in done.stderr:
        return False
    if done.returncode != 0:
        sys.exit(done.stderr)
    return is_met(json.loads(done.stdout)["relative_residual"])


def compare_on(build: Path, matrix: Path, scratch: Path) -> tuple[list[object], list[bool | None]]:
    """A row of the table, and whether each program solved it; None where PETSc, built for reals, cannot try."""
    a = 1.0 * scipy.sparse.csr_matrix(scipy.io.mmread(str(matrix)))
    b = a @ np.random.default_rng(1).uniform(0.5, 1.5, a.shape[0])
    problem, result, rhs = (scratch / name for name in ("problem.h5", "result.h5", "b.h5"))
    with h5py.File(rhs, "w") as file:
        file["b"] = b
    run(build / "krylane", "convert", matrix, problem, "--rhs", rhs)

    command = [str(build / "krylane"), "solve", str(problem), "--json", "-o", str(result)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{matrix}: {done.stderr}")
    report = json.loads(done.stdout)
    with h5py.File(result) as file:
        found = residual(a, b, file["x"][:])
    if report["status"] == "converged" and not is_met(found):
        sys.exit(f"{matrix}: Krylane says converged, but SciPy's residual is {found}")

    petsc = None if np.iscomplexobj(b) else petsc_solves(build, problem)
    solved = [done.returncode == 0 and is_met(found), petsc, scipy_solves(a, b)]
    row = [
        matrix.name.removesuffix(".gz").removesuffix(".mtx"),
        f"{report['rows']:,}",
        report["attempts"][report["attempt"] - 1]["name"] if solved[0] else report["status"],
        report["attempt"],
        f"{report['iterations']:,}",
        milliseconds(Timing(report).total_ms),
    ]
    return row, solved


def print_hard_table(build: Path, folder: Path) -> None:
    matrices = sorted([*folder.glob("*.mtx"), *folder.glob("*.mtx.gz")], key=lambda path: path.name.lower())
    if not matrices:
        sys.exit(f"{folder} holds no .mtx or .mtx.gz files")
    with tempfile.TemporaryDirectory() as scratch:
        results = [compare_on(build, matrix, Path(scratch)) for matrix in matrices]
    words = {True: "yes", False: "no", None: ""}
    rows = [[*row, *(words[peer] for peer in solved[1:])] for row, solved in results]
    ours, *peers = (
        f"{column.count(True)} of {len(column) - column.count(None)}"
        for column in zip(*(solved for _, solved in results), strict=True)
    )
    print_table(
        "With no settings",
        ["Matrix", "Rows", "Solved by", "Attempt", "Iterations", "ms", "PETSc", "SciPy"],
        [*rows, ["Solved", "", ours, "", "", "", *peers]],
    )
