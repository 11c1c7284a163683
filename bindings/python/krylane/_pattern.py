"""The test that a new matrix has the pattern of the first one, and the order of its values."""

import copy
import sys

import numpy as np

from . import _arrays
from ._arrays import NUMPY, PYTORCH, Array, library_of
from ._matrices import Csr, Matrix, csr_of, is_sparse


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
            is_of_diagonals = getattr(self._converted, "format", "") == "dia" and given.shape != self._first.shape
            if given.ndim != 2 or is_of_diagonals:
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
