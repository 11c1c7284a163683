"""CuPy's matrices and vectors, which stay on the card."""

from concurrent.futures import ThreadPoolExecutor

import krylane
import numpy as np
import pytest
from matrices import field, grid, peer, residual

pytestmark = pytest.mark.gpu
A, WINDY, X = grid(40), grid(40, 0.4), field(1600)


@pytest.fixture(scope="module")
def cupy():
    module = peer("cupy")
    if not module.is_available() or krylane.built_gpu == "none":
        pytest.skip("no usable GPU")
    return module


@pytest.fixture(scope="module")
def sparse(cupy):
    peer("cupyx.scipy.sparse.linalg")
    return peer("cupyx.scipy.sparse")


@pytest.mark.parametrize("name", ["csr", "csc", "coo"])
@pytest.mark.parametrize(("of_a", "of_b"), [(1, 1), (1, 2 - 1j), (1 + 1j, 1)])
def test_every_format_is_solved_refreshed_and_turned(cupy, sparse, name, of_a, of_b):
    a, b = getattr(sparse, f"{name}_matrix")(WINDY * of_a), np.c_[X, X**2] * of_b
    solver = krylane.Solver(a)
    x = solver.solve(cupy.asarray(b))
    assert isinstance(x, cupy.ndarray)
    assert residual(WINDY * of_a, x.get(), b) <= 1e-8
    solver.refresh(2 * a.data)
    assert residual(2 * of_a * WINDY, solver.solve(cupy.asarray(b)[:, 1], x0=x[:, 1]).get(), b[:, 1]) <= 1e-8
    solver.refresh(a)
    assert residual((WINDY * of_a).conj().T, solver.solve(cupy.asarray(b), adjoint=True).get(), b) <= 1e-8


def test_x_is_of_the_kind_of_b_wherever_a_lies(cupy, sparse):
    for a in (A, sparse.csr_matrix(A), cupy.asarray(A.toarray())):
        assert residual(A, krylane.solve(a, cupy.asarray(X)).get(), X) <= 1e-8
        assert isinstance(krylane.solve(a, X), np.ndarray)
    assert krylane.solve(sparse.csr_matrix(A.astype("f")), cupy.asarray(X, "f")).dtype == np.float32


def test_no_vector_passes_through_the_host(cupy, sparse):
    a = sparse.csr_matrix(grid(100, dimensions=3))
    solver = krylane.Solver(a)
    x = solver.solve(cupy.ones(10**6))
    moved = solver.report["bytes"]
    assert float(cupy.linalg.norm(a @ x - 1)) <= 1e-8 * 1e3
    assert moved["to_device"] + moved["to_host"] < 10**6


def test_an_ended_solver_leaves_no_more_memory_than_its_share(cupy, sparse):
    a, b = sparse.csr_matrix(grid(100, dimensions=3)), cupy.ones(10**6)

    def bytes_left_once(share):
        krylane.keep_gpu_memory(share)
        krylane.solve(a, b)
        free = cupy.cuda.Device().mem_info[0]
        krylane.keep_gpu_memory()
        return cupy.cuda.Device().mem_info[0] - free

    def bytes_left_with(share):
        """Other processes on the card change its free memory too."""
        return np.median([bytes_left_once(share) for _ in range(7)])

    most = 100 * 2**20
    assert (
        bytes_left_with(0) == 0 < bytes_left_with(most / cupy.cuda.Device().mem_info[1]) < 2 * most < bytes_left_with(1)
    )


def test_a_solve_waits_for_the_callers_stream(cupy, sparse):
    late = cupy.ElementwiseKernel(
        "T x", "T y", "for (long long start = clock64(); clock64() - start < 1000000000;) {} y = x", "late"
    )
    solver, given, b = krylane.Solver(sparse.csr_matrix(A)), cupy.asarray(X), cupy.zeros(1600)
    solver.solve(given)
    with cupy.cuda.Stream(non_blocking=True):
        late(given, b)
        x = solver.solve(b).get()
    assert residual(A, x, X) <= 1e-8


def test_threads_solve_side_by_side(cupy, sparse):
    a, b = sparse.csr_matrix(A), cupy.asarray(X)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: krylane.solve(a, b).get().tobytes(), range(32)))) == 1


def test_the_drop_ins_and_cupys_own_cg_take_its_arrays(cupy, sparse):
    a, b, ours, theirs = sparse.csr_matrix(A), cupy.asarray(X), [], []
    for name in ("cg", "bicg", "bicgstab", "gmres", "minres"):
        x, info = getattr(krylane.linalg, name)(a, b, rtol=1e-9)
        assert info == 0
        assert residual(A, x.get(), X) <= 1e-9
    krylane.linalg.cg(a, b, M=False, callback=ours.append)
    assert residual(A, ours[-1].get(), X) <= 1e-5
    assert sparse.linalg.cg(a, b, M=krylane.preconditioner(a, "amg"), callback=theirs.append)[1] == 0
    assert 2 * len(theirs) < len(ours)


def test_bad_input_on_the_card_is_refused(cupy, sparse):
    a, b = sparse.csr_matrix(A), cupy.asarray(X)
    with pytest.raises(ValueError, match="runs on the CPU"):
        krylane.solve(a, b, settings={"compute.backend": "cpu"})
    with pytest.raises(TypeError, match="x0 must be one too"):
        krylane.solve(a, b, X)
    with pytest.raises(TypeError, match="must work on NumPy"):
        krylane.solve(sparse.linalg.aslinearoperator(a), b)
    a.indices[5] = 10**6
    with pytest.raises(ValueError, match="is 1000000"):
        krylane.solve(a, b)
