"""The Python module beside the same calls from C++, beside SciPy and PyAMG on one thread, and beside CuPy on a GPU."""

import importlib
import math
import multiprocessing
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import krylane
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from programs import TOLERANCE, is_met, milliseconds, run, run_json
from table import Ratio, print_table

ONE_THREAD = {"compute.backend": "cpu", "compute.threads": 1}
LONGEST_PEER = 60


class System(NamedTuple):
    name: str
    a: Any
    b: Any
    coordinates: Any

    @property
    def is_symmetric(self) -> bool:
        return self.name != "convect"


def read_system(path: Path) -> System:
    with h5py.File(path) as file:
        a = sp.csr_matrix(tuple(file[f"A/{name}"][:] for name in ("values", "indices_1", "pointers_to_1")))
        return System(path.stem, a, file["b/values"][:], file["coordinates"][:] if "coordinates" in file else None)


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def seconds_to_answer(system: System, solve: Callable[[], Any]) -> float:
    """Infinite if x misses the tolerance. Reading x waits for a GPU."""
    start = time.perf_counter()
    x = solve()
    float(x[0])
    seconds = time.perf_counter() - start
    residual = math.sqrt(float(((system.a @ x - system.b) ** 2).sum() / (system.b**2).sum()))
    return seconds if is_met(residual) else math.inf


def seconds_of_call(system: System) -> float:
    solver = krylane.Solver(system.a, settings=ONE_THREAD)
    return statistics.median(seconds_of(lambda: solver.solve(system.b)) for _ in range(2001))


def seconds_of_steps(system: System) -> float:
    """As calls.cpp does them, but each refresh is given a whole matrix."""
    is_diagonal = system.a.indices == system.a.tocoo().row
    start = time.perf_counter()
    solver, x = krylane.Solver(system.a, settings=ONE_THREAD), np.zeros_like(system.b)
    seconds = time.perf_counter() - start
    for step in range(100):
        a = system.a.copy()
        a.data[is_diagonal] *= 1 + 1 / (10 + step)
        start = time.perf_counter()
        solver.refresh(a)
        x = solver.solve(system.b, x)
        seconds += time.perf_counter() - start
    return seconds


def print_call_table(build: Path, folder: Path, repeats: int) -> None:
    rows = []
    for loop, size, unit, measure in [("call", 8, 1e6, seconds_of_call), ("steps", 64_000, 1e3, seconds_of_steps)]:
        path = folder / f"{loop}.h5"
        run(build / "krylane", "generate", "star7", path, "--rows", size)
        pairs = [
            (run_json(build / "krylane_calls", path, loop)["seconds"], measure(read_system(path)))
            for _ in range(repeats)
        ]
        native, python = (unit * min(seconds) for seconds in zip(*pairs, strict=True))
        name = f"One solve of {size} rows, in microseconds" if loop == "call" else f"100 steps of {size:,} rows, in ms"
        rows.append([name, f"{native:,.0f}", f"{python:,.0f}", f"{python - native:,.0f}", f"{python / native:.2f}"])
    print_table("With a solver that is kept, on one thread", ["Loop", "C++", "Python", "Difference", "Ratio"], rows)


def rigid_body_modes(points: Any) -> Any:
    shifts = [np.tile(axis, (len(points), 1)) for axis in np.eye(3)]
    return np.column_stack([mode.ravel() for mode in (*shifts, *(np.cross(axis, points) for axis in np.eye(3)))])


def peers_of(system: System) -> dict[str, Callable[[], Any]]:
    pyamg = importlib.import_module("pyamg")
    a, b, points = system.a, system.b, system.coordinates
    method = sla.cg if system.is_symmetric else sla.bicgstab

    def iterate(m: Any) -> Any:
        return method(a, b, rtol=TOLERANCE, M=m)[0]

    def aggregation() -> Any:
        if points is not None:
            return pyamg.smoothed_aggregation_solver(a.tobsr((3, 3)), rigid_body_modes(points))
        return pyamg.smoothed_aggregation_solver(a, symmetry="hermitian" if system.is_symmetric else "nonsymmetric")

    return {
        f"{method.__name__} with Jacobi": lambda: iterate(sp.diags(1 / a.diagonal())),
        "PyAMG, classical": lambda: iterate(pyamg.ruge_stuben_solver(a).aspreconditioner()),
        "PyAMG, aggregation": lambda: iterate(aggregation().aspreconditioner()),
        "spsolve": lambda: sla.spsolve(a, b),
    }


def seconds_within(limit: float, system: System, solve: Callable[[], Any]) -> float:
    """In a process of its own, which is ended once it cannot win. A short one gets the best of three runs."""

    def measure() -> None:
        first = seconds_to_answer(system, solve)
        sender.send(min(first, *(seconds_to_answer(system, solve) for _ in range(2))) if first < 0.05 else first)

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=measure)
    process.start()
    seconds: float = receiver.recv() if receiver.poll(limit + 0.2) else math.inf
    process.kill()
    process.join()
    return seconds


def seconds_on_one_thread(system: System, repeats: int) -> float:
    def solve() -> Any:
        return krylane.solve(system.a, system.b, coordinates=system.coordinates, settings=ONE_THREAD)

    return statistics.median(seconds_to_answer(system, solve) for _ in range(repeats))


def scipy_row(system: System, ours: float) -> list[object]:
    best, winner = math.inf, "none"
    for name, peer in peers_of(system).items():
        best, winner = min((best, winner), (seconds_within(min(best, LONGEST_PEER), system, peer), name))
    return [system.name, milliseconds(1e3 * ours), winner, milliseconds(1e3 * best), Ratio(best / ours)]


def print_scipy_table(paths: list[Path], repeats: int) -> None:
    systems = [read_system(path) for path in paths]
    ours = [seconds_on_one_thread(system, repeats) for system in systems]  # before a fork makes pages dear to write
    print_table(
        "krylane.solve on one thread, in ms",
        ["System", "Krylane", "The fastest peer", "Its time", "Speed-up"],
        list(map(scipy_row, systems, ours)),
    )


def cupy_row(on_host: System, repeats: int) -> list[object]:
    cupy, sparse, linalg = map(importlib.import_module, ("cupy", "cupyx.scipy.sparse", "cupyx.scipy.sparse.linalg"))
    points = None if on_host.coordinates is None else cupy.asarray(on_host.coordinates)
    system = System(on_host.name, sparse.csr_matrix(on_host.a), cupy.asarray(on_host.b), points)

    def peer(iterations: int | None = None) -> Any:
        inverse = 1 / system.a.diagonal()
        jacobi = linalg.LinearOperator(system.a.shape, lambda r: inverse * r, dtype=float)
        return linalg.cg(system.a, system.b, rtol=TOLERANCE, M=jacobi, maxiter=iterations)[0]

    def ours() -> float:
        return seconds_to_answer(system, lambda: krylane.solve(system.a, system.b, coordinates=points))

    float(peer(3)[0])  # each loads its kernels first
    ours()
    warm = statistics.median(ours() for _ in range(repeats))
    krylane.keep_gpu_memory()
    cold, theirs = ours(), seconds_to_answer(system, peer)
    times = [milliseconds(1e3 * seconds) for seconds in (theirs, warm, cold)]
    return [system.name, *times, Ratio(theirs / warm), Ratio(theirs / cold)]


def print_cupy_table(paths: list[Path], repeats: int) -> None:
    print_table(
        "krylane.solve on CuPy's arrays, in ms",
        ["System", "CuPy's cg with Jacobi", "Krylane", "With no memory kept", "Speed-up", "With no memory kept"],
        [cupy_row(system, repeats) for system in map(read_system, paths) if system.is_symmetric],
    )
