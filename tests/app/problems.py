"""Small systems, and their files as h5py and SciPy alone write and read them."""

import json

import h5py
import numpy as np
import scipy.sparse
from support import IS_SANITIZED


def write_slow_problem(path, rows=3000 if IS_SANITIZED else 24_000):
    """Returns A and b. With SLOWLY it takes about as many iterations as rows, and so long enough to be interrupted."""
    a, b = tridiagonal(rows, diagonal=2.0), np.linspace(0, 1, rows)
    write_problem(path, a, b)
    return a, b


def tridiagonal(rows, below=-1.0, diagonal=4.0, above=-1.0):
    return scipy.sparse.diags([below, diagonal, above], [-1, 0, 1], shape=(rows, rows), format="csr")


def plate(side, drift=0.0):
    line = tridiagonal(side, -1 - drift, 2.0, -1 + drift)
    return scipy.sparse.kronsum(line, line, format="csr")


def write_group(file, name, layout, shape, arrays, **descriptor):
    """A Binsparse group. Complex values are stored as pairs of reals."""
    group = file.create_group(name)
    types = {}
    for key, array in arrays.items():
        array = np.ascontiguousarray(array)
        is_complex = np.iscomplexobj(array)
        group[key] = array.view(array.real.dtype) if is_complex else array
        types[key] = f"complex[{array.real.dtype.name}]" if is_complex else array.dtype.name
    fields = {
        "version": "0.1",
        "format": layout,
        "shape": list(shape),
        "number_of_stored_values": len(arrays["values"]),
        "data_types": types,
    }
    group.attrs["binsparse"] = json.dumps({"binsparse": fields | descriptor})


def compressed(a):
    return {"pointers_to_1": a.indptr, "indices_1": a.indices, "values": a.data}


def write_problem(path, a, b=None):
    with h5py.File(path, "w") as file:
        write_group(file, "A", "CSR", a.shape, compressed(scipy.sparse.csr_matrix(a)))
        if b is not None:
            file["b"] = b


def read_values(group):
    is_complex = "complex" in json.loads(group.attrs["binsparse"])["binsparse"]["data_types"]["values"]
    return group["values"][:].view(complex if is_complex else float)


def read_problem(path):
    """A and b from a file that the program wrote."""
    with h5py.File(path) as file:
        group = file["A"]
        shape = json.loads(group.attrs["binsparse"])["binsparse"]["shape"]
        a = scipy.sparse.csr_matrix((read_values(group), group["indices_1"][:], group["pointers_to_1"][:]), shape=shape)
        return a, read_values(file["b"]) if "b" in file else None


def read_x(path):
    with h5py.File(path) as file:
        return file["x"][:]


def residual(a, b, x):
    return np.linalg.norm(b - a @ x) / np.linalg.norm(b)
