import gzip
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from support import ROOT, compressed, read_problem, read_x, residual, settings, write_group, write_problem

DENSE = np.array([[4.0, 1, 0, 0], [0, 0, 0, 0], [2, 0, 5, 3]])
SAMPLES = sorted((ROOT / "tests" / "samples").glob("v*.problem.h5"))


def coordinates(a):
    return {"indices_0": a.row, "indices_1": a.col, "values": a.data}


def converted(krylane, source):
    krylane.run("convert", source, "out.h5")
    return read_problem("out.h5")[0].toarray()


@pytest.mark.parametrize("factor", [1, 1 - 2j])
@pytest.mark.parametrize(
    ("layout", "arrays"),
    [
        ("CSR", lambda a: compressed(scipy.sparse.csr_matrix(a))),
        ("CSC", lambda a: compressed(scipy.sparse.csc_matrix(a))),
        ("COOR", lambda a: coordinates(scipy.sparse.coo_matrix(a))),
        ("COOC", lambda a: coordinates(scipy.sparse.coo_matrix(a.T))),
        ("DCSR", lambda a: {"indices_0": [0, 2]} | compressed(scipy.sparse.csr_matrix(a[[0, 2]]))),
        ("DMATR", lambda a: {"values": a.ravel()}),
        ("DMATC", lambda a: {"values": a.T.ravel()}),
    ],
)
def test_binsparse_layouts(krylane, layout, arrays, factor):
    with h5py.File("m.h5", "w") as file:
        write_group(file, "runs/K", layout, DENSE.shape, arrays(factor * DENSE))
    assert np.array_equal(converted(krylane, "m.h5"), factor * DENSE)


@pytest.mark.parametrize(
    ("structure", "mirror"), [("symmetric", 2 + 1j), ("hermitian", 2 - 1j), ("skew_symmetric", -2 - 1j)]
)
def test_binsparse_structures(krylane, structure, mirror):
    lower = scipy.sparse.coo_matrix([[0, 0], [2 + 1j, 0]])
    with h5py.File("m.h5", "w") as file:
        write_group(file, "A", "COOR", (2, 2), coordinates(lower), structure=f"{structure}_lower")
    assert np.array_equal(converted(krylane, "m.h5"), [[0, mirror], [2 + 1j, 0]])


@pytest.mark.parametrize(
    ("dataset", "values", "cause"),
    [
        ("indices_1", [0, 1, 0, 2, 4], "outside"),
        ("indices_1", [0, 1, 0, 2, 2**32 + 1], "indices_1"),
        ("pointers_to_1", [0, 3, 2, 5], "falls"),
        ("pointers_to_1", [0, 2, 2, 6], "must run from 0"),
    ],
)
def test_broken_binsparse_is_refused(krylane, dataset, values, cause):
    with h5py.File("m.h5", "w") as file:
        write_group(file, "A", "CSR", DENSE.shape, compressed(scipy.sparse.csr_matrix(DENSE)) | {dataset: values})
    assert cause in krylane.refusal("convert", "m.h5", "out.h5")


@pytest.mark.parametrize("way", ["plain", "user block", "compressed", "big-endian", "linked"])
def test_a_large_vector_reads_alike_however_it_is_stored(krylane, way):
    b = np.arange(300_001.0)
    write_problem("p.h5", scipy.sparse.identity(b.size))
    with h5py.File("other.h5", "w") as file:
        file["b"] = b
    with h5py.File("b.h5", "w", userblock_size=512 if way == "user block" else 0) as file:
        file["decoy"] = -b
        if way == "linked":
            file["b"] = h5py.ExternalLink("other.h5", "b")
        else:
            kind = ">f8" if way == "big-endian" else "<f8"
            file.create_dataset("b", data=b, dtype=kind, compression="gzip" if way == "compressed" else None)
    krylane.run("convert", "p.h5", "out.h5", "--rhs", "b.h5:/b")
    assert np.array_equal(read_problem("out.h5")[1], b)


def test_the_checksum_is_the_crc32_of_the_arrays(krylane):
    krylane.run("generate", "box27", "g.h5", "--rows", "2e5")
    krylane.run("solve", "g.h5", *settings("solver.max_iterations=0", "preconditioner.type=none"), expect=1)
    a, _ = read_problem("g.h5")
    assert a.data.nbytes > 32 << 20  # more than one thread's share
    expected = zlib.crc32(a.indptr.tobytes() + a.indices.tobytes() + a.data.tobytes())
    with h5py.File("g.result.h5") as file:
        assert file.attrs["matrix_checksum"] == f"crc32:{expected:08x}"


def test_a_cut_off_file_is_refused(krylane, problem):
    whole = Path("p.h5").read_bytes()
    Path("p.h5").write_bytes(whole[: len(whole) // 2])
    assert "p.h5" in krylane.refusal("solve", "p.h5")


def test_gzipped_matrix_market_with_its_b(krylane):
    a = np.array([[4, 1 - 2j], [1 + 2j, 5]])
    with gzip.open("m.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, scipy.sparse.coo_matrix(a), symmetry="hermitian")
    scipy.io.mmwrite("b.mtx", np.array([[1.0], [2.0]]))
    assert krylane.report("solve", "m.mtx.gz", "--rhs", "b.mtx")["settings"]["solver"]["method"] == "cg"
    assert read_x("m.result.h5") == pytest.approx(np.linalg.solve(a, [1, 2]))


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\r", "utf-8"), ("\r\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_line_ends_and_encodings_change_nothing(krylane, line_end, encoding):
    matrix = "%%MatrixMarket matrix array real general\n% a note\n1 1\n4\n"
    deck = "# a note\nproblem:\n  matrix: č.mtx\n  rhs: ones\n"
    Path("č.mtx").write_text(matrix, newline=line_end)
    Path("deck.yaml").write_text(deck, encoding=encoding, newline=line_end)
    krylane.run("solve", "deck.yaml")
    assert read_x("deck.result.h5") == pytest.approx([0.25])


def test_convert_keeps_b_and_x0(krylane, problem):
    with h5py.File("p.h5", "a") as file:
        file["x0"] = np.arange(40.0)
    krylane.run("convert", "p.h5", "out.h5")
    assert np.array_equal(read_problem("out.h5")[1], problem[1])
    assert krylane.report("solve", "out.h5", *settings("problem.guess=out.h5"))["iterations"] == 0


@pytest.mark.parametrize("family", ["star7", "box27", "plate5", "elastic", "mesh", "network", "convect", "small"])
def test_a_generated_file_holds_the_system_that_a_deck_generates(krylane, family):
    krylane.run("generate", family, "g.h5", "--rows", "2e3", "--seed", 5)
    Path("d.yaml").write_text(f"problem:\n  generate: {{family: {family}, rows: 2000, seed: 5}}\n")
    krylane.run("solve", "d.yaml")
    assert residual(*read_problem("g.h5"), read_x("d.result.h5")) <= 1e-8


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_files_of_every_format_version_still_open(krylane, sample):
    result = str(sample).replace(".problem.", ".result.")
    assert krylane.report("check", result, "--problem", sample)["check"]["verdict"] == "agrees"
    assert krylane.report("solve", sample, *settings(f"problem.guess={result}"))["iterations"] == 0


def test_the_current_format_version_has_samples(krylane):
    krylane.run("generate", "star7", "g.h5", "--rows", 8)
    with h5py.File("g.h5") as file:
        assert f"v{file.attrs['format_version']}.problem.h5" in [path.name for path in SAMPLES]


def test_a_newer_format_is_refused(krylane):
    shutil.copyfile(SAMPLES[0], "new.h5")
    with h5py.File("new.h5", "a") as file:
        file.attrs["format_version"] = 1000
    assert "use a newer one" in krylane.refusal("solve", "new.h5")


def test_another_programs_format_version_is_not_ours(krylane):
    write_problem("p.h5", np.eye(2), np.ones(2))
    with h5py.File("p.h5", "a") as file:
        file.attrs["format_version"] = 1000
    assert krylane.report("solve", "p.h5")["status"] == "converged"
