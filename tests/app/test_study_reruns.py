"""A second run of a study loses nothing of the first, and takes nothing stale from it."""

from pathlib import Path

import h5py
import pytest
from problems import read_x, write_problem
from support import read_records, read_table, settings, stamps, wait_for, write_deck

FOLDER = Path("d.study")


def write_study(matrix="p.h5", **study):
    sweep = {"solver.method": ["gmres", "bicg"]}
    write_deck("d.yaml", problem={"matrix": matrix}, compute={"backend": "cpu"}, study={"sweep": sweep} | study)


def test_a_linked_input_is_followed(krylane, problem):
    a, b = problem
    with h5py.File("top.h5", "w") as file:
        file["A"], file["b"] = h5py.ExternalLink("p.h5", "/A"), b
    write_study("top.h5", keep_solutions=True)
    for factor in (1, 7):
        write_problem("p.h5", factor * a)
        krylane.run("study", "run", "d.yaml")
        x = read_x(FOLDER / "cases" / f"{read_table(FOLDER)[0]['id']}.result.h5")
        assert factor * x == pytest.approx(range(40), abs=1e-6)


def test_a_table_that_would_lose_cases_is_kept(krylane, problem):
    write_study()
    krylane.run("study", "run", "d.yaml", *settings("solver.method=bicg"))
    krylane.run("study", "run", "d.yaml")
    whole = (FOLDER / "results.csv").read_text()
    for _ in range(2):
        krylane.run("study", "run", "d.yaml", *settings("solver.method=bicg"))
    assert len(read_table(FOLDER)) == 1
    assert {path.name: path.read_text() for path in FOLDER.glob("results.*.csv")} == {"results.1.csv": whole}


def test_each_number_of_ranks_has_its_own_records(krylane, problem):
    write_study(keep_solutions=True)
    krylane.run("study", "run", "d.yaml")
    alone, xs = stamps(FOLDER), {path: path.read_bytes() for path in FOLDER.glob("cases/*.h5")}
    assert "another number of ranks" in krylane.on(2).run("study", "run", "d.yaml").stdout
    assert [record["ranks"] for record in read_records(FOLDER).values()] == [2, 2]
    krylane.run("study", "run", "d.yaml")
    assert (stamps(FOLDER), {path: path.read_bytes() for path in xs}) == (alone, xs)
    assert len(list(FOLDER.glob("cases/ranks-2/*"))) == 4


def test_two_workers_solve_each_case_once(krylane, problem):
    write_study(sweep={"problem.diagonal_shift": {"from": 0, "to": 1, "count": 150}})
    with (
        krylane.started("study", "run", "d.yaml") as one,
        krylane.started("study", "run", "d.yaml") as other,
    ):
        printed = one.communicate(timeout=100)[0] + other.communicate(timeout=100)[0]
        assert (one.returncode, other.returncode) == (0, 0), printed
    assert printed.count("converged after") == len(read_table(FOLDER)) == 150
    assert list(FOLDER.glob("cases/.*")) == []


def test_the_claim_of_another_machine_holds_until_it_lapses(krylane, problem):
    write_study()
    held, free = (
        line.split()[0] for line in krylane.run("study", "run", "d.yaml", "--dry-run").stdout.splitlines()[:2]
    )
    (FOLDER / "cases").mkdir(parents=True)
    (FOLDER / "cases" / f".{held}.claim").write_text("elsewhere@1-0\n")
    with krylane.started("study", "run", "d.yaml") as process:
        assert list(wait_for(lambda: stamps(FOLDER))) == [free]
        assert process.wait(100) == 0
    assert len(read_table(FOLDER)) == 2
