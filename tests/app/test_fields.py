"""problem.fields, and the model problem that has some."""

import re

import h5py
import numpy as np
import pytest
from problems import read_problem
from scipy.sparse.linalg import spsolve
from support import Program, settings


def read_fields(path: str) -> np.ndarray:
    with h5py.File(path) as file:
        return file["fields"][:]


def test_stokes_is_the_flow_through_a_duct(krylane: Program) -> None:
    krylane.run("generate", "stokes", "s.h5", "--rows", 2600)
    (a, b), is_pressure = read_problem("s.h5"), read_fields("s.h5") == 1
    assert abs(a - a.T).max() == 0
    assert np.array_equal(a.diagonal() == 0, is_pressure)
    assert a[is_pressure][:, is_pressure].nnz == 0
    side = 7
    layers = spsolve(a.tocsc(), b).reshape(-1, 4 * side * side - 2 * side)
    along_the_duct = np.roll(is_pressure[: layers.shape[1]], 1)
    speeds = layers[:, along_the_duct]
    assert speeds.mean(axis=1) == pytest.approx(1)
    assert speeds[-1].argmax() == side * side // 2
    assert speeds[-1].max() == pytest.approx(2.096, rel=0.1)  # of the series solution


def test_ranks_generate_the_same_stokes(krylane: Program) -> None:
    krylane.run("generate", "stokes", "one.h5", "--rows", 500)
    krylane.on(3).run("generate", "stokes", "three.h5", "--rows", 500)
    (a, b), (other_a, other_b) = read_problem("one.h5"), read_problem("three.h5")
    assert (a != other_a).nnz == 0
    assert np.array_equal(b, other_b)
    assert np.array_equal(read_fields("one.h5"), read_fields("three.h5"))


def test_fields_are_found_and_converted(krylane: Program, problem: object) -> None:
    fields = np.arange(40) % 2
    np.savetxt("f.txt", 1 - fields)
    with h5py.File("p.h5", "a") as file:
        file["fields"] = 1.0 * fields
    for keys, expected in (([], fields), (["problem.fields=f.txt"], 1 - fields)):
        assert "with fields" in krylane.run("convert", "p.h5", "out.h5", *settings(*keys)).stdout
        assert np.array_equal(read_fields("out.h5"), expected)
    assert "with fields" not in krylane.run("convert", "p.h5", "out.h5", *settings("problem.fields=none")).stdout


def test_bad_fields_are_refused(krylane: Program, problem: object) -> None:
    for fields, cause in (
        (np.zeros(39), "its length is 39, but problem.fields must have a value for each of the matrix's 40 rows"),
        (np.r_[np.zeros(39), 0.5], "row 40 (counted from 1) is 0.5, but a field is a whole number"),
        (np.r_[0, -1, np.zeros(38)], "row 2 (counted from 1) is -1"),
        (np.r_[0, np.nan, np.zeros(38)], "is nan"),
        (np.zeros((40, 2)), "has the shape (40, 2)"),
    ):
        np.save("f.npy", fields)
        assert cause in krylane.refusal("solve", "p.h5", *settings("problem.fields=f.npy"))
    with h5py.File("p.h5", "a") as file:
        file["fields"] = np.r_[np.zeros(39), 0.5]
    assert re.search("row 40 .* set problem.fields to none", krylane.refusal("solve", "p.h5"))
    with h5py.File("p.h5", "a") as file:
        file.move("fields", "old")
        file.move("old", "fields/temperature")
    assert "was not used as problem.fields" in " ".join(krylane.report("solve", "p.h5")["notes"])
