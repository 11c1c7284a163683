"""Krylane's CPU back end beside PETSc."""

from programs import TEXTBOOK, TEXTBOOK_TEST, Case, Timing
from table import Ratio, print_table


def fastest(timings: list[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.total_ms)


def cpu_row(case: Case, rounds: int = 5) -> list[object]:
    """The programs take turns, since other work on the machine comes and goes. PETSc gets its better factors."""
    petsc, textbook, default = [], [], []
    for _ in range(rounds):
        petsc += [case.peer("krylane_petsc", factors) for factors in sorted({case.factors, "ilu"})]
        textbook.append(case.krylane({"backend": "cpu", "threads": 1}, TEXTBOOK_TEST, type=case.factors, **TEXTBOOK))
        default.append(case.krylane({"backend": "cpu", "threads": 2}))
    theirs, one, two = fastest(petsc), fastest(textbook), fastest(default)
    return [case.name, theirs, one, Ratio(theirs.total_ms / one.total_ms), two, Ratio(theirs.total_ms / two.total_ms)]


def print_cpu_table(cases: list[Case]) -> None:
    print_table(
        "The CPU, in ms (iterations)",
        ["System", "PETSc", "One thread, textbook", "Speed-up", "Two threads, defaults", "Speed-up"],
        [cpu_row(case) for case in cases],
    )
