"""A study's probes, each drawn against a swept value."""

import math
import statistics
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plotting.figures import COLOURS, DASHES, MOST_NAMED_CURVES, MOST_TICKS, short
from plotting.study import CONVERGED, BadInput, Case, Study, states_the_task

WIDE_RANGE = 30


@dataclass(frozen=True)
class Response:
    """One probe over all cases. A value is NaN where there is none to trust."""

    name: str
    is_complex: bool
    curves: dict[str, dict[str, float]]  # by label, and then by the swept value

    @property
    def gaps(self) -> int:
        return sum(math.isnan(value) for curve in self.curves.values() for value in curve.values())


def names(study: Study) -> list[str]:
    return sorted({name for case in study.cases for name in case.report.get("probes", {})})


def numbers(texts: list[str]) -> list[float] | None:
    try:
        return [float(text) for text in texts]
    except ValueError:
        return None


def swept_key(study: Study, wanted: str | None) -> str:
    """Unless one is wanted: a key that changes the system, then one of numbers, then the one with the most values."""
    if wanted and wanted not in study.keys:
        raise BadInput(f"--along needs one of the keys that the study varies: {', '.join(study.keys)}")

    def merit(key: str) -> tuple[bool, bool, bool, int]:
        values = study.values_of(key)
        return len(values) > 1, states_the_task(key), numbers(values) is not None, len(values)

    return wanted or max(study.keys, key=merit)


def stored_values(case: Case, name: str) -> list[Any]:
    stored = case.report.get("probes", {}).get(name, [])
    return stored if isinstance(stored, list) else [stored]


def trusted_values(case: Case, name: str, as_modulus: bool) -> list[float]:
    values = []
    for stored, outcome in zip(stored_values(case, name), case.report.get("columns", [case.report]), strict=False):
        parts = [stored["re"], stored["im"]] if isinstance(stored, dict) else [stored]
        if outcome["status"] not in CONVERGED or None in parts:
            values.append(math.nan)
        else:
            values.append(math.hypot(*parts) if as_modulus else parts[0])
    return values


def response(study: Study, name: str, along: str) -> Response:
    """Each right-hand side and each setting of the other keys has a curve, unless such a key advances with `along`."""
    cases = [case for case in study.cases if case.status != "skipped"]
    steps = len({case.values[along] for case in cases})
    others = [key for key in study.keys if len({(case.values[along], case.values[key]) for case in cases}) > steps]
    is_complex = any(isinstance(value, dict) for case in cases for value in stored_values(case, name))
    columns = max(len(stored_values(case, name)) for case in cases)
    curves: dict[str, dict[str, float]] = {}
    for case in cases:
        label = [f"{key.split('.', 1)[1]} {case.values[key]}" for key in others if case.values[key]]
        for j, value in enumerate(trusted_values(case, name, is_complex) or columns * [math.nan], start=1):
            curves.setdefault(", ".join(label + [f"column {j}"] * (columns > 1)), {})[case.values[along]] = value
    return Response(name, is_complex, curves)


def spans_decades(values: list[float]) -> bool:
    return bool(values) and 0 < WIDE_RANGE * min(values) < max(values)


def lay_out(axes: Axes, texts: list[str]) -> dict[str, float]:
    """The place of each swept value on the horizontal axis."""
    values = numbers(texts)
    if values is None:
        step = math.ceil(len(texts) / MOST_TICKS)
        axes.set_xticks(range(0, len(texts), step), [short(text) for text in texts[::step]])
        if sum(len(short(text)) + 2 for text in texts) > 70:
            axes.tick_params("x", labelrotation=90)
        return {text: k for k, text in enumerate(texts)}
    if spans_decades(values) and statistics.median(values) < max(values) / 4:
        axes.set_xscale("log")
    return dict(zip(texts, values, strict=True))


def draw(study: Study, found: Response, along: str) -> Figure:
    labels = [label for label in found.curves if label][:MOST_NAMED_CURVES]
    figure = Figure(figsize=(8, 4 + 0.18 * len(labels)), layout="constrained")
    axes, key = figure.subplots(2, height_ratios=[3.6, 0.18 * len(labels) + 0.1])
    places = lay_out(axes, study.values_of(along))
    lines = {}
    for k, (label, curve) in enumerate(found.curves.items()):
        points = sorted((places[text], value) for text, value in curve.items())
        colour, dashes = COLOURS[k % len(COLOURS)], DASHES[k // len(COLOURS) % len(DASHES)]
        [lines[label]] = axes.plot(*zip(*points, strict=True), color=colour, linestyle=dashes, marker=".", markersize=4)
        if gaps := [place for place, value in points if math.isnan(value)]:
            axes.plot(gaps, [0] * len(gaps), "x", color=colour, transform=axes.get_xaxis_transform(), clip_on=False)
    if spans_decades([value for curve in found.curves.values() for value in curve.values() if not math.isnan(value)]):
        axes.set_yscale("log")
    # Matplotlib's own labels of a log axis are formulas, which are turned off for the sake of users' names.
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    axes.set(xlabel=along, ylabel=f"Modulus of {found.name}" if found.is_complex else found.name)
    axes.grid(color="#e5e5e5")
    title = f"The first {len(labels)} of {len(lines)}" if len(lines) > MOST_NAMED_CURVES else None
    handles, texts = [lines[label] for label in labels], [f" {label}" for label in labels]
    key.legend(handles, texts, loc="upper left", frameon=False, borderaxespad=0, title=title)
    key.axis("off")
    return figure
