"""output.probes: in a solve, on ranks, in a study's table and in its page."""

import base64
import json
import re
import sys
from html import escape
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from problems import plate, write_problem
from scipy.sparse.linalg import spsolve
from support import HAS_METIS, IS_SANITIZED, ROOT, Program, read_table, settings, write_deck

A = plate(12, drift=0.3).tocsc()
B = np.random.default_rng(1).normal(size=(144, 2))
C = np.arange(144) * (1 - 2j) + 3
X = spsolve(A, B)


@pytest.fixture
def files(krylane: Program) -> None:
    write_problem("p.h5", A, B[:, 0])
    with h5py.File("c.h5", "w") as file:
        file.update({"lift": C, "mean": np.full(144, 1 / 144), "short": C[1:], "two": B})


def as_complex(value: dict[str, float]) -> complex:
    return complex(value["re"], value["im"])


def test_values_are_reported_printed_and_stored(krylane: Program, files: None) -> None:
    probes = settings(
        "output.probes={7: 144, a/b: 1, mean: c.h5, lift: 'c.h5:/lift', off: 3}", "output.probes.off=none"
    )
    printed = krylane.run("solve", "p.h5", *probes).stdout
    with h5py.File("p.result.h5") as file:
        found = json.loads(file.attrs["report"])["probes"]
        Path("again.yaml").write_text(file.attrs["deck"])
    assert krylane.report("solve", "again.yaml")["probes"] == found
    assert float(re.findall(r"probe +a/b = (.*)", printed)[0]) == pytest.approx(X[0, 0], rel=1e-5)
    assert as_complex(found.pop("lift")) == pytest.approx(np.vdot(C, X[:, 0]))
    assert found == pytest.approx({"7": X[143, 0], "a/b": X[0, 0], "mean": X[:, 0].mean()})
    assert (
        "(not converged)" in krylane.run("solve", "again.yaml", *settings("solver.max_iterations=0"), expect=1).stdout
    )


@pytest.mark.parametrize("partition", ["rows", *HAS_METIS * ["metis"]])
def test_rows_are_the_users_on_ranks(krylane: Program, files: None, partition: str) -> None:
    keys = settings(f"problem.partition={partition}", "output.probes={first: 2, last: 140, lift: c.h5}")
    found = krylane.on(3).report("solve", "p.h5", "--rhs", "c.h5:/two", *keys)["probes"]
    assert found["first"] + found["last"] == pytest.approx([*X[1], *X[139]], rel=1e-5)
    assert list(map(as_complex, found["lift"])) == pytest.approx(C.conj() @ X, rel=1e-5)


def test_bad_probes_are_refused(krylane: Program, files: None) -> None:
    for probe, cause in {
        "tip=145": "is row 145, but",
        "tip=0": "a row counted from 1",
        "tip=1.5": "a row counted from 1",
        "tip=c.h5:/short": "its length is 143, but output.probes.tip must have a value for each of the matrix's 144",
        "tip=c.h5:/two": "has the shape (144, 2)",
        "tip=gone.h5": "as output.probes.tip",
        "u.x=1": "'u.x' cannot name a probe",
        "status=1": "has such a column already",
    }.items():
        assert cause in krylane.refusal("solve", "p.h5", *settings("output.probes." + probe))
    assert not Path("p.result.h5").exists()
    over_its_input = ["-o", "c.h5", "--force", *settings("output.probes.lift=c.h5")]
    assert "is an input of this run" in krylane.refusal("solve", "p.h5", *over_its_input)


def test_a_rerun_has_the_probes_as_they_are_now(krylane: Program, files: None) -> None:
    write_deck("d.yaml", problem={"matrix": "p.h5"}, study={"sweep": {"solver.max_iterations": [1000, 0]}})

    def column(name: str, *probes: str) -> float:
        krylane.run("study", "run", "d.yaml", *settings(*probes), expect=1)
        solved, failed = read_table("d.study")
        assert failed[name] == ""
        return float(solved[name])

    krylane.run("study", "run", "d.yaml", expect=1)
    assert column("tip", "output.probes.tip=5") == pytest.approx(X[4, 0])
    assert column("'+tip", "output.probes.+tip=6") == pytest.approx(X[5, 0])
    for scale in (1, 3):
        np.save("c.npy", scale * C)
        assert column("tip.im", "output.probes.tip=c.npy") == pytest.approx(scale * np.vdot(C, X[:, 0]).imag)


@pytest.mark.skipif(IS_SANITIZED, reason="the time goes into Python")
def test_a_frequency_sweep_is_right_and_is_drawn(krylane: Program) -> None:
    pytest.importorskip("matplotlib")
    odd = "<b>$x$"
    keys = settings(
        "study.sweep.problem.parameter=[0, 8.5, 23, 60]",
        "study.sweep.solver.max_iterations=[100, 0]",
        f"output.probes.{odd}=1",
    )
    krylane.run("study", "run", ROOT / "inputs" / "frequency_sweep.yaml", *keys, expect=1)
    k, m = (scipy.io.mmread(ROOT / "inputs" / "tower" / f"{name}.mtx").toarray() for name in ("stiffness", "mass"))
    for row in read_table("frequency_sweep.study")[::2]:
        w = float(row["problem.parameter"])
        roof = np.linalg.solve(k - w * w * m + 0.0005j * w * k, np.ones(8))[7]
        found = [float(row[f"roof.{part}"]) for part in ("re", "im", "abs")]
        assert found == pytest.approx([roof.real, roof.imag, abs(roof)], abs=1e-6 * abs(roof))

    Program(ROOT / "tools" / "plot.py", [sys.executable, "-B"]).run("frequency_sweep.study")
    page = Path("frequency_sweep.study/report.html").read_text()
    assert "<b>" not in page
    assert page.count("a solve without an answer: 4 in all") == 2
    assert f"Modulus of {escape(odd)}" in base64.b64decode(re.findall(r'base64,([^"]*)', page)[0]).decode()
