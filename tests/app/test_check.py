import os
from pathlib import Path

import h5py
import pytest
import yaml
from support import settings, write_problem

MODES = ["residual", "direct", "iterative"]


@pytest.fixture
def solved(krylane, problem):
    krylane.run("solve", "p.h5")
    return problem


@pytest.mark.parametrize("mode", MODES)
def test_a_deck_and_the_command_give_one_verdict(krylane, problem, mode):
    during = krylane.report("solve", "p.h5", *settings(f"check.reference={mode}"))["check"]
    assert (during["mode"], during["verdict"]) == (mode, "agrees")
    assert krylane.report("check", "p.result.h5")["check"] == during


@pytest.mark.parametrize("mode", MODES)
def test_a_spoiled_x_disagrees(krylane, solved, mode):
    with h5py.File("p.result.h5", "a") as result:
        result["x"][7] += 1e-4
    report = krylane.report("check", "p.result.h5", "--reference", mode, expect=1)
    assert (report["status"], report["check"]["verdict"]) == ("reference_mismatch", "disagrees")


@pytest.mark.parametrize(("a_factor", "b_factor", "changed"), [(2, 1, "the matrix"), (1, 2, "b")])
def test_changed_inputs_are_refused(krylane, solved, a_factor, b_factor, changed):
    a, b = solved
    write_problem("p.h5", a_factor * a, b_factor * b)
    assert f"{changed} has changed" in krylane.refusal("check", "p.result.h5")


def test_a_name_in_latin_1_is_stored_whole(krylane, problem):
    name = Path("p.h5").rename(os.fsdecode(b"M\xfcller #1.h5"))
    krylane.report("solve", name, "-o", "r.h5")
    with h5py.File("r.h5") as result:
        assert yaml.safe_load(result.attrs["deck"])["problem"]["matrix"].endswith(b"/M\xfcller #1.h5:/A")
    assert krylane.report("check", "r.h5")["check"]["verdict"] == "agrees"


def test_a_moved_problem_can_be_named(krylane, solved):
    Path("p.h5").rename("moved.h5")
    assert "--problem" in krylane.refusal("check", "p.result.h5")
    assert krylane.report("check", "p.result.h5", "--problem", "moved.h5")["check"]["verdict"] == "agrees"
