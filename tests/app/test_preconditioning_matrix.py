"""problem.preconditioning_matrix and its terms."""

import numpy as np
import pytest
import scipy.sparse
from problems import plate, read_x, residual, write_problem
from support import HAS_METIS, Program, read_records, read_table, settings, write_deck

K = plate(12)
M = scipy.sparse.diags([0.1, 1.0, 0.1], [-30, 0, 30], shape=K.shape, format="csr")
B = np.random.default_rng(1).normal(size=144)
# GMRES with the exact inverse of P takes one iteration more than the rank of A - P.
EXACT = ("solver.method=gmres", "preconditioner.type=dense", "solver.error_tolerance=none")


@pytest.fixture
def files(krylane: Program) -> None:
    far = scipy.sparse.coo_matrix(([1.0, -1.0, 0.5], ([0, 70, 143], [140, 3, 60])), shape=K.shape)
    for name, matrix in (("k.h5", K), ("m.h5", M), ("near.h5", K + far), ("small.h5", np.eye(3))):
        write_problem(name, matrix, B)


@pytest.mark.parametrize(("ranks", "partition"), [(1, "rows"), (3, "rows"), *HAS_METIS * [(3, "metis")]])
def test_the_preconditioner_is_built_from_it(krylane: Program, files: None, ranks: int, partition: str) -> None:
    keys = settings(*EXACT, "problem.preconditioning_matrix=near.h5", f"problem.partition={partition}")
    report = krylane.alone_or_on(ranks).report("solve", "k.h5", *keys)
    assert report["iterations"] == 4
    assert residual(K, B, read_x("k.result.h5")) < 1e-8
    assert any("held the whole matrix" in note for note in report["notes"]) == (partition == "metis")


def test_a_study_sweeps_its_terms(krylane: Program, files: None) -> None:
    problem = {
        "matrix": "k.h5",
        "terms": {"mass": {"matrix": "m.h5", "factor": -1, "power": 2}},
        "preconditioning_matrix": "k.h5",
        "preconditioning_terms": {"mass": {"matrix": "m.h5", "power": 2}},
    }
    sweep = {"problem.preconditioning_terms.mass.factor": [-1, -0.9, "-1+0.5j"], "problem.parameter": [0.2, 0.3]}
    write_deck("d.yaml", problem=problem, study={"sweep": sweep, "keep_solutions": True})
    krylane.run("study", "run", "d.yaml", *settings(*EXACT))
    records = read_records("d.study")
    for row in read_table("d.study"):
        factor, w = complex(row["problem.preconditioning_terms.mass.factor"]), float(row["problem.parameter"])
        result = f"d.study/cases/{row['id']}.result.h5"
        assert (row["iterations"] == "1") == (factor == -1)
        assert records[row["id"]]["scalar"] == ("complex" if factor.imag else "real")
        assert residual(K - w * w * M, B, read_x(result)) < 1e-8
    assert krylane.report("check", result)["check"]["verdict"] == "agrees"


def test_refusals(krylane: Program, files: None) -> None:
    small = settings("problem.preconditioning_matrix=small.h5")
    for program in (krylane, krylane.on(2)):
        message = program.refusal("solve", "k.h5", *small)
        assert "is 3 by 3, but problem.preconditioning_matrix must have the shape" in message
        assert "which is 144 by 144" in message
    term = settings("problem.preconditioning_terms.mass.matrix=small.h5")
    assert "but that is not given" in krylane.refusal("solve", "k.h5", *term)
    whole = settings("problem.preconditioning_matrix=k.h5")
    assert "problem.preconditioning_terms.mass must have" in krylane.refusal("solve", "k.h5", *term, *whole)
    assert "as problem.preconditioning_matrix" in krylane.refusal(
        "solve", "k.h5", *settings("problem.preconditioning_matrix=gone.h5")
    )
