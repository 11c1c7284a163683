"""Markdown tables with a last row of geometric means."""

import statistics
from collections.abc import Sequence


class Ratio(float):
    """A cell that counts towards its column's mean."""

    def __str__(self) -> str:
        return f"{self:.2f}"


def print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    means = [
        Ratio(statistics.geometric_mean(ratios)) if (ratios := [c for c in column if isinstance(c, Ratio)]) else ""
        for column in zip(*rows, strict=True)
    ]
    last = [["Geometric mean", *means[1:]]] if any(means) else []
    print(f"\n{title}\n")
    for cells in [headings, ["---"] * len(headings), *rows, *last]:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
