"""Writes matrices and vectors in each format, with SciPy, h5py and NumPy alone.

Each writer takes a path, the data and a random generator for what its format leaves open. It returns the settings that
the file needs, if any.
"""

import gzip
import io
import struct
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse
from problems import compressed, write_group

PETSC_MATRIX, PETSC_VECTOR = 1211216, 1211214
MIRRORS = {"symmetric": lambda a: a.T, "hermitian": lambda a: a.T.conj(), "skew_symmetric": lambda a: -a.T}


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def as_indices(array, random):
    """In any type that holds them."""
    kind = pick(random, "u1", "i2", "u2", "i4", "u4", "i8", "u8")
    return np.asarray(array).astype(pick(random, "<", ">") + (kind if np.max(array, initial=0) < 250 else "i8"))


def as_values(array, random):
    """The tests' values are small multiples of 1/8, which every type holds exactly."""
    kinds = ["c8", "c16"] if np.iscomplexobj(array) else ["f2", "f4", "f8"]
    if not np.iscomplexobj(array) and np.all(array % 1 == 0):
        kinds += ["i1", "i2", "i4", "i8"]
    return array.astype(pick(random, "<", ">") + pick(random, *kinds))


def store(group, name, array, random):
    filters = pick(random, {}, {"chunks": True}, {"compression": "gzip", "shuffle": True}, {"fletcher32": True})
    return group.create_dataset(name, data=array, **(filters if array.size else {}))


def symmetries_of(a):
    return [name for name, mirror in MIRRORS.items() if a.shape[0] == a.shape[1] and (a != mirror(a)).nnz == 0]


def jumbled(a, random):
    """The same CSR or CSC matrix with its runs out of order, and each entry in two halves."""
    runs = np.repeat(np.arange(len(a.indptr) - 1), np.diff(a.indptr)).repeat(2)
    order = np.lexsort((random.random(runs.size), runs))
    return type(a)(((a.data / 2).repeat(2)[order], a.indices.repeat(2)[order], 2 * a.indptr), shape=a.shape)


def binsparse(path, a, random):
    layout = pick(random, "CSR", "CSC", "COO", "COOR", "COOC", "DCSR", "DCSC", "DMATR", "DMATC")
    descriptor, stored = {}, a
    if (symmetries := symmetries_of(a)) and not layout.startswith("DMAT"):
        side = pick(random, "lower", "upper")
        descriptor["structure"] = f"{pick(random, *symmetries)}_{side}"
        stored = (scipy.sparse.tril if side == "lower" else scipy.sparse.triu)(a)
    stored = scipy.sparse.csr_matrix(stored.T if layout.endswith("C") else stored)
    if layout.startswith("DMAT"):
        arrays = {"values": stored.toarray().ravel()}
    elif layout.startswith("COO"):
        arrays = {"indices_0": stored.tocoo().row, "indices_1": stored.indices, "values": stored.data}
    elif layout.startswith("DCS"):
        used = np.flatnonzero(np.diff(stored.indptr))
        arrays = {"indices_0": used} | compressed(stored[used])
    else:
        arrays = compressed(stored)
    arrays = {name: (as_values if name == "values" else as_indices)(array, random) for name, array in arrays.items()}
    if np.unique(arrays["values"]).size == 1:
        kind = "complex[float64]" if np.iscomplexobj(a) else "float64"
        descriptor |= {"number_of_stored_values": len(arrays["values"]), "data_types": {"values": f"iso[{kind}]"}}
        arrays["values"] = arrays["values"][:1]
    with h5py.File(path, "w") as file:
        write_group(file, pick(random, "A", "runs/K"), layout, a.shape, arrays, **descriptor)


def matlab73_values(values):
    if not np.iscomplexobj(values):
        return values
    return np.ascontiguousarray(values).view([("real", float), ("imag", float)])


def matlab73(path, a, random):
    a = scipy.sparse.csc_matrix(a)
    spare = (0, pick(random, 0, 3))
    with h5py.File(path, "w", userblock_size=512) as file:
        group = file.create_group(pick(random, "K", "Problem/A"))
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(a.shape[0]))
        store(group, "jc", a.indptr.astype("u8"), random)
        if a.nnz:
            store(group, "ir", np.pad(a.indices, spare).astype("u8"), random)
            store(group, "data", matlab73_values(np.pad(a.data, spare)), random)


def scipy_group(path, a, random):
    layout = pick(random, "csr", "csc")
    stored = pick(random, a.asformat(layout), jumbled(a.asformat(layout), random))
    marks = pick(
        random,
        {"format": layout, "shape": a.shape},
        {"format": np.bytes_(layout.upper()), "shape": np.array(a.shape, ">u2")},
        {"h5sparse_format": layout, "h5sparse_shape": a.shape},
        {"encoding-type": f"{layout}_matrix", "encoding-version": "0.1.0", "shape": a.shape},
    )
    with h5py.File(path, "w", libver=pick(random, "earliest", ("v110", "v110"))) as file:
        group = pick(random, file, file.create_group("obsp/K"))
        store(group, "indptr", as_indices(stored.indptr, random), random)
        store(group, "indices", as_indices(stored.indices, random), random)
        store(group, "data", as_values(stored.data, random), random)
        if pick(random, True, False, False):
            group["format"], group["shape"] = layout, a.shape
        else:
            group.attrs.update(marks)


def own_names(path, a, random):
    layout, base = pick(random, "csr", "csc", "coo"), pick(random, 0, 1)
    stored = a.asformat(layout)
    first, second = (stored.row, stored.col) if layout == "coo" else (stored.indptr, stored.indices)
    with h5py.File(path, "w") as file:
        group = file.create_group("system")
        group.attrs["shape"] = a.shape
        store(group, "IA", as_indices(first + base, random), random)
        store(group, "JA", pick(random, as_indices(second + base, random), second + float(base)), random)
        store(group, "my values", as_values(stored.data, random), random)
    datasets = "problem.datasets={pointers: IA, indices: JA, values: my values}"
    return [f"problem.layout={layout}", f"problem.index_base={base}", datasets]


def dense_dataset(path, a, random):
    layout = pick(random, "csr", "csc")
    with h5py.File(path, "w") as file:
        store(file, "A", as_values((a if layout == "csr" else a.T).toarray(), random), random)
    return [f"problem.layout={layout}"]


def write_as_typed(path, text, random):
    text = pick(random, text, text.upper(), text.replace("e+", "D+").replace("e-", "d-"))
    text = text.replace(" ", pick(random, " ", "\t", "   ", "\u00a0"))
    text = text.replace("\n", pick(random, "\n", "\r\n", "\r", "\n\n", " \n "))
    data = pick(random, text, text.rstrip()).encode(pick(random, "utf-8", "utf-8-sig"))
    Path(path).write_bytes(pick(random, data, gzip.compress(data)))


def matrix_market(path, a, random):
    symmetry = pick(random, "general", *symmetries_of(a)).replace("_", "-")
    is_array = symmetry == "general" and pick(random, True, False)
    if symmetry != "general":
        a = pick(random, scipy.sparse.tril, scipy.sparse.triu)(a)
    a = scipy.sparse.coo_matrix(a)
    field = "complex" if np.iscomplexobj(a) else "real"
    if field == "real" and np.all(a.data % 1 == 0):
        field = "pattern" if np.all(a.data == 1) and not is_array else "integer"
    spelling = {"complex": "{0.real:e} {0.imag:e}", "real": "{0:e}", "integer": "{0:.0f}", "pattern": ""}[field]
    lines = [f"%%MatrixMarket matrix {'array' if is_array else 'coordinate'} {field} {symmetry}", "% a note"]
    if is_array:
        lines += ["{} {}".format(*a.shape), *map(spelling.format, a.toarray().T.ravel())]
    else:
        lines += ["{} {} {}".format(*a.shape, a.nnz)]
        lines += [f"{a.row[k] + 1} {a.col[k] + 1} {spelling.format(a.data[k])}" for k in random.permutation(a.nnz)]
    write_as_typed(path, "\n".join(lines) + "\n", random)


def petsc_bytes(objects, integer=">i4", scalar=">f8"):
    parts = []
    for item in objects:
        if scipy.sparse.issparse(item):
            item = scipy.sparse.csr_matrix(item)
            integers, values = np.r_[PETSC_MATRIX, item.shape, item.nnz, np.diff(item.indptr), item.indices], item.data
        else:
            integers = np.r_[PETSC_VECTOR, item.shape] if item.ndim == 1 else np.r_[PETSC_MATRIX, item.shape, -1]
            values = item
        parts += [integers.astype(integer).tobytes(), values.astype(scalar).tobytes()]
    return b"".join(parts)


def petsc(path, data, random):
    scalar = pick(random, ">c8", ">c16") if np.iscomplexobj(data) else pick(random, ">f4", ">f8")
    Path(path).write_bytes(petsc_bytes([data], pick(random, ">i4", ">i8"), scalar))
    return ["problem.petsc_triangle=triangular", *(["problem.petsc_scalars=complex"] if scalar == ">c8" else [])]


def npz(path, a, random):
    layout = pick(random, "csr", "csc", "coo", "dia", "bsr")
    blocks = [pick(random, *(size for size in range(1, 5) if extent % size == 0)) for extent in a.shape]
    with Path(path).open("wb") as file:
        stored = a.tobsr(blocks) if layout == "bsr" else a.asformat(layout)
        scipy.sparse.save_npz(file, stored, compressed=pick(random, True, False))


def matlab5(path, data, random):
    if scipy.sparse.issparse(data):
        named = pick(random, {"A": data.toarray()}, {"K": data}, {"Problem": {"name": "a/b", "A": data, "id": 7.0}})
    else:
        named = {"load": data}
    with Path(path).open("wb") as file:
        others = {"title": "text", "cells": np.array([1, "a"], dtype=object)}
        scipy.io.savemat(
            file, named | others, do_compression=pick(random, True, False), oned_as=pick(random, "row", "column")
        )


def npy(path, data, random):
    values = as_values(data.toarray() if scipy.sparse.issparse(data) else data, random)
    with Path(path).open("wb") as file:
        np.lib.format.write_array(file, values.copy(pick(random, "C", "F")), pick(random, (1, 0), (2, 0), (3, 0)))


def vectors_in_npz(path, b, random):
    with Path(path).open("wb") as file:
        pick(random, np.savez, np.savez_compressed)(
            file, as_values(b, random).copy(pick(random, "C", "F")), note="text"
        )


def vectors_in_hdf5(path, b, random):
    with h5py.File(path, "w") as file:
        way = pick(random, "plain", "MATLAB", "Binsparse")
        if way == "plain":
            store(file, "load", as_values(b, random), random)
        elif way == "MATLAB":
            store(file, "load", matlab73_values(np.atleast_2d(b.T)), random).attrs["MATLAB_class"] = np.bytes_("double")
        else:
            write_group(file, "load", "DVEC" if b.ndim == 1 else "DMATC", b.shape, {"values": b.T.ravel()})


def vectors_in_matrix_market(path, b, random):
    matrix_market(path, scipy.sparse.csr_matrix(b.reshape(len(b), -1)), random)


def plain_text(path, b, random):
    text = io.StringIO()
    style = {"header": pick(random, "", "a note"), "comments": pick(random, "# ", "")}
    np.savetxt(text, b, delimiter=pick(random, " ", ",", ";"), **style)
    write_as_typed(path, text.getvalue().replace("j", pick(random, "j", "i")), random)
    return ["problem.text_columns=vectors"]


def triplets(path, a, random):
    a = scipy.sparse.coo_matrix(a)
    entries = [*zip(a.row + 1, a.col + 1, a.data, strict=True), (*a.shape, 0 * a.data.sum())]
    spelling = pick(random, "{0} {1} {2.real}", "{0:e} {1:e} {2.real:e}") + np.iscomplexobj(a) * " {2.imag}"
    write_as_typed(path, "".join(spelling.format(*entry) + "\n" for entry in entries), random)
    return ["problem.layout=coo"]


def octave_text(path, a, random):
    def spelt(value):
        return f"({value.real},{value.imag})" if np.iscomplexobj(a) else f"{value}"

    a, size = scipy.sparse.coo_matrix(a), "# rows: {}\n# columns: {}\n".format(*a.shape)
    sparse = f"sparse matrix\n# nnz: {a.nnz}\n{size}" + "".join(
        f"{i + 1} {j + 1} {spelt(value)}\n" for i, j, value in zip(a.row, a.col, a.data, strict=True)
    )
    full = f"matrix\n{size}" + "".join(" " + " ".join(map(spelt, row)) + "\n" for row in a.toarray())
    head = "# Created by Octave\n# name: k\n# type: scalar\n1\n\n\n"
    Path(path).write_text(f"{head}# name: A\n# type: {pick(random, sparse, full)}\n\n")
    return ["problem.layout=csr"]


def harwell_boeing(path, a, random):
    letters = {"symmetric": "S", "hermitian": "H", "skew_symmetric": "Z", None: "U"}
    symmetry = pick(random, None, *symmetries_of(a))
    a = scipy.sparse.csc_matrix(scipy.sparse.tril(a) if symmetry else a)
    count, width = int(random.integers(1, 7)), len(str(max(a.nnz + 1, a.shape[0]))) + pick(random, 0, 2)
    lists = [[f"{k + 1:{width}}" for k in numbers] for numbers in (a.indptr, a.indices)]
    lists.append([f"{value:13.6E}".replace("E", pick(random, "E", "D")) for value in a.data.view(float)])
    cards = [["".join(fields[k : k + count]) for k in range(0, len(fields), count)] for fields in lists]
    header = [
        "A title".ljust(72) + "KEY",
        "".join(f"{len(lines):14}" for lines in ([line for card in cards for line in card], *cards)),
        f"{'C' if np.iscomplexobj(a) else 'R'}{letters[symmetry]}A".ljust(14)
        + "".join(f"{k:14}" for k in (*a.shape, a.nnz, 0)),
        2 * f"({count}I{width})".ljust(16) + f"({pick(random, '', '1P', '1P,')}{count}E13.6)",
    ]
    Path(path).write_text("".join(line + "\n" for lines in (header, *cards) for line in lines))


def matlab4(path, data, random):
    named = {"A": pick(random, data, data.toarray())} if scipy.sparse.issparse(data) else {"load": data}
    with Path(path).open("wb") as file:
        scipy.io.savemat(file, {"title": "text"} | named, format="4", oned_as=pick(random, "row", "column"))


BINARY_WRITERS = [binsparse, matlab73, scipy_group, own_names, dense_dataset, petsc, npz, matlab4, matlab5, npy]
MATRIX_WRITERS = [*BINARY_WRITERS, matrix_market, triplets, octave_text, harwell_boeing]
VECTOR_WRITERS = [vectors_in_hdf5, vectors_in_matrix_market, vectors_in_npz, petsc, matlab4, matlab5, npy, plain_text]


def random_values(shape, random):
    kind = pick(random, "real", "complex", "whole", "ones")
    values = random.integers(1, 100, shape) * random.choice([-1, 1], shape) / (1 if kind == "whole" else 8)
    if kind == "complex":
        return values + 1j * random.integers(-99, 100, shape) / 8
    return np.ones(shape) if kind == "ones" else values


def random_matrix(random):
    symmetry = pick(random, None, None, None, *MIRRORS)
    rows = int(random.integers(2, 25))
    shape = (rows, rows if symmetry else pick(random, rows, int(random.integers(2, 25))))
    dense = random_values(shape, random) * (random.random(shape) < pick(random, 0.02, 0.2, 0.9))
    dense[1, 0] = 1
    if symmetry:
        diagonal = 0 if symmetry == "skew_symmetric" else np.diag(dense.diagonal().real)
        dense = np.tril(dense, -1) + MIRRORS[symmetry](np.tril(dense, -1)) + diagonal
    return scipy.sparse.csr_matrix(dense)


def spoil_global_heap(problem_file, size):
    """The descriptor lies in the global heap, whose objects' sizes HDF5 1.10 trusts."""
    data = bytearray(problem_file)
    first_object = data.index(b"GCOL") + 16
    if size == 0:
        struct.pack_into("<H", data, first_object, 0)
    struct.pack_into("<Q", data, first_object + 8, size)
    return data
