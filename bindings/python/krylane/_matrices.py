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


class Pattern:
    """A copy of a matrix's pattern, which brings new values into the order of the first ones."""

    def __init__(self, given: Matrix, first: Csr) -> None:
        self._library = library = library_of(first.values)
        self._first = Csr(first.shape, library.copy(first.starts), library.copy(first.columns), None)
        kind = getattr(given, "format", "")
        self._converted = given.copy() if kind in ("csc", "coo", "bsr", "dia") else None
        # SciPy sorts such a matrix in place whenever it likes, and its values then lie otherwise.
        may_be_sorted = kind in ("csr", "csc", "coo", "bsr") and not copy.copy(given).has_canonical_format
        self._untidy = (given, [library.copy(part) for part in _indices_of(given)]) if may_be_sorted else None
        if library is PYTORCH:
            is_coalesced = given.is_sparse and given.is_coalesced()
            self._is_in_order = is_coalesced or given.layout == sys.modules["torch"].sparse_csr
        else:
            self._is_in_order = kind == "csr"

    def values_of(self, given: Matrix) -> Array:
        """From a matrix, or from an array like the first one's own values."""
        if not is_sparse(given):
            given = library_of(given).take(given, "the new matrix")
            if given.ndim != 2 or (
                getattr(self._converted, "format", "") == "dia" and given.shape != self._first.shape
            ):
                return self._from_values(given)
        new, first = csr_of(given, "the new matrix"), self._first
        if library_of(new.values) is not self._library:
            raise TypeError(f"the solver's matrix is one of {self._library.name}, so the new one must be too")
        if new.shape == first.shape and _are_equal(new.starts, first.starts) and _are_equal(new.columns, first.columns):
            return new.values
        values = self._reordered(new) if self._library is NUMPY and new.shape == first.shape else None
        if values is None:
            raise ValueError(
                f"the new matrix has another pattern: {new.shape} with {len(new.values)} entries, where the solver's "
                f"is {first.shape} with {len(first.columns)}; keep its explicit zeros, or make a new Solver"
            )
        return values

    def _from_values(self, values: Array) -> Array:
        if self._untidy is not None and not all(map(_are_equal, _indices_of(self._untidy[0]), self._untidy[1])):
            raise ValueError("A's entries have been reordered since the solver was made, so give the matrix itself")
        if self._is_in_order and values.ndim == 1:
            return values
        if self._converted is None:
            raise TypeError(
                "values must be one array, for a matrix in CSR, CSC, COO, BSR or DIA; or give the whole matrix"
            )
        if values.shape != self._converted.data.shape:
            raise ValueError(f"the values have the shape {values.shape}, but A's have {self._converted.data.shape}")
        changed = copy.copy(self._converted)
        changed.data = values
        return self.values_of(changed)

    def _reordered(self, new: Csr) -> Array | None:
        """For the same places in another order, or with other repeats."""
        if ((new.columns < 0) | (new.columns >= new.shape[1])).any():
            return None
        places, earliest = np.unique(_places(self._first), return_index=True)
        new_places, numbers = np.unique(_places(new), return_inverse=True)
        if not np.array_equal(places, new_places):
            return None
        values = np.zeros(len(self._first.columns), _arrays.working_type(new.dtype))
        np.add.at(values, earliest[numbers], new.values)
        return values


def _indices_of(given: Matrix) -> tuple[Array, Array]:
    return (given.row, given.col) if given.format == "coo" else (given.indptr, given.indices)


def _are_equal(one: Array, other: Array) -> bool:
    return bool(one.shape == other.shape and (one == other).all())


def _places(a: Csr) -> Array:
    return np.repeat(np.arange(a.shape[0], dtype=np.int64), np.diff(a.starts)) * a.shape[1] + a.columns
