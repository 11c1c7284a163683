"""Random matrices and vectors come back exactly through every format. Files have no telling names."""

import os

import numpy as np
import pytest
import scipy.sparse
from problems import read_problem, write_problem
from support import settings, skip_without_library_for
from writers import MATRIX_WRITERS, VECTOR_WRITERS, pick, plain_text, random_matrix, random_values

SEEDS = range(int(os.environ.get("KRYLANE_SEEDS", "25")))


@pytest.mark.parametrize("write", MATRIX_WRITERS)
def test_matrices(krylane, write):
    skip_without_library_for(write.__name__)
    for seed in SEEDS:
        print("seed", seed)
        random = np.random.default_rng(seed)
        a = random_matrix(random)
        needed = write("in", a, random) or []
        krylane.run("convert", "in", "out.h5", *settings(*needed))
        found, b = read_problem("out.h5")
        assert b is None
        assert found.has_canonical_format
        assert found.dtype == a.dtype
        assert np.array_equal(found.toarray(), a.toarray())


@pytest.mark.parametrize("write", VECTOR_WRITERS)
def test_vectors(krylane, write):
    skip_without_library_for(write.__name__)
    for seed in SEEDS:
        print("seed", seed)
        random = np.random.default_rng(seed)
        rows = int(random.integers(3, 25))
        b = random_values(rows if write is plain_text else pick(random, rows, (rows, 2), (rows, rows)), random)
        write_problem("p.h5", scipy.sparse.identity(rows))
        needed = write("in", b, random) or []
        krylane.run("convert", "p.h5", "out.h5", "--rhs", "in", *settings(*needed))
        assert np.array_equal(read_problem("out.h5")[1], b.ravel())
