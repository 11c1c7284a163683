"""The program on several MPI ranks, with one system under the launcher."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from problems import plate, read_problem, read_x, residual, tridiagonal, write_group, write_problem
from support import HAS_METIS, LAUNCHER, Program, limits_memory, settings


def waves(*shape):
    return np.cos(np.arange(np.prod(shape))).reshape(shape)


def checksums(path):
    with h5py.File(path) as file:
        return file.attrs["matrix_checksum"], file.attrs["rhs_checksum"]


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_ranks_give_the_answer_and_the_checksums_of_one(krylane, ranks):
    a, b = plate(20, 0.3) + 0.2j * scipy.sparse.eye(400), waves(400, 3)
    write_problem("p.h5", a, b)
    jacobi = settings("solver.method=bicg", "preconditioner.type=jacobi")
    alone = krylane.report("solve", "p.h5", "-o", "alone.h5", *jacobi)
    report = krylane.on(ranks).report("solve", "p.h5", *jacobi)
    assert (report["ranks"], report["rows"], report["entries"]) == (ranks, 400, a.nnz)
    assert abs(report["iterations"] - alone["iterations"]) <= 1
    assert not any("whole matrix" in note for note in report["notes"])
    assert residual(a, b, read_x("p.result.h5")) <= 1e-8
    assert checksums("p.result.h5") == checksums("alone.h5")
    assert krylane.report("check", "p.result.h5")["check"]["verdict"] == "agrees"


@pytest.mark.parametrize("family", ["star7", "plate5", "elastic", "convect", "mesh"])
def test_model_problems_do_not_depend_on_the_ranks(krylane, tmp_path, family):
    (tmp_path / "d.yaml").write_text(f"problem: {{generate: {{family: {family}, rows: 1500}}, diagonal_shift: 0.1}}")
    report = krylane.on(3).report("solve", "d.yaml", *settings("problem.rhs=a_times_ones"))
    assert any("rank 0 held the whole matrix" in note for note in report["notes"]) == (family == "mesh")
    assert report["blocks"]["most_entries"] < 1.1 * report["entries"] / 3
    assert krylane.report("check", "d.result.h5")["check"]["verdict"] == "agrees"


@pytest.mark.parametrize(("method", "sums"), [("cg", 2), ("bicg", 2), ("bicgstab", 3)])
def test_sums_share_all_reduces_and_the_halo_is_counted(krylane, method, sums):
    write_problem("p.h5", plate(30), waves(900))
    keys = settings(f"solver.method={method}", "preconditioner.type=ilu", "solver.max_iterations=10")
    report = krylane.on(3).report("solve", "p.h5", *keys, expect=1)
    assert report["halo"] == {"rows": 120, "most_rows": 60, "most_neighbours": 2}
    products = 10 if method == "cg" else 20
    assert report["traffic"] == {"all_reduces": 1 + 10 * sums, "messages": 2 * products, "bytes": 8 * 60 * products}


def test_rows_are_balanced_by_entries(krylane):
    a = scipy.sparse.block_diag([np.ones((30, 30)) + 30 * np.eye(30), tridiagonal(600)], format="csr")
    write_problem("p.h5", a, waves(630))
    blocks = krylane.on(3).report("solve", "p.h5")["blocks"]
    assert blocks["fewest_rows"] < 100
    assert blocks["most_entries"] < 1.2 * a.nnz / 3


def test_rows_and_vectors_are_read_from_any_storage(krylane):
    a, b = plate(12, 0.2), waves(144, 2)
    halves = {
        "pointers_to_1": 2 * a.indptr.astype(">u8"),
        "indices_1": np.repeat(a.indices, 2),
        "values": np.repeat(a.data, 2) / 2,
    }
    with h5py.File("p.h5", "w") as file:
        write_group(file, "A", "CSR", a.shape, halves)
        for name, array in halves.items():
            del file["A"][name]
            file["A"].create_dataset(name, data=array, chunks=(50,), compression="gzip")
        file["turned"] = b.T
        write_group(file, "by_rows", "DMATR", b.shape, {"values": b.ravel()})
        write_group(file, "by_columns", "DMATC", b.shape, {"values": b.T.ravel()})
    scipy.io.mmwrite("b.mtx", b)
    for rhs in ["p.h5:/turned", "p.h5:/by_rows", "p.h5:/by_columns", "b.mtx"]:
        notes = krylane.on(3).report("solve", "p.h5", "--rhs", rhs)["notes"]
        assert residual(a, b, read_x("p.result.h5")) <= 1e-8
        assert sum(f"{a.nnz} repeated entries" in note for note in notes) == 1
    again = krylane.on(2).report(
        "solve",
        "p.h5",
        "--rhs",
        "b.mtx",
        "-o",
        "x.h5",
        *settings("problem.guess=p.result.h5", "solver.error_tolerance=none"),
    )
    assert again["iterations"] == 0


def test_other_formats_and_the_check_gather_and_say_so(krylane):
    a = plate(12, 0.2)
    scipy.io.mmwrite("a.mtx", a)
    write_problem("p.h5", a, waves(144, 2))
    report = krylane.on(2).report("solve", "a.mtx")
    assert "rank 0 held the whole matrix" in report["notes"][0]
    assert read_x("a.result.h5") == pytest.approx(1)
    report = krylane.on(3).report("solve", "p.h5", *settings("check.reference=direct"))
    assert "Eigen" in report["notes"][0]
    assert report["check"]["verdict"] == "agrees"


def test_metis_cuts_the_halo_and_keeps_the_users_numbering(krylane):
    order = np.random.default_rng(1).permutation(1600)
    a, b = plate(40)[order][:, order], waves(1600, 2)
    write_problem("p.h5", a.sorted_indices(), b)
    metis = settings("problem.partition=metis")
    if not HAS_METIS:
        assert "without METIS" in krylane.on(3).refusal("solve", "p.h5", *metis, expect=3)
        return
    by_rows = krylane.on(3).report("solve", "p.h5")
    assert krylane.on(3).report("solve", "p.h5", *metis)["halo"]["rows"] < by_rows["halo"]["rows"] / 10
    assert residual(a, b, read_x("p.result.h5")) <= 1e-8
    a[1234, 1234] = 0
    write_problem("p.h5", a.sorted_indices(), b)
    keys = settings("solver.method=gmres", "preconditioner.type=jacobi", "preconditioner.shift=none")
    assert "row 1235 " in krylane.on(3).report("solve", "p.h5", *metis, *keys, expect=1)["message"]
    write_problem("p.h5", tridiagonal(4), waves(4))
    assert krylane.on(5).report("solve", "p.h5", *metis)["blocks"]["fewest_rows"] == 0


def test_a_null_space_is_projected_out_across_ranks(krylane):
    a = plate(15)
    a -= scipy.sparse.diags(a @ np.ones(225))
    skewed = scipy.sparse.diags(np.arange(1.0, 226)) @ a
    for matrix, is_two_sided in [(a, True), (skewed, False)]:
        b = matrix @ waves(225)
        write_problem("p.h5", matrix, b)
        report = krylane.on(3).report("solve", "p.h5", *settings("problem.nullspace=constant"))
        assert any("but not of b" in note for note in report["notes"]) != is_two_sided
        assert residual(matrix, b, read_x("p.result.h5")) <= 1e-8
        assert abs(read_x("p.result.h5").sum()) < 1e-10


def test_a_block_that_is_all_zeros_is_no_singular_matrix(krylane):
    constraints = scipy.sparse.random(40, 40, 0.3, random_state=1) + 5 * scipy.sparse.eye(40)
    a = scipy.sparse.bmat([[0 * constraints, constraints.T], [constraints, None]], format="csr")
    a.eliminate_zeros()
    write_problem("p.h5", a, waves(80))
    assert krylane.on(2).report("solve", "p.h5")["warnings"] == []
    assert residual(a, waves(80), read_x("p.result.h5")) <= 1e-8


def test_a_singular_matrix_is_suspected_but_not_proved(krylane):
    a = tridiagonal(40).tolil()
    a[30, :] = a[5, :]
    write_problem("p.h5", a.tocsr(), waves(40))
    by_blocks = settings("preconditioner.schedule=per_level")  # which leaves out direct
    assert "A may be singular, or the blocks" in krylane.on(3).report("solve", "p.h5", *by_blocks, expect=1)["message"]
    assert "even a complete LU" in krylane.on(3).report("solve", "p.h5", expect=1)["message"]


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("A/values", -2, np.inf, "row 100, column 99 (counted from 1) is inf"),
        ("A/indices_1", -1, 100, "position 297 (counted from 0) is 100"),
        ("A/pointers_to_1", 90, 0, "falls from 266 to 0 at position 90"),
        ("A/pointers_to_1", 50, 10**6, "position 5"),
        ("b", 95, np.nan, "value 96 "),
    ],
)
def test_bad_data_on_one_rank_is_one_message(krylane, name, place, value, message):
    write_problem("p.h5", tridiagonal(100), waves(100))
    with h5py.File("p.h5", "r+") as file:
        file[name][place] = value
    assert message in krylane.on(3).refusal("solve", "p.h5")


def test_refusals_of_all_ranks_are_one_message(krylane):
    a = tridiagonal(100).tolil()
    a[0, 99] = 1
    write_problem("p.h5", a.tocsr(), waves(100))
    assert "A(1, 100) = 1 and A(100, 1) = 0" in krylane.on(3).refusal("solve", "p.h5", *settings("solver.method=cg"))
    assert "--nonsense" in krylane.on(2).refusal("solve", "p.h5", "--nonsense")
    assert "cannot be written" in krylane.on(2).refusal("solve", "p.h5", "-o", "no/x.h5", expect=3)


@limits_memory
def test_a_rank_that_runs_out_of_memory_ends_all(krylane, tmp_path):
    (tmp_path / "d.yaml").write_text("problem: {generate: {family: star7, rows: 2e5}}\ncompute: {backend: cpu}")
    limited = 'if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ]; then ulimit -v 1000000; fi; exec "$@"'
    program = Program(krylane.binary, [*krylane.on(2).launch, "sh", "-c", limited, "sh"])
    keys = settings("solver.method=gmres", "solver.restart=2000", "preconditioner.type=jacobi")
    assert "rank 1: out of host memory" in program.refusal("solve", "d.yaml", *keys, expect=3)


def test_all_ranks_stop_at_the_time_limit(krylane):
    write_problem("p.h5", tridiagonal(50_000, -1.0, 2.0, -1.0), waves(50_000))
    keys = settings("solver.method=gmres", "preconditioner.type=none", "solver.rtol=0", "solver.max_seconds=0.2")
    assert krylane.on(2).report("solve", "p.h5", *keys, expect=1)["status"] == "time_limit"


@pytest.mark.parametrize(("family", "rows"), [("elastic", 500), ("plate5", 1), ("network", 100)])
def test_ranks_generate_the_file_of_one(krylane, family, rows):
    alone = krylane.run("generate", family, "p.h5", "--rows", rows).stdout
    a, b = read_problem("p.h5")
    shared = krylane.on(5).run("generate", family, "p.h5", "--rows", rows).stdout
    assert shared.endswith(alone)
    assert ("whole matrix" in shared) == (family == "network")
    found, found_b = read_problem("p.h5")
    assert (found != a).nnz == 0
    assert (found_b == b).all()


def test_other_commands_run_once(krylane, problem):
    assert krylane.on(2).run("convert", "p.h5", "q.h5").stdout.count("wrote") == 1
    assert krylane.on(2).run("--version").stdout.count("krylane") == 1


def test_mpi_is_started_only_by_a_launcher(krylane, problem, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_pml", "no_such_component")  # fatal to MPI_Init
    assert krylane.report("solve", "p.h5")["ranks"] == 1


def test_tasks_that_mpi_does_not_connect_are_refused(krylane, problem, monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "4")
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # Open MPI leaks
    message = krylane.refusal("solve", "p.h5", expect=3)
    assert ("4 tasks were started" if LAUNCHER else "built without MPI") in message
