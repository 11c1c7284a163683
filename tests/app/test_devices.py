"""What the program does with the GPU back end that it holds, with a card and without."""

import os

import pytest
from support import settings


@pytest.fixture
def gpu(krylane):
    """The name and the status of the GPU back end that is built, or None and an empty status."""
    built = [(name, status) for name, status in krylane.report("devices").items() if status["built"] and name != "cpu"]
    assert len(built) <= 1
    return built[0] if built else (None, {"usable": False})


@pytest.fixture
def no_card(monkeypatch):
    for name in ["CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"]:
        monkeypatch.setenv(name, "-1")


def test_the_back_end_that_cmake_chose_is_listed(krylane, gpu):
    if "KRYLANE_BUILT_GPU" not in os.environ:
        pytest.skip("ctest says which back end was built")
    assert (gpu[0] or "none") == os.environ["KRYLANE_BUILT_GPU"]


def test_auto_takes_a_usable_gpu(krylane, problem, gpu):
    name, status = gpu
    report = krylane.report("solve", "p.h5")
    assert report["settings"]["compute"]["backend"] == (name if status["usable"] else "cpu")
    assert any("ran on the CPU" in note for note in report["notes"]) != status["usable"]


def test_without_a_card_auto_says_why_it_took_the_cpu(krylane, problem, no_card, gpu):
    reason = f"{gpu[0]}: no device found" if gpu[0] else "built without a GPU back end"
    report = krylane.report("solve", "p.h5")
    assert (report["status"], report["settings"]["compute"]["backend"]) == ("converged", "cpu")
    assert any("ran on the CPU" in note and reason in note for note in report["notes"])
    assert reason in krylane.refusal("devices", "--test", expect=3)


@pytest.mark.parametrize("name", ["cuda", "hip"])
def test_a_named_back_end_never_falls_back(krylane, problem, no_card, gpu, name):
    reason = "no device found" if name == gpu[0] else "not built into this program"
    assert f"{name:<5} {'built' if name == gpu[0] else 'absent':<7} {reason}" in krylane.run("devices").stdout
    message = krylane.refusal("solve", "p.h5", *settings(f"compute.backend={name}"), expect=3)
    assert f"compute.backend: {name} cannot be used: {reason}" in message


def test_the_device_test_refuses_what_would_test_nothing(krylane):
    assert "cannot be cpu" in krylane.refusal("devices", "--test", *settings("compute.backend=cpu"))
    assert "--test" in krylane.refusal("devices", *settings("compute.graphs=false"))
    assert "solver.metod" in krylane.refusal("devices", "--test", *settings("solver.metod=cg"))


def test_a_card_passes_the_device_test(krylane, gpu):
    if not gpu[1]["usable"]:
        pytest.skip("no usable GPU")
    report = krylane.report("devices", "--test", *settings("preconditioner.schedule=per_level"))
    assert report["backend"] == gpu[0]
    assert len(report["trials"]) > 10
    assert [trial for trial in report["trials"] if not trial["agrees"]] == []
