"""A study's folder, as `krylane study collect` leaves it."""

import csv
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

OUTCOME = ["status", "iterations", "relative_residual", "setup_seconds", "solve_seconds", "message"]
CONVERGED = ("converged", "converged_to_rounding")
ONLY_HOW_TO_SOLVE = ("problem.partition", "problem.fields", "problem.preconditioning_")
TOLERANCES = ("solver.rtol", "solver.atol", "solver.norm", "solver.error_tolerance")


class BadInput(Exception):
    pass


def states_the_task(key: str) -> bool:
    """Times can be compared only among cases that agree in these keys. app/study/collect.cpp has the same rule."""
    return (key.startswith("problem.") and not key.startswith(ONLY_HOW_TO_SOLVE)) or key in TOLERANCES


@dataclass(frozen=True)
class Case:
    id: str
    values: dict[str, str]
    status: str
    message: str
    iterations: int | None
    setup: float
    solve: float
    report: dict[str, Any]

    @property
    def has_converged(self) -> bool:
        return self.status in CONVERGED

    @property
    def warnings(self) -> str:
        old_test = [] if "error_estimate" in self.report else ["judged by Krylane 1.0, on the residual alone"]
        return "; ".join([*self.report["warnings"], *old_test])

    @property
    def seconds(self) -> float:
        return self.setup + self.solve

    def describe(self, of_task: bool) -> str:
        return ", ".join(
            f"{key.split('.', 1)[1]} {value}"
            for key, value in self.values.items()
            if value and states_the_task(key) == of_task
        )


@dataclass(frozen=True)
class Study:
    name: str
    keys: list[str]
    cases: list[Case]

    def values_of(self, key: str) -> list[str]:
        return list(dict.fromkeys(case.values[key] for case in self.cases))

    def rankings(self) -> dict[str, list[Case]]:
        """The cases of each task, the fastest first, and once each."""
        tasks: dict[str, dict[str, Case]] = {}
        for case in self.cases:
            tasks.setdefault(case.describe(of_task=True), {}).setdefault(case.id, case)
        return {
            task: sorted(cases.values(), key=lambda case: (not case.has_converged, not case.report, case.seconds))
            for task, cases in tasks.items()
        }


def shorten_paths(rows: list[dict[str, str]], key: str) -> None:
    paths = [row for row in rows if row[key].startswith("/")]
    if paths:
        common = os.path.commonpath([Path(row[key].split(":/")[0]).parent for row in paths])
        for row in paths:
            row[key] = row[key].removeprefix(common).lstrip("/")


def read_case(folder: Path, row: dict[str, str], keys: list[str]) -> Case:
    has_run = row["iterations"] != ""
    return Case(
        row["id"],
        {key: row[key] for key in keys},
        row["status"],
        row["message"],
        int(row["iterations"]) if has_run else None,
        float(row["setup_seconds"] or 0),
        float(row["solve_seconds"] or 0),
        json.loads((folder / "cases" / f"{row['id']}.json").read_bytes()) if has_run else {},
    )


def load(folder: Path) -> Study:
    table = folder / "results.csv"
    try:
        with table.open(newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file, restval="")
            rows, headings = list(reader), list(reader.fieldnames or [])
        keys = headings[1 : headings.index("status")] if "status" in headings else []
        if headings[: 1 + len(keys) + len(OUTCOME)] != ["id", *keys, *OUTCOME] or not keys or not rows:
            raise ValueError("it is not a table of cases")
        for key in keys:
            shorten_paths(rows, key)
        return Study(folder.resolve().name, keys, [read_case(folder, row, keys) for row in rows])
    except (OSError, ValueError) as error:
        raise BadInput(f"{table}: cannot be used: {error}; `krylane study collect` writes it") from error
