"""Matrices of SciPy, CuPy and PyTorch as CSR arrays, and operators as functions."""

import copy
import importlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from . import _arrays
from ._arrays import CUPY, NUMPY, PYTORCH, Array, DType, library_of

Matrix = Any


class Csr(NamedTuple):
    """The arrays may be the caller's own. The library checks what they hold."""

    shape: tuple[int, int]
    starts: Array
    columns: Array
    values: Array

    @property
    def dtype(self) -> DType:
        return library_of(self.values).dtype(self.values)

    def arrays(self, scalar: DType) -> tuple[Array, Array, Array]:
        library = library_of(self.values)
        if self.dtype.kind == "c" and scalar.kind != "c":
            raise TypeError("the matrix is complex, but the solver's is real; make that one complex")
        starts, columns = (
            library.contiguous(part, np.dtype(np.int32 if library.dtype(part) == np.int32 else np.int64))
            for part in (self.starts, self.columns)
        )
        return starts, columns, library.contiguous(self.values, scalar)


def is_cupy_sparse(given: object) -> bool:
    module = sys.modules.get("cupyx.scipy.sparse")
    return module is not None and bool(module.issparse(given))


def is_sparse(given: Any) -> bool:
    if library_of(given) is PYTORCH:
        return bool(given.layout != sys.modules["torch"].strided)
    return bool(scipy.sparse.issparse(given)) or is_cupy_sparse(given)


def is_operator(given: object) -> bool:
    return hasattr(given, "matvec") and hasattr(given, "shape") and not is_sparse(given)


def csr_of(given: Matrix, name: str = "A") -> Csr:
    library = library_of(given)
    if not is_sparse(given):
        given = library.take(given, name)
    if len(given.shape) != 2:
        raise ValueError(f"{name} must be a matrix, but has the shape {tuple(given.shape)}")
    if library is PYTORCH:
        _arrays.refuse_gradient(given, name)
        return _csr_of_tensor(given.detach(), name)
    if library is CUPY:
        sparse = importlib.import_module("cupyx.scipy.sparse")
        given = sparse.csr_matrix(given if given.dtype.char in "fdFD" else given.astype(_arrays.REAL))
    elif not is_sparse(given):
        given = scipy.sparse.csr_matrix(given if given.dtype.char in "fdFD" else _in_double(given))
    elif given.format != "csr":
        given = (given if is_cupy_sparse(given) else _checked(given)).tocsr()
    return _csr_of_compressed(given, name)


def _in_double(array: Array) -> Array:
    return array.astype(_arrays.working_type(array.dtype))


def _checked(given: Matrix) -> Matrix:
    """SciPy converts without looking at the indices, and its check changes the matrix that it is called on."""
    if given.format == "coo":
        return type(given)((given.data, (given.row, given.col)), shape=given.shape)
    if given.format not in ("csc", "bsr"):
        return given
    shallow = copy.copy(given)
    shallow.check_format(full_check=True)
    return shallow


def _csr_of_compressed(given: Matrix, name: str) -> Csr:
    library = library_of(given.data)
    starts, columns, values = given.indptr, given.indices, library.take(given.data, f"{name}.data")
    if starts.shape != (given.shape[0] + 1,):
        raise ValueError(f"{name}.indptr has the shape {starts.shape}, but {name} has {given.shape[0]} rows")
    if starts.dtype.kind not in "iu" or columns.dtype.kind not in "iu":
        raise TypeError(f"the indices of {name} must be integers")
    if library is NUMPY and 0 <= starts[-1] < len(values):  # SciPy allows room to spare
        columns, values = columns[: starts[-1]], values[: starts[-1]]
    return Csr(given.shape, starts, columns, values)


def _csr_of_tensor(given: Matrix, name: str) -> Csr:
    torch = sys.modules["torch"]
    if given.layout == torch.sparse_csr:
        starts, columns = given.crow_indices(), given.col_indices()
    else:
        given = as_coo_tensor(given)
        rows, columns = given.indices()[0], given.indices()[-1]
        starts = torch.searchsorted(rows.contiguous(), torch.arange(given.shape[0] + 1, device=rows.device))
    values = PYTORCH.take(given.values(), name)
    if values.ndim != 1:
        raise TypeError(f"{name} has dense dimensions, but both must be sparse")
    return Csr((given.shape[0], given.shape[1]), starts, columns, values)


def as_coo_tensor(given: Matrix) -> Matrix:
    """Coalesced, so that its entries lie in the order of CSR."""
    torch = sys.modules["torch"]
    if given.layout == torch.sparse_csc:  # PyTorch 1's own conversion says that it is coalesced, but it is not
        places = torch.stack([given.row_indices().long(), torch.repeat_interleave(given.ccol_indices().diff().long())])
        given = torch.sparse_coo_tensor(places, given.values(), given.shape)
    return (given if given.is_sparse else given.to_sparse()).coalesce()


def function_of(given: Matrix, rows: int, scalar: DType, name: str) -> Callable[[Array, bool], Array]:
    """f(x, is_adjoint) for an operator, a matrix or a plain function, on vectors of NumPy."""
    if library_of(given) is not NUMPY or type(given).__module__.startswith("cupyx."):
        raise TypeError(f"{name} is {_arrays.described(given)}, but an operator must work on NumPy's arrays")
    if callable(given) and not hasattr(given, "shape"):
        given = scipy.sparse.linalg.LinearOperator((rows, rows), given, dtype=scalar)
    operator = operator_of(given, name)
    if tuple(operator.shape) != (rows, rows):
        raise ValueError(f"{name} has the shape {tuple(operator.shape)}, but needs ({rows}, {rows})")

    def apply(x: Array, is_adjoint: bool) -> Array:
        y = operator.rmatvec(x) if is_adjoint else operator.matvec(x)
        return _arrays.vectors_of(y, rows, scalar, f"the vector that {name} returned")

    return apply


def checked_csr(given: Matrix, name: str) -> Matrix:
    """For SciPy's own arithmetic, which does not look at the indices either."""
    shape, starts, columns, values = csr_of(given, name)
    matrix = scipy.sparse.csr_matrix((values, columns, starts), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def operator_of(given: Matrix, name: str) -> Matrix:
    if scipy.sparse.issparse(given):
        given = checked_csr(given, name)
    elif not is_operator(given):
        given = NUMPY.take(given, name)
    return scipy.sparse.linalg.aslinearoperator(given)
