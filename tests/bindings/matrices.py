"""Systems for the tests of the Python module, and the peers that some of them need."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp


def grid(side, wind=0.0, dimensions=2):
    line = sp.diags([-1 - wind, 2.0, -1 + wind], [-1, 0, 1], shape=(side, side))
    a = line
    for _ in range(dimensions - 1):
        a = sp.kronsum(a, line)
    a = sp.csr_matrix(a)
    a.eliminate_zeros()
    return a


def field(rows):
    return 2 + np.cos(np.arange(rows))


def residual(a, x, b):
    return np.linalg.norm(a @ x - b) / np.linalg.norm(b)


def peer(name):
    """Skips the test without it, unless KRYLANE_NEEDS_PEERS lists it."""
    if name.split(".")[0] in os.environ.get("KRYLANE_NEEDS_PEERS", "").split():
        return importlib.import_module(name)
    return pytest.importorskip(name)


def run_python(*words, ranks=None):
    launcher = os.environ.get("KRYLANE_LAUNCHER")
    if ranks and not launcher:
        pytest.skip("needs an MPI launcher")
    command = [*([launcher, "-n", str(ranks)] if ranks else []), sys.executable, "-B", *map(str, words)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
