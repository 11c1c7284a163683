"""Finding a system in a file, and asking for what the file cannot tell."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from problems import read_problem, read_x, tridiagonal
from support import settings, skip_without_library_for
from writers import petsc_bytes

A = tridiagonal(6, below=-2.0)
X = np.arange(1.0, 7)
OWN_NAMES = "problem.datasets={pointers: ia, indices: ja, values: a}"


def write_scipy_group(name="K", a=A, mode="w", **attributes):
    with h5py.File("m.h5", mode) as file:
        group = file.require_group(name)
        group["indptr"], group["indices"], group["data"] = a.indptr, a.indices, a.data
        group.attrs.update(attributes)


def write_datasets(**arrays):
    with h5py.File("m.h5", "w") as file:
        file.update(arrays)


def converted(krylane, source, *assignments):
    krylane.run("convert", source, "out.h5", *settings(*assignments))
    return read_problem("out.h5")[0].toarray()


def test_csr_against_csc_is_asked_for(krylane):
    write_scipy_group(shape=A.shape)
    message = krylane.refusal("solve", "m.h5")
    assert "m.h5:/K" in message
    assert "problem.layout" in message
    assert np.array_equal(converted(krylane, "m.h5", "problem.layout=csr"), A.toarray())
    assert np.array_equal(converted(krylane, "m.h5", "problem.layout=csc"), A.toarray().T)


def test_the_order_of_a_dense_dataset_is_asked_for(krylane):
    write_datasets(A=A.toarray())
    assert "problem.layout" in krylane.refusal("solve", "m.h5")


def test_markers_and_keys_must_agree(krylane):
    write_scipy_group(format="csc")
    assert "says that this is csc" in krylane.refusal("solve", "m.h5", *settings("problem.layout=csr"))
    write_scipy_group(format="csc", h5sparse_format="csr")
    assert "both as csc and as csr" in krylane.refusal("solve", "m.h5")


@pytest.mark.parametrize("first_pointer", [0, 1])
def test_a_fortran_file_leads_to_the_keys_that_it_needs(krylane, first_pointer):
    write_datasets(ia=A.indptr + first_pointer, ja=A.indices + 1, a=A.data, b=A @ X)
    message = krylane.refusal("solve", "m.h5")
    assert "/a, /b, /ia, /ja" in message
    assert "problem.datasets" in message
    assert "problem.layout" in krylane.refusal("solve", "m.h5", *settings(OWN_NAMES))
    keys = [OWN_NAMES, "problem.layout=csr"]
    assert "problem.index_base: 1" in krylane.refusal("solve", "m.h5", *settings(*keys))
    report = krylane.report("solve", "m.h5", *settings(*keys, "problem.index_base=1"))
    assert "taken to be 6 by 6" in report["notes"][0]
    assert read_x("m.result.h5") == pytest.approx(X)
    assert krylane.report("check", "m.result.h5")["check"]["verdict"] == "agrees"


def test_a_misspelt_dataset_is_shown_beside_those_there_are(krylane):
    write_datasets(ia=A.indptr, JA=A.indices, a=A.data)
    assert "(ia, ja, a), but /JA, /a, /ia" in krylane.refusal("solve", "m.h5", *settings(OWN_NAMES))


def test_coordinates_without_a_shape_must_show_their_base(krylane):
    entries = A.tocoo()
    write_datasets(row=entries.row + 1, col=entries.col + 1, data=entries.data)
    assert "problem.index_base" in krylane.refusal("solve", "m.h5")
    assert np.array_equal(converted(krylane, "m.h5", "problem.index_base=1"), A.toarray())
    write_datasets(row=entries.row, col=entries.col, data=entries.data)
    assert np.array_equal(converted(krylane, "m.h5"), A.toarray())


def test_several_matrices_are_listed(krylane):
    write_scipy_group("A", format="csr")
    write_scipy_group("mass/M", 2 * A, "a", format="csr")
    assert "/A, /mass/M; name one" in krylane.refusal("solve", "m.h5")
    assert np.array_equal(converted(krylane, "m.h5:/mass/M/"), 2 * A.toarray())
    assert "the file holds /A" in krylane.refusal("solve", "m.h5:/K")


@pytest.mark.parametrize("place", ["b", "K/b"])
def test_b_is_found_in_or_beside_the_group(krylane, place):
    write_scipy_group(format="csr")
    with h5py.File("m.h5", "a") as file:
        file[place] = A @ X
    krylane.run("solve", "m.h5")
    assert read_x("m.result.h5") == pytest.approx(X)


def test_a_b_that_links_to_nothing_is_not_taken_for_none(krylane):
    write_scipy_group(format="csr")
    with h5py.File("m.h5", "a") as file:
        file["b"] = h5py.ExternalLink("moved.h5", "b")
    assert "m.h5:/b: is corrupt, or a link to nothing" in krylane.refusal("solve", "m.h5:/K")


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_sorting_and_summing_are_noted(krylane, layout):
    untidy = scipy.sparse.csr_matrix(([1.0, 3, 1, 5], [1, 0, 0, 1], [0, 3, 4]))
    write_scipy_group(a=untidy, format=layout, shape=(2, 2))
    notes = " ".join(krylane.report("solve", "m.h5")["notes"])
    assert "have been sorted" in notes
    assert "1 repeated entries were added" in notes


def test_ranks_read_their_own_rows_of_a_fortran_file(krylane):
    write_datasets(ia=A.indptr + 1, ja=A.indices + 1, a=A.data, b=A @ X)
    report = krylane.on(3).report("solve", "m.h5", *settings(OWN_NAMES, "problem.layout=csr", "problem.index_base=1"))
    assert not any("whole matrix" in note for note in report["notes"])
    assert read_x("m.result.h5") == pytest.approx(X)


@pytest.mark.parametrize("scalar", [">f4", ">f8", ">c16"])
def test_petsc_brings_b_and_x0(krylane, scalar):
    Path("system").write_bytes(petsc_bytes([A, A @ X, X], scalar=scalar))
    report = krylane.report("solve", "system")
    assert ("single" if scalar == ">f4" else "double") in report["notes"][0]
    assert "system:/x0" in report["notes"][1]
    assert read_x("system.result.h5") == pytest.approx(X)
    assert krylane.report("solve", "system", *settings("problem.guess=system"))["iterations"] == 0


def test_labels_after_a_petsc_system_are_not_x0(krylane):
    labels = [np.array(list(word), float) for word in (b"indices", b"int32")]
    Path("system").write_bytes(petsc_bytes([1j * A, A @ X], scalar=">c16") + petsc_bytes(labels))
    assert "x0" not in krylane.run("convert", "system", "out.h5").stdout
    a, b = read_problem("out.h5")
    assert np.array_equal(a.toarray(), 1j * A.toarray())
    assert np.array_equal(b, A @ X)


def test_two_petsc_matrices_are_listed(krylane):
    Path("pair").write_bytes(petsc_bytes([A, 2 * A, X]))
    assert "/matrix1, /matrix2" in krylane.refusal("solve", "pair")
    assert "/vector1" in krylane.refusal("solve", "pair:/matrix2")


def test_a_suitesparse_problem_brings_its_b(krylane):
    skip_without_library_for("matlab5")
    problem = {"title": "a rod", "A": A, "Zeros": abs(A), "b": (A @ X)[:, None], "aux": {"M": 2 * A}}
    scipy.io.savemat("m.mat", {"Problem": problem}, do_compression=True)
    krylane.run("solve", "m.mat")
    assert read_x("m.result.h5") == pytest.approx(X)
    assert np.array_equal(converted(krylane, "m.mat:/Problem/aux/M", "problem.rhs=ones"), 2 * A.toarray())


def test_a_sparse_b_is_no_second_matrix(krylane):
    skip_without_library_for("matlab5")
    scipy.io.savemat("m.mat", {"K": A, "b": scipy.sparse.csc_matrix((A @ X)[:, None]), "tolerance": 1e-8})
    krylane.run("solve", "m.mat")
    assert read_x("m.result.h5") == pytest.approx(X)


def test_arrays_saved_by_hand_with_savez(krylane):
    skip_without_library_for("npz")
    np.savez("m.npz", data=A.data, indices=A.indices, indptr=A.indptr, shape=A.shape, b=A @ X)
    assert "problem.layout" in krylane.refusal("solve", "m.npz")
    krylane.run("solve", "m.npz", *settings("problem.layout=csr"))
    assert read_x("m.result.h5") == pytest.approx(X)


@pytest.mark.parametrize(("library", "name"), [("liblzf", "m.h5"), ("libarchive", "m.npz"), ("matio", "m.mat")])
def test_a_library_is_either_used_or_named(krylane, monkeypatch, library, name):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", ".")
    with h5py.File("m.h5", "w") as file:
        file.attrs.update(format=A.format, shape=A.shape)
        for part, more in (("data", {"shuffle": True, "fletcher32": True}), ("indices", {}), ("indptr", {})):
            file.create_dataset(part, data=getattr(A, part), chunks=(500,), maxshape=(None,), compression="lzf", **more)
    scipy.sparse.save_npz("m.npz", A)
    scipy.io.savemat("m.mat", {"A": A})
    if os.environ.get(f"KRYLANE_{library.upper()}") == "OFF":
        assert library in krylane.refusal("solve", name)
    else:
        assert np.array_equal(converted(krylane, name), A.toarray())
