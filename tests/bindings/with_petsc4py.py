"""Tests of the preconditioner for petsc4py, which every rank runs."""

import numpy as np
import pytest
import scipy.sparse as sp
from matrices import field, grid
from petsc4py import PETSc


def matrix_of(a):
    matrix = PETSc.Mat().createAIJ(a.shape)
    matrix.setUp()
    rows = a[slice(*matrix.getOwnershipRange())]
    matrix.setPreallocationCSR((rows.indptr, rows.indices, rows.data))
    matrix.assemble()
    return matrix


def ksp_for(matrix, request, **options):
    """As FEniCSx and Firedrake do it: under a prefix, with options that are taken back at once."""
    ksp = PETSc.KSP().create()
    ksp.setOptionsPrefix("p_")
    ksp.setOperators(matrix)
    options = {"pc_type": "python", "pc_python_type": "krylane.petsc.PC", "ksp_rtol": 1e-10} | options
    database = PETSc.Options("p_")
    for key, value in options.items():
        database[key] = value
    ksp.setFromOptions()
    for key in options:
        del database[key]
    request.addfinalizer(ksp.destroy)
    return ksp


def residual_after(ksp, transposed=False):
    matrix = ksp.getOperators()[0]
    x, b = matrix.createVecs()
    whole = field(b.getSize())
    b.setArray((whole - whole.mean())[slice(*b.getOwnershipRange())])
    r = b.duplicate()
    (ksp.solveTranspose if transposed else ksp.solve)(b, x)
    (matrix.multTranspose if transposed else matrix.mult)(x, r)
    assert ksp.getConvergedReason() > 0
    return (r - b).norm() / b.norm()


@pytest.mark.parametrize(("method", "wind"), [("cg", 0), ("minres", 0), ("gmres", 0.4), ("bicg", 0.4)])
def test_two_options_give_a_preconditioner_that_follows_the_matrix(request, method, wind):
    matrix = matrix_of(grid(30, wind))
    ksp = ksp_for(matrix, request, ksp_type=method)
    assert residual_after(ksp) <= 1e-8
    first, solver = ksp.getIterationNumber(), ksp.getPC().getPythonContext().solver
    assert 0 < first < 80
    matrix.shift(100)
    assert residual_after(ksp) <= 1e-8
    assert ksp.getIterationNumber() <= min(first, 8)
    assert ksp.getPC().getPythonContext().solver is solver
    ksp.setOperators(matrix_of(sp.csr_matrix(grid(30, wind) + sp.diags([0.1, 1, 0.1], [-2, 0, 2], (900, 900)))))
    assert residual_after(ksp) <= 1e-8


@pytest.mark.parametrize("transposed", [False, True])
def test_preonly_is_a_whole_solve(request, transposed):
    ksp = ksp_for(matrix_of(grid(30, 0.4)), request, ksp_type="preonly")
    assert residual_after(ksp, transposed) <= 1e-8


def test_keys_and_the_null_space_are_passed_on(request, capfd):
    a = grid(60)
    matrix = matrix_of(sp.csr_matrix(a - sp.diags(a @ np.ones(3600))))
    matrix.setNullSpace(PETSc.NullSpace().create(constant=True))
    ksp = ksp_for(matrix, request, **{"ksp_type": "preonly", "pc_krylane_preconditioner.type": "amg"})
    assert residual_after(ksp) <= 1e-8
    assert ksp.getPC().getPythonContext().solver.report["nullspace"]["vectors"] == 1
    ksp.view()
    assert ("preconditioner.type: amg" in capfd.readouterr().out) == (PETSc.COMM_WORLD.rank == 0)


def test_a_solve_that_fails_is_an_error(request):
    ksp = ksp_for(matrix_of(grid(30)), request, **{"ksp_type": "preonly", "pc_krylane_solver.max_iterations": 0})
    with pytest.raises(RuntimeError):
        residual_after(ksp)
