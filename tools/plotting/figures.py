"""The pictures. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import math
import textwrap
from dataclasses import dataclass

import matplotlib
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from plotting.study import Case, Study

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
DASHES = ["-", "--", ":", "-."]
MOST_NAMED_CURVES = 24
MOST_TICKS = 30

matplotlib.rcParams.update({"svg.fonttype": "none", "font.size": 9, "text.parse_math": False, "figure.dpi": 130})


@dataclass(frozen=True)
class Curve:
    label: str
    points: list[tuple[int, float | None]]
    status: str


def duration(seconds: float) -> str:
    return f"{1e3 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{2 if seconds < 100 else 0}f} s"


def convergence(curves: list[Curve]) -> Figure:
    named = min(len(curves), MOST_NAMED_CURVES)
    figure = Figure(figsize=(8, 4 + 0.18 * named), layout="constrained")
    axes, key = figure.subplots(2, height_ratios=[3.6, 0.18 * named + 0.1])
    lines = []
    for k, curve in enumerate(curves):
        points = [(i, math.log10(value)) for i, value in curve.points if value is not None and 0 < value < math.inf]
        lines += axes.plot(
            [i for i, _ in points],
            [exponent for _, exponent in points],
            color=COLOURS[k % len(COLOURS)],
            linestyle=DASHES[k // len(COLOURS) % len(DASHES)],
            marker="." if len(points) < 10 else None,
        )
    axes.set(xlabel="Iteration", ylabel="Relative residual")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(lambda exponent, _: f"1e{exponent:.0f}" if exponent else "1")
    axes.grid(color="#e5e5e5")
    # A leading space keeps Matplotlib from hiding a name that starts with an underscore.
    labels = [f" {curve.label}" + ("" if curve.status == "converged" else f" ({curve.status})") for curve in curves]
    title = f"The first {named} of {len(curves)}" if named < len(curves) else None
    key.legend(lines[:named], labels[:named], loc="upper left", frameon=False, borderaxespad=0, title=title)
    key.axis("off")
    return figure


def phases(cases: list[Case]) -> Figure:
    labels = [textwrap.fill(case.describe(of_task=False) or case.id, 55) for case in cases]
    figure = Figure(figsize=(8, 0.9 + 0.16 * len(cases) * (1.6 + max(label.count("\n") for label in labels))))
    figure.set_layout_engine("constrained")
    axes = figure.subplots()
    places = range(len(cases))
    unit, scale = ("ms", 1e3) if max(case.seconds for case in cases) < 1 else ("s", 1)
    setups = [scale * case.setup for case in cases]
    axes.barh(places, setups, color=COLOURS[4], label="Set-up")
    bars = axes.barh(places, [scale * case.solve for case in cases], left=setups, color=COLOURS[0], label="Solve")
    axes.bar_label(bars, [duration(case.seconds) for case in cases], padding=3)
    axes.set_yticks(places, labels)
    axes.set(xlabel=f"Time in {unit}", xlim=(0, 1.2 * scale * max(case.seconds for case in cases) or 1))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, borderaxespad=0)
    return figure


def heat_map(study: Study, across: str, down: str) -> Figure:
    """Each cell holds the least time of its cases that converged."""
    columns, rows = study.values_of(across), study.values_of(down)
    cells: dict[tuple[str, str], list[Case]] = {}
    for case in study.cases:
        cells.setdefault((case.values[across], case.values[down]), []).append(case)
    least = {
        place: min((c.seconds for c in cases if c.has_converged), default=math.nan) for place, cases in cells.items()
    }
    times = [seconds for seconds in least.values() if seconds > 0] or [1]
    norm = LogNorm(min(times), max(*times, 1.01 * min(times)))

    figure = Figure(figsize=(8, 1.6 + min(0.35 * len(rows), 8)), layout="constrained")
    axes = figure.subplots()
    axes.set_facecolor("#eeeeee")
    grid = [[least.get((column, row), math.nan) for column in columns] for row in rows]
    image = axes.imshow(grid, cmap="viridis_r", norm=norm, aspect="auto", interpolation="none")
    bar = figure.colorbar(
        image, label="Set-up and solve", ticks=[norm.vmin, math.sqrt(norm.vmin * norm.vmax), norm.vmax]
    )
    bar.ax.yaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    bar.minorticks_off()
    for axis, values, key in ((axes.xaxis, columns, across), (axes.yaxis, rows, down)):
        step = math.ceil(len(values) / MOST_TICKS)
        axis.set_ticks(range(0, len(values), step), [short(value) for value in values[::step]])
        axis.set_label_text(key)
    if sum(len(short(value)) + 2 for value in columns) > 70:
        axes.tick_params("x", labelrotation=90)
    if len(columns) <= 8 and len(rows) <= MOST_TICKS:
        for (column, row), seconds in least.items():
            statuses = {case.status for case in cells[column, row]}
            text = duration(seconds) if seconds > 0 else "skipped" if statuses == {"skipped"} else "failed"
            colour = "white" if seconds > 0 and norm(seconds) > 0.45 else "black"
            axes.text(columns.index(column), rows.index(row), text, ha="center", va="center", color=colour)
    return figure


def short(value: str) -> str:
    try:
        return f"{float(value):.4g}" if "." in value else value
    except ValueError:
        return value if len(value) <= 30 else "\N{HORIZONTAL ELLIPSIS}" + value[-29:]
