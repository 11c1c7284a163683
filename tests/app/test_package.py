"""The examples, built against the installed library."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import IS_SANITIZED, ROOT, Program

BUILD = Path(os.environ.get("KRYLANE", ROOT / "build" / "krylane")).resolve().parent


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    if IS_SANITIZED or not (BUILD / "cmake_install.cmake").exists():
        pytest.skip("needs a plain build folder to install from")
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    prefix = (folder / "first").rename(folder / "moved")
    flags = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
    configure = ["cmake", "-S", ROOT / "examples", "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", flags]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder


def test_time_steps_keep_the_heat_and_refresh(examples):
    steps = Program(examples / "time_steps").run().stdout.splitlines()
    assert len(steps) == 8
    assert all("heat 1000," in step for step in steps)
    assert [step.endswith("refreshed") for step in steps] == [False] + 7 * [True]
    peaks = [float(re.search(r"peak (\S+),", step)[1]) for step in steps]
    assert peaks[0] == pytest.approx(254.05, abs=0.01)  # 1000 times the lattice Green's function of 1 - Laplacian
    assert peaks == sorted(peaks, reverse=True)


@pytest.mark.parametrize("ranks", [1, 3])
def test_kokkos_views_are_solved_with(examples, ranks):
    if not (examples / "kokkos_ranks").exists() and not os.environ.get("KRYLANE_NEEDS_KOKKOS"):
        pytest.skip("needs Kokkos and MPI")
    output = Program(examples / "kokkos_ranks").on(ranks).run().stdout
    assert output.startswith("converged")
    assert float(output.split()[-1]) == pytest.approx(1 / 6, rel=1e-4)
