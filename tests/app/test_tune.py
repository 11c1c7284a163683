"""`tune`. Which candidate wins is a matter of time, so only wide gaps are asserted."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from problems import tridiagonal, write_problem
from support import settings, write_deck


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_deck_keeps_what_was_given_and_solves_from_elsewhere(krylane, problem, ranks):
    write_deck("d.yaml", problem={"matrix": "p.h5"}, solver={"rtol": 1e-6, "method": "gmres"})
    Path("out").mkdir()
    words = ["tune", "d.yaml", "-o", "out/best.yaml", *settings("compute.storage=csr")]
    printed = krylane.alone_or_on(ranks).run(*words).stdout
    assert "type jacobi" in printed
    assert "method " not in printed
    given = krylane.report("solve", "out/best.yaml")["settings"]
    assert (given["solver"]["rtol"], given["solver"]["method"], given["compute"]["storage"]) == (1e-6, "gmres", "csr")


def test_slow_candidates_are_cut_off(krylane):
    """ICC is exact on a chain, where Jacobi needs as many iterations as rows."""
    write_problem("p.h5", tridiagonal(20_000, diagonal=2.0), np.linspace(0, 1, 20_000))
    words = settings("solver.rtol=1e-5", "solver.max_iterations=1e6", "preconditioner.ordering=natural")
    printed = krylane.run("tune", "p.h5", "-o", "best.yaml", *words, *settings("compute.backend=cpu")).stdout
    assert next(line for line in printed.splitlines() if "type jacobi" in line).startswith("cut off")
    assert krylane.report("solve", "best.yaml")["iterations"] < 5


def test_it_finds_settings_where_the_given_ones_fail(krylane):
    krylane.run("generate", "plate5", "p.h5", "--rows", 36)
    words = settings(
        "solver.method=cg", "preconditioner.type=icc", "preconditioner.ordering=natural", "solver.max_iterations=7"
    )
    words += settings("solver.error_tolerance=none")
    krylane.run("solve", "p.h5", *words, expect=1)
    assert "did not converge" in krylane.run("tune", "p.h5", "-o", "best.yaml", *words).stdout
    assert yaml.safe_load(Path("best.yaml").read_text())["preconditioner"]["fill"] > 0
    krylane.run("solve", "best.yaml")


def test_no_deck_is_written_if_nothing_converges(krylane, problem):
    done = krylane.run("tune", "p.h5", "-o", "best.yaml", *settings("solver.max_iterations=0"), expect=1)
    assert "nothing converged" in done.stderr
    assert not Path("best.yaml").exists()


def test_refusals(krylane, problem):
    write_deck("d.yaml", problem={"matrix": "p.h5"})
    assert "would be overwritten" in krylane.refusal("tune", "d.yaml", "-o", "d.yaml")
    assert "must end in .yaml" in krylane.refusal("tune", "d.yaml", "-o", "best.txt")
    assert "--budget" in krylane.refusal("tune", "d.yaml", "-o", "best.yaml", "--budget", 0)
