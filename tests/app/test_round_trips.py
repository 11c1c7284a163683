"""Random matrices and vectors come back exactly through every format. Files have no telling names."""

import os
import subprocess

import numpy as np
import pytest
import scipy.sparse
from problems import read_problem, write_problem
from support import settings, skip_without_library_for
from writers import MATRIX_WRITERS, VECTOR_WRITERS, pick, random_matrix, random_values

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
        b = random_values(pick(random, rows, (rows, 2), (rows, rows)), random)
        write_problem("p.h5", scipy.sparse.identity(rows))
        needed = write("in", b, random) or []
        krylane.run("convert", "p.h5", "out.h5", "--rhs", "in", *settings(*needed))
        assert np.array_equal(read_problem("out.h5")[1], b.ravel())


THROUGH_BINSPARSE = """
import binsparse, h5py
with h5py.File("p.h5") as ours, h5py.File("theirs.h5", "w") as theirs:
    for name in ours:
        tensor = binsparse.BinsparseTensor.parse(binsparse.HDF5BinsparseContainer(ours[name]))
        tensor.serialize(binsparse.HDF5BinsparseContainer(theirs.create_group(name)))
"""


@pytest.mark.skipif("KRYLANE_BINSPARSE_PYTHON" not in os.environ, reason="needs a Python with PyPI's binsparse")
@pytest.mark.parametrize(("factor", "columns"), [(1.0, 1), (1 + 2j, 2)])
def test_the_binsparse_package_reads_and_writes_problem_files(krylane, problem, factor, columns):
    a, b = factor * problem[0], factor * np.outer(problem[1], range(1, columns + 1))
    write_problem("in.h5", a, b)
    krylane.run("convert", "in.h5", "p.h5", "--force")
    subprocess.run([os.environ["KRYLANE_BINSPARSE_PYTHON"], "-c", THROUGH_BINSPARSE], check=True)
    krylane.run("convert", "theirs.h5", "out.h5")
    found, found_b = read_problem("out.h5")
    assert (found != a).nnz == 0
    assert np.array_equal(found_b, b.ravel())
