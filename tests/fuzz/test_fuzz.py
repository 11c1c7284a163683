"""Runs each libFuzzer target for KRYLANE_FUZZ_SECONDS, from seeds that the round-trip tests' writers make."""

import bz2
import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
import writers
from support import ROOT

SECONDS = int(os.environ.get("KRYLANE_FUZZ_SECONDS", "4"))


def small_matrix(random):
    side = int(random.integers(2, 5))
    return writers.random_matrix(random)[:side, :side]


def small_vector(random):
    return writers.random_values(3, random)


def script_of(path, settings):
    """In the language of hdf5_script.hpp."""
    lines = [f"set {setting}".replace("my values", "my_values") for setting in settings]

    def describe(name, item):
        place = "/" + name.replace(" ", "_")
        if isinstance(item, h5py.Dataset) and item.dtype.kind == "O":
            lines.append(f"data {place} s 1 {item[()].decode()}")
        elif isinstance(item, h5py.Dataset):
            values = item[()].view(complex) if item.dtype.names else item[()]
            kind = "c" if np.iscomplexobj(values) else values.dtype.str[1:].replace("f2", "f4")
            numbers = values.astype(complex).ravel().view(float) if kind == "c" else values.ravel()
            lines.append(f"data {place} {kind} {','.join(map(str, item.shape))} {' '.join(map(str, numbers))}")
        for key, value in item.attrs.items():
            if isinstance(value, str | bytes):
                lines.append(f"text {place} {key} {value.decode() if isinstance(value, bytes) else value}")
            else:
                lines.append(f"numbers {place} {key} {' '.join(map(str, np.ravel(value)))}")

    with h5py.File(path) as file:
        describe("", file)
        file.visititems(describe)
    return "\n".join(lines) + "\n"


def blocks_or_diagonals(path, a, random):
    """A zip's checksums keep the fuzzer from changing these where they are usually found."""
    stored = writers.pick(random, scipy.sparse.kron(a, np.ones((1, 2)), "bsr"), a.todia())
    with h5py.File(path, "w") as file:
        file.attrs.update(format=stored.format, shape=stored.shape)
        for name in ("data", "offsets") if stored.format == "dia" else ("data", "indices", "indptr"):
            file[name] = getattr(stored, name)


def layouts(path, random):
    of_matrices = [writers.binsparse, writers.matlab73, writers.scipy_group, writers.own_names, writers.dense_dataset]
    write = writers.pick(random, writers.binsparse, writers.vectors_in_hdf5, blocks_or_diagonals, *of_matrices)
    data = small_vector(random) if write is writers.vectors_in_hdf5 else small_matrix(random)
    path.write_text(script_of(path, write(path, data, random) or []))


def deck(path, random):
    keys = re.findall(r"^\| `(\S+)` \| (\S+) \|", (ROOT / "docs" / "deck.md").read_text(), re.MULTILINE)
    typed = "problem.matrix: &m a.h5\nproblem.guess: *m\n" + "{}: {}\n".format(*writers.pick(random, *keys))
    path.write_text(
        writers.pick(random, typed, *(file.read_text() for file in sorted((ROOT / "inputs").glob("*.yaml"))))
    )


def petsc(path, random):
    objects = writers.pick(random, [small_matrix(random).real, np.ones(3)], [np.ones((3, 2))], [np.ones(3)])
    path.write_bytes(
        writers.petsc_bytes(objects, writers.pick(random, ">i4", ">i8"), writers.pick(random, ">f8", ">c8"))
    )


def table(path, random):
    if writers.pick(random, True, False):
        writers.triplets(path, small_matrix(random), random)
    else:
        writers.plain_text(path, writers.random_values((3, writers.pick(random, 1, 2)), random), random)


def archive(path, random):
    """In the form that fuzz_archive takes."""
    writers.pick(random, writers.matrix_market, writers.harwell_boeing, writers.npy)(path, small_matrix(random), random)
    matrix = path.read_bytes()
    path.write_bytes(b"m/m.mtx\n" + writers.pick(random, matrix, bz2.compress(matrix)) + b"\fm/m_b.txt\n1\n2\n3\n")


SEED_WRITERS = {
    "deck": deck,
    "matrix_market": lambda path, random: writers.matrix_market(path, small_matrix(random), random),
    "text_table": table,
    "harwell_boeing": lambda path, random: writers.harwell_boeing(path, small_matrix(random), random),
    "octave_text": lambda path, random: writers.octave_text(path, small_matrix(random), random),
    "matlab4": lambda path, random: writers.matlab4(path, small_matrix(random), random),
    "archive": archive,
    "numpy": lambda path, random: writers.pick(random, writers.npy, writers.npz)(path, small_matrix(random), random),
    "petsc": petsc,
    "matlab5_frame": lambda path, random: writers.matlab5(path, small_matrix(random), random),
    "hdf5_layouts": layouts,
}


@pytest.mark.skipif("KRYLANE_FUZZER" not in os.environ, reason="needs the sanitize preset with Clang")
@pytest.mark.parametrize("target", SEED_WRITERS)
def test_fuzz(target, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for seed in range(80):
        SEED_WRITERS[target](corpus / f"seed-{seed}", np.random.default_rng(seed))
    limits = [f"-max_total_time={SECONDS}", "-max_len=4096", "-timeout=20", "-malloc_limit_mb=1000", "-seed=1"]
    done = subprocess.run(
        [Path(os.environ["KRYLANE_FUZZER"]).resolve(), *limits, corpus],
        cwd=tmp_path,
        env=os.environ | {"KRYLANE_FUZZ_TARGET": target, "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, f"the input is in {tmp_path}\n{done.stderr[-6000:]}"
    print(*done.stderr.splitlines()[-1:], re.findall(r"cov: \d+", done.stderr)[-1])
