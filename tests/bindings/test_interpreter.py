"""The module as a guest in a Python process: threads, signals, callbacks and output."""

import gc
import os
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import krylane
import numpy as np
import pytest
from matrices import field, grid, residual, run_python
from scipy.sparse.linalg import LinearOperator, aslinearoperator

A, X = grid(12), field(144)


@pytest.fixture
def ctrl_c():
    """A process that was started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("as_given", [lambda a: a, aslinearoperator])
@pytest.mark.parametrize("columns", [1, 4])
def test_another_thread_runs_during_a_solve_and_ctrl_c_ends_it(as_given, columns):
    a = grid(200_000, dimensions=1)
    solver = krylane.Solver(as_given(a), method="cg", preconditioner="none", maxiter=10**9, rtol=0)
    b = np.random.default_rng(0).random((a.shape[0], columns))
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(b)
    assert not solver.solve(0 * b).any()


def test_a_signal_handler_that_does_not_raise_lets_the_solve_go_on():
    calls = []
    before = signal.signal(signal.SIGUSR1, lambda *_: calls.append(1))

    def slow_identity(v):
        os.kill(os.getpid(), signal.SIGUSR1)
        time.sleep(0.005)
        return v

    try:
        assert residual(A, krylane.solve(A, X, method="cg", preconditioner=slow_identity), X) <= 1e-8
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert calls


def test_threads_may_have_their_own_solvers_or_share_one():
    shared = krylane.Solver(A)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda k: krylane.solve(A, X) if k % 2 else shared.solve(X), range(32)))
    assert len({x.tobytes() for x in answers}) == 1


class OwnError(Exception):
    pass


def fail(_):
    raise OwnError


def test_the_exception_of_any_callback_reaches_the_caller_and_spoils_nothing():
    solver = krylane.Solver(A)
    for call in (
        lambda: solver.solve(X, callback=fail),
        lambda: krylane.solve(A, X, preconditioner=fail),
        lambda: krylane.solve(LinearOperator(A.shape, fail, dtype=float), X),
    ):
        with pytest.raises(OwnError):
            call()
    with pytest.raises(RuntimeError, match="its own callbacks"):
        solver.solve(X, callback=solver.solve)
    assert residual(A, solver.solve(X), X) <= 1e-8


def test_a_callback_may_keep_or_change_its_vector():
    kept = []

    def product(v):
        kept.append(v)
        y = A @ v
        v[:] = 0
        return y

    assert residual(A, krylane.solve(LinearOperator(A.shape, product, dtype=float), X), X) <= 1e-8
    assert not np.any(kept)


QUIET = """
import re, numpy as np, scipy.sparse as sp
def handlers(): return int(re.search(r"SigCgt:\\s*(\\w+)", open("/proc/self/status").read())[1], 16) % 2**31
before = handlers()
import krylane
a = sp.diags([1.0, -4.0, 2.0], [-1, 0, 30], shape=(5000, 5000))
kept = [krylane.Solver(a, preconditioner=kind) for kind in ("auto", "amg", "ilut")]
kept.append(kept)
for solver in kept[:-1]:
    solver.solve(np.ones(5000))
assert handlers() == before
"""


def test_it_prints_nothing_and_installs_no_handler():
    done = run_python("-c", QUIET)
    assert done.stdout + done.stderr == ""


DAEMON = """
import threading, time, krylane, numpy as np, scipy.sparse as sp, scipy.sparse.linalg as sla
a = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(300, 300))
def work(a):
    while True:
        krylane.solve(a, np.ones(300), method="cg")
for given in (a, a, sla.aslinearoperator(a)):
    threading.Thread(target=work, args=(given,), daemon=True).start()
time.sleep(0.1)
"""


def test_python_may_end_while_daemon_threads_solve():
    done = run_python("-c", DAEMON)
    assert done.stdout + done.stderr == ""


def test_a_solver_in_a_cycle_through_its_callback_is_collected():
    class Model:
        def precondition(self, v):
            return v

    model = Model()
    model.solver = krylane.Solver(A, preconditioner=model.precondition)
    gc.collect()
    assert residual(A, model.solver.solve(X), X) <= 1e-8
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None
