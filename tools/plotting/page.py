"""A study as one HTML page, which needs no other file and has no scripts."""

import base64
import io
from collections import Counter
from collections.abc import Iterable
from html import escape

from matplotlib.figure import Figure

from plotting import figures, probes
from plotting.study import BadInput, Case, Study

MOST_DRAWN_TASKS = 12
MOST_DRAWN_PROBES = 24
MOST_BARS = 20
MOST_CURVES = 8

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1a1a1a }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top }
img { display: block; width: 100%; max-width: 54rem; margin: 1rem 0 }
summary { cursor: pointer }
h2, td { overflow-wrap: break-word }
"""


def picture(figure: Figure, what: str) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg")
    return f'<img alt="{escape(what)}" src="data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}">'


def table(headings: list[str], rows: Iterable[list[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>\n"

    return "<table>" + line("th", headings) + "".join(line("td", row) for row in rows) + "</table>"


def times(case: Case) -> list[object]:
    return [*map(figures.duration, (case.seconds, case.setup, case.solve)), f"{case.iterations:,}"]


def task_section(task: str, cases: list[Case], is_drawn: bool) -> list[str]:
    solved = [case for case in cases if case.has_converged]
    failed = [case for case in cases if not case.has_converged]
    parts = [f"<h2>{escape(task or 'All cases')}</h2>"]
    if solved:
        headings = ["Rank", "Settings", "Time", "Set-up", "Solve", "Iterations", "Reused", "Case", "Warnings"]
        rows: list[list[object]] = [
            [k, case.describe(of_task=False), *times(case), case.report["reused"], case.id, case.warnings]
            for k, case in enumerate(solved, start=1)
        ]
        if not any(row[-1] for row in rows):
            headings, rows = headings[:-1], [row[:-1] for row in rows]
        parts.append(table(headings, rows[:MOST_BARS]))
        if rest := rows[MOST_BARS:]:
            parts.append(f"<details><summary>{len(rest)} slower cases</summary>{table(headings, rest)}</details>")
    if failed:
        rows = [[case.describe(of_task=False), case.status, case.message, case.id] for case in failed]
        parts.append(table(["Without an answer", "Status", "Why", "Case"], rows))
    if is_drawn and solved:
        parts.append(picture(figures.phases(solved[:MOST_BARS]), "Time by phase"))
    if is_drawn and (ran := [case for case in cases if case.report][:MOST_CURVES]):
        curves = [figures.Curve(c.describe(of_task=False) or c.id, c.report["history"], c.status) for c in ran]
        parts.append(picture(figures.convergence(curves), "Convergence of the fastest cases"))
    return parts


def heat_section(study: Study, keys: list[str] | None) -> list[str]:
    if keys and (len(set(keys)) < 2 or not set(keys) <= set(study.keys)):
        raise BadInput(f"--heat needs two of the keys that the study varies: {', '.join(study.keys)}")
    if len(study.keys) < 2:
        return ["<p>There is no heat map, since the study varies one key.</p>"]
    across, down = keys or sorted(study.keys, key=lambda key: -len(study.values_of(key)))[1::-1]
    return [
        "<h2>Heat map</h2>",
        "<p>A cell gives the least time of its cases that converged, and is grey if none did.</p>",
        picture(figures.heat_map(study, across, down), f"Time over {across} and {down}"),
    ]


def probe_section(study: Study, wanted: str | None) -> list[str]:
    names, along = probes.names(study), probes.swept_key(study, wanted)
    if wanted and not names:
        raise BadInput("--along needs a study with output.probes")
    parts = []
    for name in names[:MOST_DRAWN_PROBES]:
        response = probes.response(study, name, along)
        parts.append(f"<h2>Probe {escape(name)}</h2>")
        if response.gaps:
            parts.append(f"<p>A cross on the axis marks a solve without an answer: {response.gaps:,} in all.</p>")
        parts.append(picture(probes.draw(study, response, along), f"{name} over {along}"))
    if len(names) > MOST_DRAWN_PROBES:
        parts.append(f"<p>Only the first {MOST_DRAWN_PROBES} of the {len(names):,} probes have pictures.</p>")
    return parts


def render(study: Study, heat_keys: list[str] | None, along: str | None) -> str:
    rankings = study.rankings()
    statuses = Counter(case.status for cases in rankings.values() for case in cases)
    best: list[list[object]] = [
        [task, cases[0].describe(of_task=False), *times(cases[0])]
        if cases[0].has_converged
        else [task, "none has converged", "", "", "", ""]
        for task, cases in rankings.items()
    ]
    parts = [
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{escape(study.name)}</title><style>{STYLE}</style><h1>{escape(study.name)}</h1>",
        f"<p>{escape(', '.join(f'{count:,} {status}' for status, count in statuses.most_common()))}. A set-up that was "
        "reused counts as it was timed from nothing.</p>",
        *probe_section(study, along),
        "<h2>The best for each system</h2>",
        table(["System", "Settings", "Time", "Set-up", "Solve", "Iterations"], best),
        *heat_section(study, heat_keys),
    ]
    if len(rankings) > MOST_DRAWN_TASKS:
        parts.append(f"<p>Only the first {MOST_DRAWN_TASKS} of the {len(rankings):,} systems have pictures.</p>")
    for k, (task, cases) in enumerate(rankings.items()):
        parts += task_section(task, cases, is_drawn=k < MOST_DRAWN_TASKS)
    return "\n".join([*parts, "</html>\n"])
