"""Dense arrays of NumPy, CuPy and PyTorch, each of which stays in its own library and on its own device."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

Array = Any
DType = np.dtype[Any]
REAL: DType = np.dtype(np.float64)
COMPLEX: DType = np.dtype(np.complex128)


class NumPy:
    name = "NumPy"

    def take(self, given: object, name: str) -> Array:
        """An array of numbers, which may share the caller's memory."""
        array = self._as_array(given, name)
        if self.dtype(array).kind not in "biufc":
            raise TypeError(f"{name} must be a dense array of numbers, but is {described(given)}")
        return array

    def _as_array(self, given: Any, name: str) -> Array:
        return np.asarray(given)

    def dtype(self, array: Array) -> DType:
        dtype: DType = array.dtype
        return dtype

    def contiguous(self, array: Array, dtype: DType) -> Array:
        """In C's order. It is a copy only if it must be."""
        result = np.ascontiguousarray(array, dtype)
        return result if result.flags.aligned else result.copy()

    def cast(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype, copy=False)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Array) -> Array:
        return np.empty(shape, dtype)

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        """Selects the array's GPU, and afterwards the caller's again."""
        return nullcontext()


class CuPy(NumPy):
    name = "CuPy"

    def _as_array(self, given: Any, name: str) -> Array:
        return given

    def contiguous(self, array: Array, dtype: DType) -> Array:
        return sys.modules["cupy"].ascontiguousarray(array, dtype)

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Array) -> Array:
        return sys.modules["cupy"].empty(shape, dtype)

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = array.device
        return device


class PyTorch(NumPy):
    name = "PyTorch"

    def _as_array(self, given: Any, name: str) -> Array:
        torch = sys.modules["torch"]
        refuse_gradient(given, name)
        if given.layout != torch.strided or given.device.type not in ("cpu", "cuda"):
            raise TypeError(f"{name} must be dense and on the CPU or a GPU, but is {given.layout} on {given.device}")
        return given.detach().resolve_conj().resolve_neg()

    def dtype(self, array: Array) -> DType:
        name = str(array.dtype).removeprefix("torch.")
        return np.dtype({"bfloat16": "float16", "complex32": "complex64"}.get(name, name))

    def contiguous(self, array: Array, dtype: DType) -> Array:
        return self.cast(array, dtype).contiguous()

    def cast(self, array: Array, dtype: DType) -> Array:
        return array.to(getattr(sys.modules["torch"], dtype.name))

    def copy(self, array: Array) -> Array:
        return array.clone()

    def empty(self, shape: tuple[int, ...], dtype: DType, like: Array) -> Array:
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype.name))

    def on_device_of(self, array: Array) -> AbstractContextManager[object]:
        return sys.modules["torch"].cuda.device(array.device) if array.is_cuda else nullcontext()


NUMPY, CUPY, PYTORCH = NumPy(), CuPy(), PyTorch()


def is_instance(given: object, module: str, name: str) -> bool:
    """Without importing a library that the caller has not."""
    return isinstance(given, getattr(sys.modules.get(module), name, ()))


def library_of(given: object) -> NumPy:
    if isinstance(given, np.ndarray):
        return NUMPY
    if is_instance(given, "torch", "Tensor"):
        return PYTORCH
    return CUPY if is_instance(given, "cupy", "ndarray") else NUMPY


def refuse_gradient(tensor: Any, name: str) -> None:
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise TypeError(f"{name} requires a gradient, which would be lost; use krylane.torch.solve, or detach it")


def described(given: object) -> str:
    dtype = f" of {given.dtype}" if hasattr(given, "dtype") else ""
    return f"a {type(given).__name__}{dtype}"


def working_type(*dtypes: DType) -> DType:
    """What the library computes in."""
    return COMPLEX if any(dtype.kind == "c" for dtype in dtypes) else REAL


def answer_type(a: DType, b: DType) -> DType:
    """Single precision if both are, as in SciPy."""
    return np.promote_types(a, b) if a.char in "fF" and b.char in "fF" else working_type(a, b)


def require_range(x: Array, dtype: DType) -> None:
    """Before an x that has converged is rounded to `dtype`."""
    if dtype.char not in "fF" or 0 in x.shape:
        return
    largest, limits = float(abs(x).max()), np.finfo(dtype)
    if largest > float(limits.max) or 0 < largest < float(limits.tiny):
        raise ValueError(f"x has entries up to {largest:.1e}, which single precision cannot hold; give b in double")


def transposed(array: Array) -> Array:
    return array.T if array.ndim == 2 else array


def vectors_of(given: object, rows: int, dtype: DType, name: str) -> Array:
    """The columns of an array of n or n by k, one after another."""
    library = library_of(given)
    array = library.take(given, name)
    require_rows(array, rows, name)
    if library.dtype(array).kind == "c" and dtype.kind != "c":
        raise TypeError(f"{name} is complex, but A is real; make A complex")
    return library.contiguous(transposed(array), dtype)


def require_rows(array: Array, rows: int, name: str) -> None:
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise ValueError(f"{name} has the shape {tuple(array.shape)}, but needs ({rows},) or ({rows}, k)")


class Columns:
    """b and x as the library takes them. A real A solves the two parts of a complex b as two right-hand sides."""

    def __init__(self, b: object, x0: object, rows: int, a_type: DType, scalar: DType) -> None:
        library = self._library = library_of(b)
        array = library.take(b, "b")
        require_rows(array, rows, "b")
        self.answer_type = answer_type(a_type, library.dtype(array))
        self._scalar = scalar
        self._is_split = self.answer_type.kind != scalar.kind
        self.b = self._packed(array)
        self.x = library.empty(self.b.shape, scalar, self.b)
        if x0 is not None:
            self.x[...] = self._packed(self._guess(x0, array))

    def _guess(self, x0: object, b: Array) -> Array:
        if library_of(x0) is not self._library:
            raise TypeError(f"b is an array of {self._library.name}, so x0 must be one too")
        guess = self._library.take(x0, "x0")
        if self._library.dtype(guess).kind == "c" and self.answer_type.kind != "c":
            raise TypeError("x0 is complex, but A and b are real")
        if guess.shape != b.shape:
            raise ValueError(f"x0 has the shape {tuple(guess.shape)}, but b has {tuple(b.shape)}")
        return guess

    def _packed(self, array: Array) -> Array:
        if not self._is_split:
            return self._library.contiguous(transposed(array), self._scalar)
        whole = self._library.cast(transposed(array), COMPLEX)
        parts = self._library.empty((2, *whole.shape), REAL, whole)
        parts[0], parts[1] = whole.real, whole.imag
        return parts

    def answer(self) -> Array:
        """Of b's kind and shape. It may share memory with `x`."""
        return self._library.cast(
            transposed(self.x[0] + 1j * self.x[1] if self._is_split else self.x), self.answer_type
        )

    def iterate(self) -> Array:
        return self._library.copy(self.answer())
