"""mpi4py and petsc4py. Their tests run in other processes, since importing either starts MPI."""

import importlib.util
import os
from pathlib import Path

import pytest
from matrices import run_python


def run_tests(name, needed, ranks):
    if importlib.util.find_spec(needed) is None and needed not in os.environ.get("KRYLANE_NEEDS_PEERS", ""):
        pytest.skip(f"needs {needed}")
    done = run_python("-m", "mpi4py", "-m", "pytest", "-qx", Path(__file__).with_name(name), ranks=ranks)
    assert done.stdout.count(" passed") == ranks


def test_mpi4py():
    run_tests("with_mpi4py.py", "mpi4py", 3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_petsc4py(ranks):
    run_tests("with_petsc4py.py", "petsc4py", ranks)
