"""PyTorch's tensors and gradients, on the CPU and on a card."""

import krylane
import numpy as np
import pytest
from matrices import field, grid, peer, residual

torch = peer("torch")
import krylane.torch  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "cuda" and not (torch.cuda.is_available() and krylane.built_gpu != "none"):
        pytest.skip("no usable GPU")
    return request.param


def parts(a, device):
    a = a.tocoo()
    return torch.tensor(np.array([a.row, a.col]), device=device).long(), torch.tensor(a.data, device=device)


def tensor_of(a, device):
    return torch.sparse_coo_tensor(*parts(a, device), a.shape)


@pytest.mark.parametrize("layout", ["coalesce", "to_sparse_csr", "to_sparse_csc", "to_dense"])
def test_x_is_a_tensor_like_b_for_every_layout(device, layout):
    a, b = grid(12, 0.4), field(144) * (1 + 2j)
    solver = krylane.Solver(getattr(tensor_of(a, device), layout)())
    x = solver.solve(torch.tensor(np.c_[b, b], device=device).conj()[:, 1])
    assert (x.device.type, x.dtype) == (device, torch.complex128)
    assert residual(a, x.cpu().numpy(), b.conj()) <= 1e-8
    solver.refresh(getattr(tensor_of(a.T, device), layout)())
    x = solver.solve(torch.tensor(b.real, device=device), x0=torch.ones(144, device=device))
    assert residual(a.T, x.cpu().numpy(), b.real) <= 1e-8


@pytest.mark.parametrize("wind", [0, 0.4])
@pytest.mark.parametrize(("of_a", "of_b"), [(1, 1), (1 + 0.5j, 1j), (1, 1 - 1j), (2j, 1)])
@pytest.mark.parametrize("shape", [(9,), (9, 2)])
def test_gradcheck(device, wind, of_a, of_b, shape):
    places, values = parts(grid(3, wind) * of_a, device)
    b = torch.tensor(of_b * np.ones(shape), device=device)

    def solve(values, b):
        return krylane.torch.solve(torch.sparse_coo_tensor(places, values, (9, 9)), b)

    assert torch.autograd.gradcheck(solve, (values.requires_grad_(), b.requires_grad_()), fast_mode=len(shape) == 2)


@pytest.mark.parametrize("factor", [1, 1 + 1j])
def test_the_backward_pass_is_differentiable(device, factor):
    a = torch.tensor(grid(2, 0.4).toarray() * factor, device=device, requires_grad=True)
    b = torch.tensor(field(4) * factor, device=device, requires_grad=True)
    assert torch.autograd.gradgradcheck(krylane.torch.solve, (a, b), fast_mode=True)


def test_second_derivatives_that_pytorch_would_drop_are_refused(device):
    places, values = parts(grid(3), device)
    b = torch.ones(9, dtype=values.dtype, device=device)

    def loss(values, b):
        return krylane.torch.solve(torch.sparse_coo_tensor(places, values), b).square().sum()

    assert torch.autograd.functional.hessian(lambda b: loss(values, b), b).norm() > 1
    with pytest.raises(RuntimeError, match="second derivatives"):
        torch.autograd.functional.hessian(lambda values: loss(values, b), values)


@pytest.mark.parametrize("layout", ["coalesce", "to_sparse_csr"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_sparse_leaf_gets_the_dense_gradient_at_its_entries(device, layout, dtype):
    if layout == "to_sparse_csr" and torch.__version__ < "2":
        pytest.skip("PyTorch 1 has no gradient for the values of CSR")
    a = getattr(tensor_of(grid(8, 0.4), device).to(dtype), layout)().requires_grad_()
    dense, b = a.detach().to_dense().requires_grad_(), torch.tensor(field(64), device=device, dtype=dtype)
    x = krylane.torch.solve(a, b)
    x.square().sum().backward()
    torch.linalg.solve(dense, b).square().sum().backward()
    assert x.dtype == dtype
    assert torch.allclose(a.grad.to_dense(), dense.grad * (dense != 0), rtol=1e-3)


def test_the_backward_pass_is_one_adjoint_solve_on_the_same_set_up(device, monkeypatch):
    solves, solve = [], krylane.Solver.solve

    def recorded(solver, b, adjoint):
        x = solve(solver, b, adjoint=adjoint)
        solves.append((adjoint, solver.report["reuse"]))
        return x

    monkeypatch.setattr(krylane.Solver, "solve", recorded)
    a, b = grid(60, 0.4), torch.ones(3600, dtype=torch.float64, device=device, requires_grad=True)
    krylane.torch.solve(tensor_of(a, device), b).sum().backward()
    assert solves == [(False, "nothing"), (True, "everything")]
    assert residual(a.T, b.grad.cpu().numpy(), np.ones(3600)) <= 1e-8


def test_a_gradient_is_never_dropped_in_silence(device):
    a, b = tensor_of(grid(3), device), torch.ones(9, device=device, requires_grad=True)
    with pytest.raises(TypeError, match="krylane.torch.solve"):
        krylane.solve(a, b)
    with torch.no_grad():
        assert krylane.solve(a, b).shape == (9,)
    with pytest.raises(krylane.ConvergenceError):
        krylane.torch.solve(a, b, maxiter=0)


@pytest.mark.gpu
@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_a_solve_waits_for_the_callers_stream(device):
    a = grid(100)
    solver, expected = krylane.Solver(tensor_of(a, device)), torch.tensor(field(10**4), device=device)
    solver.solve(expected)
    b = torch.zeros_like(expected)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        b.copy_(expected)
        x = solver.solve(b).cpu()
    assert residual(a, x.numpy(), field(10**4)) <= 1e-8
