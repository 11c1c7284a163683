"""Files whose values could be made up, or taken for something else, are read rightly or refused."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from problems import plate, read_problem, read_x, tridiagonal, write_problem
from support import settings, skip_without_library_for
from writers import PETSC_VECTOR, petsc_bytes

A = tridiagonal(6)
X = np.arange(1.0, 7)
B = A @ X
INTERLEAVED = slice(0, 6, 2), slice(1, 6, 2)


def read_b(krylane, source, *keys, rows=6):
    write_problem("p.h5", scipy.sparse.identity(rows))
    krylane.run("convert", "p.h5", "out.h5", "--rhs", source, *settings(*keys))
    return read_problem("out.h5")[1]


def refusal_of_b(krylane, source, rows=6):
    write_problem("p.h5", scipy.sparse.identity(rows))
    return krylane.refusal("solve", "p.h5", "--rhs", source)


def write_virtual(parts=INTERLEAVED):
    """in/b.h5 is made of in/0.h5 and in/1.h5, which it names without their folder."""
    Path("in").mkdir()
    layout = h5py.VirtualLayout((6,), "f8")
    for number, part in enumerate(parts):
        with h5py.File(f"in/{number}.h5", "w") as file:
            file["part"] = B[part]
        layout[part] = h5py.VirtualSource(f"{number}.h5", "part", B[part].shape)[:]
    with h5py.File("in/b.h5", "w") as file:
        file.create_virtual_dataset("b", layout)


def test_a_whole_virtual_dataset_is_read(krylane, monkeypatch):
    write_virtual()
    assert np.array_equal(read_b(krylane, "in/b.h5"), B)
    Path("elsewhere").mkdir()
    Path("in/1.h5").rename("elsewhere/1.h5")
    assert "1.h5:part', and that file is missing" in refusal_of_b(krylane, "in/b.h5")
    monkeypatch.setenv("HDF5_VDS_PREFIX", str(Path("elsewhere").resolve()))
    assert np.array_equal(read_b(krylane, "in/b.h5"), B)


@pytest.mark.parametrize(
    ("name", "dataset", "cause"),
    [
        ("other", {"data": [1.0, 2, 3]}, "is missing"),
        ("part", {"data": [1.0, 2]}, "is too short"),
        ("part", {"shape": 3, "dtype": "f8"}, "never written"),
    ],
)
def test_a_bad_source_of_a_virtual_dataset_is_named(krylane, name, dataset, cause):
    write_virtual()
    with h5py.File("in/1.h5", "w") as file:
        file.create_dataset(name, **dataset)
    message = refusal_of_b(krylane, "in/b.h5")
    assert "1.h5:part" in message
    assert cause in message


def test_overlapping_sources_hide_no_gap(krylane):
    write_virtual([slice(0, 3), slice(2, 5)])
    assert "some have no source" in refusal_of_b(krylane, "in/b.h5")


def test_only_the_mapped_chunks_of_a_source_must_be_written(krylane):
    with h5py.File("steps.h5", "w") as file:
        file.create_dataset("100%", (3, 6), "f8", chunks=(1, 4))[1] = B
    for step in (1, 2):
        layout = h5py.VirtualLayout((6,), "f8")
        layout[:] = h5py.VirtualSource("steps.h5", "100%%", (3, 6))[step]
        with h5py.File(f"{step}.h5", "w") as file:
            file.create_virtual_dataset("b", layout)
    assert np.array_equal(read_b(krylane, "1.h5"), B)
    assert "never written" in refusal_of_b(krylane, "2.h5")


def test_chunks_of_b_that_were_never_written_are_not_zeros(krylane):
    with h5py.File("b.h5", "w") as file:
        file.create_dataset("b", 6, "f8", chunks=(2,))[:4] = B[:4]
    assert "never written" in refusal_of_b(krylane, "b.h5")


def test_external_storage_must_be_whole(krylane):
    with h5py.File("b.h5", "w") as file:
        file.create_dataset("b", data=B, external=[("b.raw", 0, h5py.h5f.UNLIMITED)])
    assert np.array_equal(read_b(krylane, "b.h5"), B)
    Path("b.raw").write_bytes(B[:5].tobytes())
    assert "b.raw, which is cut off" in refusal_of_b(krylane, "b.h5")


@pytest.mark.parametrize("mark", [1, True])
def test_petsc_marks_complex_vectors_in_hdf5(krylane, mark):
    with h5py.File("b.h5", "w") as file:
        file["b"] = np.column_stack([B, X])
        file["b"].attrs["complex"] = mark
    assert np.array_equal(read_b(krylane, "b.h5"), B + 1j * X)


def test_the_parts_of_a_complex_number_may_have_capitals(krylane):
    with h5py.File("b.h5", "w") as file:
        file["b"] = np.array(list(zip(X, B, strict=True)), [("Im", "f8"), ("Re", "f8")])
    assert np.array_equal(read_b(krylane, "b.h5"), B + 1j * X)


@pytest.mark.parametrize("b", ["text", np.zeros(6, [("p", "f8"), ("q", "f8")])])
def test_a_b_that_cannot_be_read_is_not_replaced(krylane, b):
    write_problem("p.h5", A, b)
    assert "p.h5:/b: holds neither real nor complex numbers" in krylane.refusal("solve", "p.h5")


@pytest.mark.parametrize("b", ["text", np.zeros((0, 0)), np.array([B, "a cell"], object)])
def test_nor_is_one_in_a_mat_file(krylane, b):
    skip_without_library_for("matlab5")
    scipy.io.savemat("p.mat", {"A": A, "b": b})
    assert "p.mat:/b: holds neither" in krylane.refusal("solve", "p.mat")


@pytest.mark.parametrize(("name", "order"), [("A", 3), ("K", 6)])
def test_a_dense_matrix_is_not_passed_over_for_a_sparse_one(krylane, name, order):
    skip_without_library_for("matlab5")
    scipy.io.savemat("p.mat", {name: A.toarray(), "M": scipy.sparse.identity(order, format="csc"), "b": B})
    assert "several matrices" in krylane.refusal("solve", "p.mat")
    krylane.run("solve", f"p.mat:/{name}")
    assert read_x("p.result.h5") == pytest.approx(X)


@pytest.mark.parametrize("side", [1, 2, 3])
@pytest.mark.parametrize(("kind", "factor", "scalar"), [("symmetric", 1, ">f8"), ("hermitian", 0.6 + 0.8j, ">c16")])
def test_sbaij_is_completed_only_when_told(krylane, side, kind, factor, scalar):
    upper = factor * scipy.sparse.triu(plate(6), 1)
    a = (upper + upper.T.conj() + 4 * scipy.sparse.identity(36)).toarray()
    blocks = np.arange(36) // side
    stored = scipy.sparse.bsr_matrix(a * (blocks[:, None] <= blocks), blocksize=(side, side))
    Path("a.bin").write_bytes(petsc_bytes([stored], scalar=scalar))
    assert "set problem.petsc_triangle" in krylane.refusal("solve", "a.bin")
    for value, wanted in ((kind, a), ("triangular", stored.toarray())):
        krylane.run("convert", "a.bin", "out.h5", *settings(f"problem.petsc_triangle={value}"))
        assert np.array_equal(read_problem("out.h5")[0].toarray(), wanted)


ROUGH = np.sin(np.arange(1.0, 41))
VALUES = {"whole": np.arange(-20.0, 20), "ones": np.ones(40), "decimal": np.arange(40) / 100, "rough": 1e3 * ROUGH}


@pytest.mark.parametrize("factor", [1, 1 + 2j, 1j, 1 + 1e-8j, 1e-9 + 1j])
@pytest.mark.parametrize("name", VALUES)
def test_single_complex_values_are_not_taken_for_doubles(krylane, name, factor):
    b = factor * VALUES[name]
    Path("b.bin").write_bytes(petsc_bytes([b], scalar=">c8"))
    assert "problem.petsc_scalars to real or complex" in refusal_of_b(krylane, "b.bin", rows=40)
    assert np.array_equal(read_b(krylane, "b.bin", "problem.petsc_scalars=complex", rows=40), b.astype("c8"))


@pytest.mark.parametrize(("factor", "scalar"), [(1, ">f8"), (1, ">c16"), (1 + 2j, ">c16")])
@pytest.mark.parametrize("name", VALUES)
def test_doubles_need_no_key(krylane, name, factor, scalar):
    Path("b.bin").write_bytes(petsc_bytes([factor * VALUES[name]], scalar=scalar))
    assert np.array_equal(read_b(krylane, "b.bin", rows=40), factor * VALUES[name])


def test_round_real_parts_give_single_complex_values_away(krylane):
    Path("b.bin").write_bytes(petsc_bytes([np.exp(1j * np.pi * X)], scalar=">c8"))
    assert "problem.petsc_scalars" in refusal_of_b(krylane, "b.bin")


def test_a_penalty_needs_no_key(krylane):
    Path("a.bin").write_bytes(petsc_bytes([A + scipy.sparse.diags(1e30 * (X == 1))]))
    krylane.run("convert", "a.bin", "out.h5")
    assert read_problem("out.h5")[0][0, 0] == 1e30


def test_a_petsc_matrix_settles_the_type_of_its_b(krylane):
    Path("a.bin").write_bytes(petsc_bytes([A]))
    Path("b.bin").write_bytes(petsc_bytes([np.full(6, 2.0**-7)]))
    assert "problem.petsc_scalars" in refusal_of_b(krylane, "b.bin")
    krylane.run("solve", "a.bin", "--rhs", "b.bin")
    assert A @ read_x("a.result.h5") == pytest.approx(2.0**-7)


def quad_vector(values):
    def quad(value):
        bits = int(np.float64(abs(value)).view("u8"))
        return (int(value < 0) << 127 | (bits + (16383 - 1023 << 52) << 60 if bits else 0)).to_bytes(16, "big")

    return np.array([PETSC_VECTOR, len(values)], ">i4").tobytes() + b"".join(map(quad, values.view(float)))


@pytest.mark.parametrize("name", VALUES)
def test_quads_are_not_taken_for_complex_doubles(krylane, name):
    b = VALUES[name]
    Path("b.bin").write_bytes(quad_vector(b))
    assert "problem.petsc_scalars to complex or quad" in refusal_of_b(krylane, "b.bin", rows=40)
    assert np.array_equal(read_b(krylane, "b.bin", "problem.petsc_scalars=quad", rows=40), b)
    Path("b.bin").write_bytes(quad_vector(b + 1j * ROUGH))
    assert np.array_equal(read_b(krylane, "b.bin", rows=40), b + 1j * ROUGH)
