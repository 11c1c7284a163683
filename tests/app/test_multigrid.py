"""Multigrid as a user meets it: hard matrices, coordinates in files, fixed rows, and when `auto` takes it."""

import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from numpy.linalg import norm
from problems import read_x, write_problem
from support import TEXTBOOK_TEST, settings

AMG = "preconditioner.type=amg"


def chain(n, flow=0):
    return sp.diags([-1.0 - flow, 2 + flow, -1], [-1, 0, 1], shape=(n, n))


def grid(side, across=1, flow=0):
    return sp.kronsum(chain(side, flow), across * chain(side)).tocsr()


def floating(a):
    return a - sp.diags(np.asarray(a.sum(axis=1)).ravel())


def solve(krylane, a, *assignments, b=None, expect=0):
    b = a @ np.random.default_rng(0).uniform(0.5, 1.5, a.shape[0]) if b is None else b
    write_problem("p.h5", sp.csr_matrix(a), b)
    report = krylane.report("solve", "p.h5", "-o", "x.h5", *settings(*assignments), expect=expect)
    with h5py.File("x.h5") as result:
        x = result["x"][()].ravel()
    if expect == 0:
        assert np.linalg.norm((b - a @ x) / abs(b).max()) <= 1.001e-8 * np.linalg.norm(b / abs(b).max())
    return report, x


def with_hub(a, weight):
    n = a.shape[0]
    spokes = sp.csr_matrix((np.full(n, -1.0 * weight), (np.full(n, n), np.arange(n))), shape=(n + 1, n + 1))
    return sp.block_diag([a, sp.csr_matrix((1, 1))]) + floating(spokes + spokes.T)


def expander(n):
    ends = np.random.default_rng(1).integers(0, n, (2, 4 * n))
    half = sp.csr_matrix((-np.ones(4 * n), ends), shape=(n, n))
    return floating(half + half.T) + 1e-4 * sp.eye(n)


def sizes(found):
    return [(level["rows"], level["entries"]) for level in found["hierarchy"]]


HARD = {
    "one row": lambda: sp.eye(1),
    "diagonal": lambda: sp.diags(1.0 + np.arange(3000) % 7),
    "negative": lambda: -grid(50),
    "tiny": lambda: 1e-200 * grid(50),
    "huge": lambda: 1e200 * grid(50),
    "singular": lambda: floating(grid(50)),
    "singular islands": lambda: sp.block_diag([grid(30), sp.kron(sp.eye(400), floating(chain(3)))]),
    "anisotropic": lambda: grid(50, 1e-4),
    "weak hub": lambda: with_hub(grid(70), 0.01),
    "strong hub": lambda: with_hub(grid(70), 1),
    "expander": lambda: expander(5000),
    "complex": lambda: grid(50) + 1e-3j * sp.eye(2500),
    "convection": lambda: grid(50, flow=0.5),
}


@pytest.mark.parametrize("name", HARD)
def test_few_iterations_and_small_levels(krylane, name):
    a = sp.csr_matrix(HARD[name]())
    report, _ = solve(krylane, a, AMG, *TEXTBOOK_TEST)
    found = report["preconditioner"]
    assert report["iterations"] <= 25
    assert len(report["attempts"]) == 1
    assert sizes(found)[0] == (a.shape[0], a.nnz)
    assert found["operator_complexity"] == pytest.approx(sum(level["entries"] for level in found["hierarchy"]) / a.nnz)
    assert found["operator_complexity"] <= 3


def test_iterations_stay_flat_and_the_bits_do_not_depend_on_the_threads(krylane):
    small, _ = solve(krylane, grid(40), AMG)
    runs = [solve(krylane, grid(160), AMG, "compute.backend=cpu", f"compute.threads={count}") for count in (1, 3)]
    assert runs[0][0]["iterations"] <= 1.5 * small["iterations"]
    assert runs[0][1].tobytes() == runs[1][1].tobytes()


def test_coloured_factors_smooth_and_the_stored_deck_repeats_the_solve(krylane):
    plain, _ = solve(krylane, grid(60), AMG)
    keys = [AMG, "preconditioner.smoother.type=icc", "preconditioner.smoother.ordering=multicolor"]
    report, x = solve(krylane, grid(60), *keys, "preconditioner.coarse.type=ilut")
    assert report["iterations"] < plain["iterations"]
    assert [report["preconditioner"][part]["type"] for part in ("smoother", "coarse")] == ["icc", "ilut"]
    with h5py.File("x.h5") as result:
        Path("again.yaml").write_text(result.attrs["deck"])
    krylane.report("solve", "again.yaml", "-o", "y.h5")
    with h5py.File("y.h5") as result:
        assert result["x"][()].ravel().tobytes() == x.tobytes()


def test_auto_takes_it_for_a_wide_mesh_and_says_so_beforehand(krylane):
    report, _ = solve(krylane, grid(230))
    assert report["attempts"][0]["name"] == "cg with amg"
    assert sizes(krylane.report("inspect", "p.h5")) == sizes(report["preconditioner"])
    assert "levels of 52,900 > " in krylane.run("inspect", "p.h5").stdout
    for keys in (["preconditioner.fill=0"], ["problem.diagonal_shift=1"]):
        assert krylane.report("inspect", "p.h5", *settings(*keys))["attempts"][0].startswith("cg with icc")


@pytest.mark.parametrize(("side", "flow"), [(700, 0), (500, 0.02)])
def test_auto_turns_to_it_where_a_mass_term_in_one_half_hides_the_width_of_the_other(krylane, side, flow):
    a, rows, b = grid(side, flow=flow), np.arange(side**2), np.ones(side**2)
    factors, multigrid = solve(krylane, a + sp.diags(1.0 * (rows < side**2 / 2)), b=b)[0]["attempts"]
    assert (factors["status"], multigrid["settings"]["preconditioner"]["type"]) == ("stagnated", "amg")
    assert factors["iterations"] + multigrid["iterations"] < 0.6 * side  # the factors alone take more than `side`
    (throughout,) = solve(krylane, a + sp.diags(1.0 * (rows % 9 == 0)), b=b)[0]["attempts"]
    assert throughout["name"] == factors["name"]


def test_auto_keeps_the_natural_order_on_aligned_anisotropy(krylane):
    report, _ = solve(krylane, grid(120, 1e-4), "preconditioner.type=icc", "preconditioner.schedule=per_level")
    assert report["settings"]["preconditioner"]["ordering"] == "natural"


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("how", ["identity", "penalty"])
def test_fixed_rows_leave_a_system_for_cg(krylane, how, ranks):
    is_wall = np.arange(900) % 30 == 0
    a = -1e9 * floating(grid(30))
    a = sp.diags(1.0 * ~is_wall) @ a + sp.diags(1.0 * is_wall) if how == "identity" else a + sp.diags(1e40 * is_wall)
    b = np.where(is_wall, a.diagonal() * np.linspace(1, 2, 900), 1e8)
    report, x = solve(krylane.alone_or_on(ranks), a, b=b)
    assert (report["settings"]["solver"]["method"], report["preconditioner"]["fixed_rows"]) == ("cg", 30)
    rows = sp.diags(1 / a.diagonal())
    np.testing.assert_allclose(x, spla.spsolve((rows @ a).tocsc(), rows @ b), rtol=1e-5, atol=1e-5)
    kept, _ = solve(krylane, a, "preconditioner.eliminate_fixed=false", b=b)
    assert (kept["preconditioner"]["fixed_rows"], kept["settings"]["solver"]["method"] == "cg") == (0, False)


@pytest.mark.parametrize("preconditioner", ["amg", "ilut"])
def test_a_probe_that_only_claims_to_converge_does_not_vouch_for_x(krylane, preconditioner):
    """Inclusions so stiff that GMRES's own residual falls without finding their level. All sums are exact."""
    step = sp.diags([-1.0, 1], [0, 1], shape=(39, 40))
    edges = sp.vstack([sp.kron(sp.eye(40), step), sp.kron(step, sp.eye(40))]).tocsr()
    for seed in range(6):
        random, stiffness = np.random.default_rng(seed), np.ones((40, 40))
        for i, j in random.integers(3, 32, (2, 2)):
            stiffness[i : i + 4, j : j + 5] = 2.0**45
        a = edges.T @ sp.diags(stiffness.ravel()[edges.indices.reshape(-1, 2)].min(axis=1)) @ edges
        a = (a + sp.diags(1.0 * (np.arange(1600) < 40))).tocsc()
        b, lu, exact = random.standard_normal(1600), spla.splu(a), np.zeros(1600, np.longdouble)
        for _ in range(12):
            exact += lu.solve((b - a.astype(np.longdouble) @ exact).astype(float))
        write_problem("p.h5", a.tocsr(), b)
        keys = settings("solver.method=gmres", f"preconditioner.type={preconditioner}")
        done = subprocess.run(krylane.command("solve", "p.h5", "-o", "x.h5", *keys), capture_output=True, check=False)
        assert done.returncode == 1 or b"trust" in done.stderr or norm(read_x("x.h5") - exact) < 1e-3 * norm(exact)


def test_an_unknown_in_tiny_units_is_no_penalty(krylane):
    units = sp.diags(np.where(np.arange(100) == 55, 1e15, 1))
    report, _ = solve(krylane, units @ grid(10) @ units, "preconditioner.eliminate_fixed=true")
    assert report["preconditioner"]["fixed_rows"] == 0


@pytest.fixture
def beam(krylane):
    krylane.run("generate", "beam", "--rows", "1500", "beam.h5")
    with h5py.File("beam.h5") as file:
        return file["coordinates"][()]


def modes_used(krylane, *assignments, file="beam.h5"):
    report = krylane.report("solve", file, "-o", "none", *settings(AMG, *assignments))
    return report["preconditioner"]["near_null_vectors"], report["iterations"], " ".join(report["notes"])


def test_coordinates_are_found_converted_and_read_either_way_round(krylane, beam):
    usual = modes_used(krylane)
    assert usual[0] == 6
    assert modes_used(krylane, "problem.coordinates=none")[0] == 3
    np.savetxt("xyz.csv", beam, delimiter=",")
    np.save("turned.npy", beam.T)
    krylane.run("convert", "beam.h5", "copy.h5")
    np.save("for_each_row.npy", np.repeat(beam, 3, axis=0))
    for name in ("xyz.csv", "turned.npy", "for_each_row.npy"):
        assert modes_used(krylane, f"problem.coordinates={name}")[:2] == usual[:2]
    assert modes_used(krylane, file="copy.h5")[:2] == usual[:2]


def test_a_plane_mesh_may_have_three_coordinates(krylane):
    index = np.arange(240).reshape(60, 4)
    points = np.argwhere(index >= 0).astype(float)
    a = sp.diags(1.0 * (np.arange(480) < 8)).tolil()
    for i, j in np.argwhere(np.triu(abs(points[:, None] - points).max(axis=2) == 1)):  # a truss
        rows, along = [2 * i, 2 * i + 1, 2 * j, 2 * j + 1], np.r_[points[i] - points[j], points[j] - points[i]]
        a[np.ix_(rows, rows)] += np.outer(along, along)
    write_problem("truss.h5", a.tocsr(), np.ones(480))
    found = []
    for table in (points, np.insert(points, 2, 0, axis=1), np.insert(points, 0, 7, axis=1)):
        np.save("xyz.npy", table)
        found.append(modes_used(krylane, "problem.coordinates=xyz.npy", file="truss.h5")[:2])
    assert found == 3 * [(3, found[0][1])]


def test_a_near_null_vector_may_vanish_on_a_part(krylane):
    np.save("half.npy", 1.0 * (np.arange(1600) < 800))
    solve(krylane, grid(40), AMG, "problem.near_nullspace=half.npy")


def test_coordinates_that_the_user_has_added_keep_a_file_from_being_replaced(krylane, beam):
    krylane.run("generate", "star7", "--rows", "8", "beam.h5")
    with h5py.File("beam.h5", "r+") as file:
        file["coordinates"] = beam
    assert "has other data too" in krylane.refusal("generate", "star7", "--rows", "8", "beam.h5")


def test_bad_coordinates_and_modes_are_named(krylane, beam):
    spoiled = np.where(np.arange(len(beam))[:, None] == 6, np.nan, beam)
    for key, table, cause in [
        ("coordinates", beam[1:], f"has {len(beam) - 1} nodes, but the matrix has {beam.size} rows"),
        ("coordinates", spoiled, "node 7 (counted from 1) is nan"),
        ("coordinates", np.ones((len(beam), 4)), "nodes by 2 or 3"),
        ("near_nullspace", np.ones((beam.size, 2)), "vector 2 is a combination"),
        ("near_nullspace", np.ones(7), "its length is 7"),
    ]:
        np.save("bad.npy", table)
        assert cause in krylane.refusal("solve", "beam.h5", *settings(f"problem.{key}=bad.npy"))
    assert "does not divide" in krylane.refusal("solve", "beam.h5", *settings("problem.block_size=11"))
    with h5py.File("beam.h5", "r+") as file:
        file["coordinates"][...] = spoiled
    count, _, notes = modes_used(krylane)
    assert count == 3
    assert "the stored coordinates were not used" in notes
    assert "node 7" in notes


@pytest.mark.parametrize("ranks", [1, 2])
def test_limits_are_named(krylane, ranks):
    report, _ = solve(krylane.alone_or_on(ranks), grid(40), "preconditioner.type=dense", expect=1)
    assert "1600 rows, and its limit is 1000" in report["message"]
