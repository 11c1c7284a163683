"""tools/validate.py, also with programs that lie."""

import csv
import os
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
from problems import plate, tridiagonal, write_problem, write_slow_problem
from support import IS_SANITIZED, LAUNCHER, ROOT, Program, settings, skip_without_launcher, wait_for, write_deck

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a Python tool, over code that other tests run")
TOOL = Program(ROOT / "tools" / "validate.py", [sys.executable, "-B"])
ON_CPU = settings("compute.backend=cpu")

# Runs the program, and then spoils the first case of the study.
LIAR = """#!{python}
import json, pathlib, subprocess, sys
code = subprocess.run(["{program}", *sys.argv[1:]]).returncode
if sys.argv[1] == "study":
    import h5py
    folder = pathlib.Path(next(word for word in sys.argv if word.startswith("study.directory=")).split("=")[1])
    path = min(folder.glob("cases/*.json"))
    record = json.loads(path.read_text())
    with h5py.File(path.with_suffix(".result.h5"), "a") as result:
        {lie}
    path.write_text(json.dumps(record))
sys.exit(code)
"""


def validate(program, *words, expect=0):
    """What it printed, the rows of its CSV file, and the root of its XML."""
    done = TOOL.run("--program", program, *words, expect=expect)
    with Path("validation.csv").open(newline="", encoding="utf-8") as table:
        return done.stdout, list(csv.DictReader(table)), ElementTree.parse("validation.xml").getroot()


def liar(krylane, lie):
    Path("liar").write_text(LIAR.format(python=sys.executable, program=krylane.binary, lie=lie))
    Path("liar").chmod(0o755)
    return "./liar"


def test_a_folder_is_solved_in_every_way_that_fits(krylane):
    Path("m/rhs").mkdir(parents=True)
    write_problem("m/definite.h5", plate(8))
    scipy.io.mmwrite("m/drift.mtx", plate(8, 0.3))
    scipy.io.mmwrite("m/rhs/drift_b.mtx", np.ones((64, 1)))
    scipy.io.mmwrite("m/wide.mtx", plate(8)[:60])
    Path("m/README").write_text("no matrix")
    printed, rows, suites = validate(krylane.binary, "m")
    backends = [name for name, device in krylane.report("devices").items() if device["usable"]]

    def ways(system):
        found = [row for row in rows if row["system"] == system]
        assert {row["backend"] for row in found} == set(backends)
        assert {row["verdict"] for row in found} == {"agrees"}
        return [(row["method"], row["preconditioner"], row["storage"]) for row in found if row["backend"] == "cpu"]

    assert len(set(ways("definite"))) == 1 + 2 * (6 * 8 - 2)  # all but ilut with cg or minres
    assert len(set(ways("drift"))) == 1 + 2 * 4 * 7
    assert not any("cg" in way or "minres" in way or "icc" in way for way in ways("drift"))
    assert {Path(row["rhs"]).name for row in rows[:-1]} == {"a_times_ones", "drift_b.mtx"}
    assert rows[-1]["verdict"] == "skipped"
    for row in rows[: len(ways("definite"))]:
        assert float(row["residual"]) <= 1e-8
        assert float(row["difference"]) < 1e-5 < float(row["bound"]) < 1.1e-3
        assert float(row["speedup"]) == pytest.approx(float(row["eigen_seconds"]) / float(row["seconds"]))
    assert len(printed.splitlines()) == len(rows) + 2
    assert [suites.get(count) for count in ("tests", "failures", "errors", "skipped")] == [str(len(rows)), *"001"]


@pytest.mark.parametrize(
    ("lie", "keys", "message"),
    [
        ('result["x"][7] += 1e-4', [], "above the tolerance"),
        ('record["relative_residual"] /= 2', ["solver.max_iterations=2"], "the report gives a residual"),
    ],
    ids=["x", "residual"],
)
def test_one_wrong_answer_fails_it(krylane, problem, lie, keys, message):
    words = ["p.h5", *ON_CPU, *settings("preconditioner.type=jacobi", *keys)]
    printed, rows, suites = validate(liar(krylane, lie), *words, expect=1)
    (wrong,) = [row for row in rows if row["verdict"] == "DISAGREES"]
    assert message in wrong["message"]
    assert printed.count("DISAGREES: ") == 1
    assert [failure.get("message") for failure in suites.iter("failure")] == [wrong["message"]]


def test_a_deck_keeps_its_settings_but_not_its_study(krylane, problem):
    skip_without_launcher()
    study = {"sweep": {"solver.method": ["bicg"]}, "zip": {"solver.restart": [5, 6]}}
    write_deck("d.yaml", problem={"matrix": "p.h5"}, solver={"rtol": 1e-3}, study=study)
    words = ["d.yaml", "--ranks", "1,2", "--launcher", f"{LAUNCHER} -n", "--keep", "kept"]
    _, rows, _ = validate(krylane.binary, *words, *ON_CPU, *settings("preconditioner.type=none"))
    assert [row["ranks"] for row in rows] == 9 * ["1"] + 9 * ["2"]
    assert all(1e-6 < float(row["residual"]) <= 1e-3 for row in rows)
    kept = [krylane.report("check", path)["ranks"] for path in sorted(Path("kept").rglob("*.result.h5"))]
    assert kept == 9 * [1] + 9 * [2]


def test_falling_short_is_no_disagreement_unless_every_case_does(krylane, problem):
    _, rows, _ = validate(krylane.binary, "p.h5", *ON_CPU, *settings("solver.max_iterations=2"))
    assert {row["verdict"] for row in rows} == {"agrees", "unsolved"}
    _, rows, _ = validate(krylane.binary, "p.h5", *ON_CPU, *settings("solver.max_iterations=0"), expect=1)
    assert rows[-1]["message"].endswith("no case converged")


def test_what_was_not_run_does_not_pass(krylane, problem):
    words = ["p.h5", *ON_CPU, *settings("preconditioner.type=none"), "--keep", "kept"]
    validate(krylane.binary, *words)
    Path("idle").write_text(f'#!/bin/sh\n[ "$1" = study ] || exec "{krylane.binary}" "$@"')
    Path("idle").chmod(0o755)
    assert "only 0 of its 9 cases" in validate("./idle", *words, expect=3)[0]
    alone = ["--ranks", "4", "--launcher", "env -u"]  # which takes the count for a variable's name
    assert "asked for 4 ranks, and gave 1" in validate(krylane.binary, *words, *alone, expect=3)[0]
    write_problem("p.h5", problem[0], np.zeros(40))
    assert "nothing could be compared: b is zero" in validate(krylane.binary, *words, expect=1)[0]


def test_a_method_that_does_not_fit_skips_the_system(krylane, problem):
    write_problem("definite.h5", plate(4))
    _, rows, _ = validate(krylane.binary, "p.h5", "definite.h5", *ON_CPU, *settings("solver.method=cg"))
    assert [row["verdict"] for row in rows] == ["skipped", *15 * ["agrees"]]


def test_a_signal_leaves_reports_that_say_so(krylane, problem, monkeypatch):
    write_slow_problem("slow.h5", rows=300_000)
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").absolute()))
    with TOOL.started("--program", krylane.binary, "p.h5", "slow.h5", *ON_CPU) as process:
        wait_for(lambda: process.stdout.readline().startswith("p "))
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 130
    assert [suite.get("errors") for suite in ElementTree.parse("validation.xml").getroot()] == ["0", "1"]
    assert list(Path("scratch").iterdir()) == []


def test_a_bad_file_is_named_and_the_rest_go_on(krylane):
    name = os.fsdecode(b"=1+1 <\xfc\x1b>.h5")
    write_problem("good.h5", tridiagonal(5))
    Path("good.h5").rename(name)
    Path("bad.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n")
    printed, rows, suites = validate(krylane.binary, "bad.mtx", name, *ON_CPU, expect=2)
    assert (rows[0]["verdict"], rows[1]["verdict"]) == ("ERROR", "agrees")
    assert "bad.mtx" in rows[0]["message"]
    assert rows[1]["system"].startswith("'=1+1")
    assert "\x1b" not in printed
    assert suites.get("errors") == "1"


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["empty"], 2, "holds no file"),
        (["p.h5", "--csv", "p.h5"], 2, "must end in .csv"),
        (["p.h5", "--junit", "no/such.xml"], 3, "cannot be written"),
        (["p.h5", "--ranks", "2", "--launcher", "no-such-launcher"], 3, "give --launcher"),
        (["p.h5", "--ranks", "2", "--launcher", "env '"], 2, "quotes closed"),
        (["p.h5", "--program", "true"], 3, "printed no report"),
        (["p.h5", "--ranks", "0"], 2, "from 1 up"),
    ],
)
def test_refusals_come_before_any_work(krylane, problem, words, code, message):
    Path("empty").mkdir()
    done = TOOL.run("--program", krylane.binary, *words, expect=code)
    assert message in done.stderr
    assert done.stdout == ""
