"""The direct solver and auto's choice of it, as the program's user meets them."""

import os

import numpy as np
import pytest
import scipy.sparse
from problems import plate, read_x, residual, tridiagonal, write_problem
from support import confined, limits_memory, read_records, settings, write_deck

HAS_MUMPS = os.environ.get("KRYLANE_MUMPS") != "OFF"
needs_mumps = pytest.mark.skipif(not HAS_MUMPS, reason="built without MUMPS")


def test_auto_factors_a_bent_plate_if_it_can_and_says_why(krylane):
    a = plate(60) @ plate(60)
    b = np.random.default_rng(1).normal(size=(3600, 4))
    write_problem("p.h5", a, b)
    cpu = settings("compute.backend=cpu")
    report = krylane.report("solve", "p.h5", *cpu)
    assert residual(a, b, read_x("p.result.h5")) < 1e-8
    assert (report["preconditioner"]["type"] == "direct") == HAS_MUMPS
    assert ("a direct factorisation would take" in report["reason"]) == HAS_MUMPS
    assert krylane.report("inspect", "p.h5", *cpu)["reason"] == report["reason"]
    if HAS_MUMPS:
        assert (report["attempt"], report["columns_at_once"]) == (1, 4)
    else:
        message = krylane.refusal("solve", "p.h5", *settings("preconditioner.type=direct"))
        assert "direct needs MUMPS, and Krylane was built without it" in message


@needs_mumps
@limits_memory
def test_factors_that_would_not_fit_are_refused_with_their_figures(krylane):
    cube = scipy.sparse.kronsum(plate(50), tridiagonal(50, diagonal=2.0))
    write_problem("p.h5", cube + scipy.sparse.eye(50**3) * 1j, np.ones(50**3))
    keys = settings("preconditioner.type=direct", "compute.backend=cpu")
    message = confined(krylane, "--as=900000000").refusal("solve", "p.h5", *keys, expect=3)
    assert "entries in its factors and" in message
    assert "more bytes" in message


@needs_mumps
def test_a_sweep_keeps_its_factors_unless_it_compares_settings(krylane):
    write_problem("p.h5", plate(200), np.ones(200**2))
    deck = {"problem": {"matrix": "p.h5"}, "preconditioner": {"type": "direct"}}
    shifts = {"problem.diagonal_shift": [1, 1.0001]}
    for name, sweep in (("alone", shifts), ("compared", shifts | {"solver.rtol": [1e-8, 1e-9]})):
        write_deck(f"{name}.yaml", **deck, study={"sweep": sweep})
        krylane.run("study", "run", f"{name}.yaml")
        reused = {record["reused"] for record in read_records(f"{name}.study").values()}
        assert ("preconditioner" in reused) == (name == "alone")
