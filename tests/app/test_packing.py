"""Compressed files, archives and pipes give what the plain file gives."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import writers
from problems import read_problem, read_x, tridiagonal, write_problem
from support import confined, limits_memory, settings, skip_without_library_for

A, X = tridiagonal(5, below=-2.0), np.arange(1.0, 6)


@pytest.fixture(autouse=True)
def with_libarchive():
    skip_without_library_for("npz")


def market(data):
    file = io.BytesIO()
    scipy.io.mmwrite(file, data if scipy.sparse.issparse(data) else np.reshape(data, (len(data), -1)))
    return file.getvalue()


def tar(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if data is None:
                member.type, member.linkname = tarfile.SYMTYPE, "elsewhere"
            member.size = len(data or b"")
            archive.addfile(member, io.BytesIO(data or b""))
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


PACKINGS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "tar.gz": lambda data: gzip.compress(tar({"./dir/m": data, "README": b"Read me."})),
    "tar.xz": lambda data: lzma.compress(tar({"m": data})),
    "zip": lambda data: zipped({"Träger/m": data, "__MACOSX/._m": b"\0\5\x16\7" + bytes(40)}),
}


@pytest.mark.parametrize("ending", PACKINGS)
def test_every_format_in_every_packing(krylane, ending):
    for write in writers.MATRIX_WRITERS:
        if write is writers.matlab5 and os.environ.get("KRYLANE_MATIO") == "OFF":
            continue
        needed = write("plain", A, np.random.default_rng(3)) or []
        Path("in").write_bytes(PACKINGS[ending](Path("plain").read_bytes()))
        krylane.run("convert", "in", "out.h5", *settings(*needed))
        assert (read_problem("out.h5")[0] != A).nnz == 0, write


@pytest.mark.parametrize("ending", PACKINGS)
def test_a_packed_file_that_is_cut_off_or_changed(krylane, ending):
    whole = PACKINGS[ending](market(scipy.sparse.random(50, 50, 0.5, random_state=1)))
    for place in (len(whole) // 2, len(whole) * 3 // 4):
        for data in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            Path("in").write_bytes(data)
            assert "/in" in krylane.refusal("convert", "in", "out.h5")


def test_a_problem_of_the_suitesparse_collection(krylane):
    members = {"rod_M.mtx": market(2 * A), "rod.mtx": market(A), "rod_b.mtx": market(A @ X), "rod_x.mtx": market(X)}
    members["rod_names.txt"] = b"left\nright\n"
    Path("rod.tar.gz").write_bytes(gzip.compress(tar({f"rod/{name}": data for name, data in members.items()})))
    report = krylane.report("solve", "rod.tar.gz")
    assert report["settings"]["problem"]["rhs"].endswith("rod.tar.gz:/rod/rod_b.mtx")
    assert read_x("rod.result.h5") == pytest.approx(X)
    krylane.run("check", "rod.result.h5")
    krylane.run("solve", "rod.tar.gz:/rod/rod_M.mtx", "--rhs", "rod.tar.gz")
    assert read_x("rod.result.h5") == pytest.approx(X / 2)


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"K.mtx": market(A), "M.mtx": market(A)}, "holds several matrices: /K.mtx, /M.mtx"),
        ({"K.mtx": market(A), "M.mtx": market(A)[:52]}, "holds several matrices"),
        ({"K.mtx": market(A)[:-30]}, "in:/K.mtx:"),
        ({"K.mtx": market(A), "K_b.txt": b"lost"}, "in:/K_b.txt:1: 'lost' is no row of numbers"),
        ({"K.mtx": market(A), "b.txt": None}, "in:/b.txt: is a link"),
        ({"K.mtx": market(A), "T.txt": b"1 1 4\n2 2 5\n"}, "holds several matrices"),
        ({"K.mtx": market(A), "b.txt": b"1", "b.bak": b"2"}, "several files that may be b: /b.bak, /b.txt"),
        ({"xl/workbook.xml": b"<xml/>"}, "save the sheet as CSV"),
        ({"README": b"Read me."}, "holds no matrix; the archive holds /README"),
        ({str(k): b"1" for k in range(501)}, "limit of 500 files"),
    ],
)
def test_archives_that_are_refused(krylane, members, expected):
    Path("in").write_bytes(tar(members))
    assert expected in krylane.refusal("solve", "in")


def test_a_zip_of_a_matrix_an_array_and_prose(krylane):
    np.save("b.npy", A @ X)
    Path("in").write_bytes(zipped({"K.mtx": market(A), "b.npy": Path("b.npy").read_bytes(), "notes": "Size:\n5 x 5\n"}))
    krylane.run("solve", "in")
    assert read_x("in.result.h5") == pytest.approx(X)


def test_packing_within_packing_has_a_limit(krylane):
    Path("in").write_bytes(bz2.compress(gzip.compress(tar({"m": gzip.compress(gzip.compress(gzip.compress(b"1")))}))))
    assert "layers" in krylane.refusal("solve", "in")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_small_file_that_unpacks_to_100_gb(krylane, compress):
    """Pieces of these formats may follow each other."""
    piece = compress(5 * (10**6 * b"% " + b"\n"))
    Path("in").write_bytes(compress(market(A)) + 10**4 * piece)
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 10**11:
        pytest.skip("it would fit")
    assert "-fold" in krylane.refusal("solve", "in", expect=3)


@limits_memory
def test_a_member_that_is_larger_than_the_memory(krylane):
    with zipfile.ZipFile("in", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("m", "w") as member:
        for _ in range(60):
            member.write(bytes(10**7))
    assert "unpacking" in confined(krylane, f"--as={2**29}").refusal("convert", "in", "out.h5", expect=3)


def in_shell(krylane, line):
    return subprocess.run(["bash", "-c", line, krylane.binary], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "line",
    [
        'cat m.mtx | "$0" solve - --rhs b.mtx',
        'gzip <b.mtx | "$0" solve m.mtx --rhs - -o stdin.result.h5',
        '"$0" solve <(cat m.mtx) --rhs <(cat b.mtx) -o stdin.result.h5',
        '"$0" convert m.mtx p.h5 --rhs b.mtx && cat p.h5 | "$0" solve -',
        '"$0" convert m.mtx p.h5 --rhs b.mtx && "$0" solve /dev/stdin <p.h5',
    ],
)
def test_standard_input_and_pipes(krylane, line):
    Path("m.mtx").write_bytes(market(A))
    Path("b.mtx").write_bytes(market(A @ X))
    done = in_shell(krylane, line)
    assert done.returncode == 0, done.stderr
    assert read_x("stdin.result.h5") == pytest.approx(X)


def test_only_the_first_rank_reads_a_pipe(krylane):
    write_problem("p.h5", A)
    command = krylane.on(2).command("solve", "p.h5", "--rhs", "-")
    subprocess.run(command, input=market(A @ X), check=True, timeout=120)
    assert read_x("p.result.h5") == pytest.approx(X)


def test_what_must_read_a_stream_again_says_so(krylane):
    Path("m.mtx").write_bytes(market(A))
    assert in_shell(krylane, '"$0" solve - <m.mtx').returncode == 0
    assert "use --problem FILE" in krylane.refusal("check", "stdin.result.h5")
    krylane.run("check", "stdin.result.h5", "--problem", "m.mtx")
    assert "named both" in in_shell(krylane, '"$0" solve - --rhs - <m.mtx').stderr
    assert in_shell(krylane, 'seq 5 | "$0" solve m.mtx --rhs -').returncode == 0
    assert "can be read only once" in krylane.refusal("check", "m.result.h5", "--problem", "m.mtx")
    Path("d.yaml").write_text("problem: {matrix: '-'}\nstudy: {sweep: {solver.rtol: [1e-4, 1e-6]}}")
    assert "can be read only once" in krylane.refusal("study", "run", "d.yaml")
    assert "/dev/stdin: is empty" in krylane.refusal("solve", "-")
