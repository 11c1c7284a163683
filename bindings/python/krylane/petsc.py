"""Krylane as a preconditioner of petsc4py, and so of FEniCSx and Firedrake.

-pc_type python -pc_python_type krylane.petsc.PC
"""

from typing import Any

import numpy as np
import scipy.sparse
from petsc4py import PETSc

from ._arrays import Array
from ._solver import Solver

__all__ = ["PC"]

PREFIX = "pc_krylane_"
LARGEST_BLOCK = 12


class PC:
    """Applies the preconditioner that Krylane chooses. Under `-ksp_type preonly` it makes a whole solve, as LU would.

    `-pc_krylane_solve true` or `false` overrides that, and `-pc_krylane_KEY VALUE` sets a key, such as
    `-pc_krylane_preconditioner.type amg`. The block size and the null spaces are those of the matrix. If you make the
    context yourself, `options` are those of `krylane.Solver`.
    """

    def __init__(self, **options: Any) -> None:
        self.solver: Solver | None = None
        self._options = options
        self._settings: dict[str, object] = dict(options.pop("settings", None) or {})
        self._asked_to_solve: bool | None = None
        self._outer_method = ""
        self._has_new_values = True
        self._pattern: tuple[Array, ...] = ()

    def setFromOptions(self, pc: PETSc.PC) -> None:
        database = PETSc.Options(pc.getOptionsPrefix())
        for name in database.getAll():
            if name == f"{PREFIX}solve":
                self._asked_to_solve = database.getBool(name)
            elif name.startswith(PREFIX):
                key, value = name.removeprefix(PREFIX), database.getString(name)
                if self._settings.get(key) != value:
                    self._settings[key], self.solver = value, None

    def setUp(self, pc: PETSc.PC) -> None:
        self._has_new_values = True  # the work waits until the outer method is known

    def preSolve(self, pc: PETSc.PC, ksp: PETSc.KSP, b: PETSc.Vec, x: PETSc.Vec) -> None:
        self._outer_method = ksp.getType()

    def apply(self, pc: PETSc.PC, b: PETSc.Vec, x: PETSc.Vec) -> None:
        x.setArray(self._invert(pc, b.getArray(readonly=True), adjoint=False))

    def applyTranspose(self, pc: PETSc.PC, b: PETSc.Vec, x: PETSc.Vec) -> None:
        x.setArray(self._invert(pc, b.getArray(readonly=True).conj(), adjoint=True).conj())

    def view(self, pc: PETSc.PC, viewer: PETSc.Viewer) -> None:
        if viewer.getType() != PETSc.Viewer.Type.ASCII or self.solver is None:
            return
        viewer.printfASCII(f"  Krylane: {'a whole solve' if self._solves() else 'one application'}\n")
        for key, value in self.solver.set_up().items():
            viewer.printfASCII(f"    {key}: {value}\n")

    def reset(self, pc: PETSc.PC) -> None:
        self.solver = None

    destroy = reset

    def _solves(self) -> bool:
        return self._outer_method in ("preonly", "none") if self._asked_to_solve is None else self._asked_to_solve

    def _invert(self, pc: PETSc.PC, b: Array, adjoint: bool) -> Array:
        if self.solver is None or self._has_new_values:
            self.solver = self._solver_for(pc.getOperators()[1])
            self._has_new_values = False
        return self.solver.solve(b, adjoint=adjoint) if self._solves() else self.solver.precondition(b, adjoint)

    def _solver_for(self, matrix: PETSc.Mat) -> Solver:
        comm = matrix.getComm().tompi4py() if matrix.getComm().getSize() > 1 else None
        assembled = matrix if "aij" in matrix.getType() and "baij" not in matrix.getType() else _as_aij(matrix)
        starts, columns, values = assembled.getValuesCSR()
        is_same = self.solver is not None and all(map(np.array_equal, self._pattern, (starts, columns)))
        if (is_same if comm is None else all(comm.allgather(is_same))) and self.solver is not None:
            self.solver.refresh(values)
            return self.solver

        self.solver, self._pattern = None, (starts, columns)
        rows, size = len(starts) - 1, matrix.getBlockSize()
        found = {
            "block_size": size if 1 < size <= LARGEST_BLOCK else None,
            "nullspace": _vectors_of(matrix.getNullSpace(), rows),
            "near_nullspace": _vectors_of(matrix.getNearNullSpace(), rows),
        }
        if self._outer_method == "minres" and "solver.method" not in self._settings:
            found["method"] = "minres"  # which needs a definite preconditioner for an indefinite matrix
        a = scipy.sparse.csr_matrix((values, columns, starts), shape=(rows, matrix.getSize()[1]))
        return Solver(a, comm=comm, settings=self._settings, **found | self._options)


def _as_aij(matrix: PETSc.Mat) -> PETSc.Mat:
    if matrix.getType() in ("shell", "python"):
        raise TypeError("krylane.petsc.PC needs an assembled matrix; give the KSP one as its second operator")
    return matrix.convert("aij", PETSc.Mat())


def _vectors_of(space: PETSc.NullSpace, rows: int) -> Array:
    if not space:
        return None
    vectors = [np.ones(rows)] * space.hasConstant() + [vector.getArray(readonly=True) for vector in space.getVecs()]
    return np.column_stack(vectors) if vectors else None
