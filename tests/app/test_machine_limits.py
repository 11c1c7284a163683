"""Too little memory or disk is exit 3, and nothing that was there is lost."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import IS_SANITIZED, Program, confined, limits_memory, settings

ON_CPU = settings("compute.backend=cpu")


def bytes_needed(message):
    return int(re.search(r"(\d+) (more )?bytes", message)[1])


@limits_memory
@pytest.mark.parametrize("family", ["star7", "mesh", "network"])
def test_a_model_problem_that_is_too_large(krylane, family):
    message = confined(krylane, f"--as={2**30}").refusal("generate", family, "g.h5", "--rows", "5e7", expect=3)
    assert bytes_needed(message) > 5e7 * 7 * 12
    assert "1.07 GB that this process may use" in message


@limits_memory
def test_a_file_that_is_too_large(krylane):
    with Path("m.mtx").open("w") as file:
        file.write("%%MatrixMarket matrix coordinate real general\n1000000 1000000 100000000\n")
        file.truncate(10**9)
    message = confined(krylane, f"--as={2**30}").refusal("solve", "m.mtx", *ON_CPU, expect=3)
    assert "m.mtx" in message
    assert bytes_needed(message) > 1e8 * 12


@limits_memory
@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        (["solver.method=gmres", "solver.restart=1000", "preconditioner.type=jacobi"], "solver.method: bicgstab"),
        (["solver.method=cg", "preconditioner.type=icc", "preconditioner.fill=30"], "lower preconditioner.fill"),
    ],
)
def test_a_solve_that_outgrows_the_memory(krylane, keys, advice):
    krylane.run("generate", "star7", "g.h5", "--rows", "2e5")
    message = confined(krylane, f"--as={2**30}").refusal("solve", "g.h5", *ON_CPU, *settings(*keys), expect=3)
    assert bytes_needed(message) > 5e8
    assert advice in message


@pytest.mark.parametrize("room", [0, 3000, 50_000])
def test_a_full_disk_leaves_the_earlier_result(krylane, room):
    krylane.run("generate", "star7", "g.h5", "--rows", "1e4")
    krylane.run("solve", "g.h5")
    before = Path("g.result.h5").read_bytes()
    # Clang's OpenMP runtime wants a file too, and warns. Left empty, it would crash the next process of that number.
    tidy = '"$@" & wait $!; code=$?; rm -f "/dev/shm/__KMP_REGISTERED_LIB_$!_$(id -u)"; exit $code'
    program = Program(krylane.binary, ["sh", "-c", tidy, "sh", *confined(krylane, f"--fsize={room}").launch])
    message = program.refusal("solve", "g.h5", expect=3, foreign="OMP:")
    assert "g.result.h5: cannot be written" in message
    assert Path("g.result.h5").read_bytes() == before
    assert sorted(os.listdir()) == ["g.h5", "g.result.h5"]


@pytest.mark.skipif(IS_SANITIZED, reason="slow, and a sanitizer reports nothing of a killed process")
def test_a_kill_while_writing_leaves_the_earlier_file(krylane):
    def is_half_written():
        try:
            return any(path.stat().st_size > 10**6 for path in Path().glob(".krylane-*"))
        except FileNotFoundError:
            return False

    Path("g.h5").write_text("earlier")
    with subprocess.Popen([krylane.binary, "generate", "star7", "g.h5", "--rows", "2e6", "--force"]) as process:
        while process.poll() is None and not is_half_written():
            pass
        process.kill()
    assert is_half_written()
    assert Path("g.h5").read_text() == "earlier"


@pytest.mark.parametrize("output", ["no/such/x.h5", "folder", "protected.h5"])
def test_an_output_that_cannot_be_written_is_found_before_reading(krylane, output):
    if output == "protected.h5" and os.geteuid() == 0:  # root may write to any file
        krylane = Program(krylane.binary, ["setpriv", "--bounding-set=-dac_override"])
    Path("folder").mkdir()
    Path("protected.h5").touch(0o444)
    Path("m.mtx").write_text("this would be exit 2")
    assert f"{output}: cannot be written" in krylane.refusal("solve", "m.mtx", "-o", output, expect=3)
