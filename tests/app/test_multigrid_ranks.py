"""Multigrid from the command on several ranks: it behaves as it does on one."""

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from support import HAS_METIS, TEXTBOOK_TEST, settings
from test_multigrid import AMG, HARD, chain, grid, modes_used, sizes, solve


@pytest.mark.parametrize("name", ["one row", "diagonal", "tiny", "singular islands", "strong hub", "expander"])
def test_hard_matrices_take_the_iterations_of_one_rank(krylane, name):
    a = sp.csr_matrix(HARD[name]())
    alone, _ = solve(krylane, a, AMG, *TEXTBOOK_TEST)
    shared, _ = solve(krylane.on(3), a, AMG, "preconditioner.rows_per_rank=20", *TEXTBOOK_TEST)
    assert abs(shared["iterations"] - alone["iterations"]) <= 1
    assert [rows for rows, _ in sizes(shared["preconditioner"])[:2]] == [
        rows for rows, _ in sizes(alone["preconditioner"])[:2]
    ]


def test_auto_takes_it_and_repeats_bit_for_bit(krylane):
    runs = [solve(krylane.on(3), grid(230)) for _ in range(2)]
    assert runs[0][0]["attempts"][0]["name"] == "cg with amg"
    assert runs[0][1].tobytes() == runs[1][1].tobytes()
    levels = runs[0][0]["preconditioner"]["hierarchy"]
    assert (levels[0]["ranks"], levels[-1]["ranks"], levels[-1]["messages"]) == (3, 1, 0)
    assert levels[0]["bytes"] > levels[0]["most_bytes"] > 2 * 2 * 230 * 8
    assert "on 3 > " in krylane.on(3).run("solve", "p.h5", "-o", "none").stdout


def test_a_rank_may_have_nothing_to_coarsen(krylane):
    report, _ = solve(krylane.on(3), sp.block_diag([sp.eye(9000), grid(40)]), AMG, "preconditioner.rows_per_rank=1")
    assert [level["ranks"] for level in report["preconditioner"]["hierarchy"][:2]] == [3, 2]


def test_coordinates_and_modes_reach_the_ranks_by_any_way(krylane):
    krylane.run("generate", "beam", "--rows", "1500", "beam.h5")
    with h5py.File("beam.h5") as file:
        points = file["coordinates"][()]
    np.save("turned.npy", points.T)
    np.savetxt("for_each_row.csv", np.repeat(points, 3, axis=0), delimiter=",")
    turns = [np.cross(axis, points).ravel() for axis in np.eye(3)]
    np.save("modes.npy", np.column_stack([np.tile(np.eye(3), (len(points), 1)), *turns]))
    _, iterations, _ = modes_used(krylane)
    for keys in [
        [],
        ["problem.coordinates=turned.npy"],
        ["problem.coordinates=for_each_row.csv", "check.reference=residual"],
        ["problem.coordinates=none", "problem.near_nullspace=modes.npy"],
        *HAS_METIS * [["problem.partition=metis"]],
        *HAS_METIS * [["problem.partition=metis", "problem.coordinates=none", "problem.near_nullspace=modes.npy"]],
    ]:
        count, found, _ = modes_used(krylane.on(3), *keys)
        assert (count, found) == (6, pytest.approx(iterations, abs=4)), keys

    with h5py.File("beam.h5", "r+") as file:
        file["coordinates"][-1, 0] = np.inf
    count, _, notes = modes_used(krylane.on(3))
    assert count == 3
    assert "the stored coordinates were not used" in notes
    assert f"a coordinate of node {len(points)} " in notes
    assert "is inf" in krylane.on(3).refusal("solve", "beam.h5", *settings("problem.coordinates=beam.h5"))


@pytest.mark.parametrize("keys", [[], ["check.reference=residual"]], ids=["by rows", "dealt"])
def test_nodes_are_found_and_kept_whole_in_any_numbering(krylane, keys):
    """Most couplings lie between ranks, and only those between nodes fill their blocks."""
    order = np.random.default_rng(0).permutation(144)
    links = sp.triu(grid(12)[order][:, order], 1)
    a = sp.kron(links + links.T, np.ones((5, 5)) / 5) + 4 * sp.eye(720)
    report, _ = solve(krylane.on(5), a, AMG, *keys)
    assert report["preconditioner"]["block_size"] == 5
    assert not any("whole nodes" in note for note in report["notes"])


def test_factors_of_a_last_level_that_stays_on_its_ranks_get_a_note(krylane):
    keys = [AMG, "preconditioner.coarse.type=ilut", "preconditioner.coarsest_rows=1000"]
    assert "lies on 2 ranks" in " ".join(solve(krylane.on(2), grid(30), *keys)[0]["notes"])


def test_an_unusual_block_size_moves_the_edges_of_the_blocks(krylane):
    report, _ = solve(krylane.on(3), sp.kron(grid(10), chain(7) + sp.eye(7)), AMG, "problem.block_size=7")
    assert report["preconditioner"]["block_size"] == 7
    assert report["blocks"]["fewest_rows"] % 7 == report["blocks"]["most_rows"] % 7 == 0
