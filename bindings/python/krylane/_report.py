"""What a solve says of itself: its report, its warnings and its failure."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

Report = dict[str, Any]


class ConvergenceError(RuntimeError):
    """The solve did not converge. `x` is the best that it found, and `report` says why."""

    def __init__(self, x: Any, report: Report) -> None:
        super().__init__(x, report)
        self.x = x
        self.report = report

    def __str__(self) -> str:
        return f"{self.report['status']}: {self.report['message']}"


class AccuracyWarning(UserWarning):
    """The solve converged, but x may not be what was wanted, as when A is singular."""


def nested(fields: Iterable[tuple[str, Any]], history: list[float]) -> Report:
    """From pairs of a JSON pointer and a value."""
    tree: Report = {}
    for pointer, value in fields:
        *path, name = pointer.split("/")[1:]
        branch = tree
        for step in path:
            branch = branch.setdefault(step, {})
        branch[name] = value
    report: Report = _with_lists(tree)
    return {"warnings": [], "notes": []} | report | {"history": history}


def _with_lists(branch: Any) -> Any:
    if not isinstance(branch, dict):
        return branch
    items = {name: _with_lists(value) for name, value in branch.items()}
    return list(items.values()) if "0" in items else items


def doubts(texts: Iterable[str]) -> list[str]:
    """The warnings that bear on x. A zero b is a slip in a file, but is ordinary in a program."""
    return [text for text in texts if not text.endswith("b is zero, so x is zero")]


def warn(text: str, category: type[Warning] = AccuracyWarning) -> None:
    """At the line that called this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)
