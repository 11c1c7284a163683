"""Runs the program, and looks at the processes and the studies that it leaves."""

import csv
import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
IS_SANITIZED = "ASAN_OPTIONS" in os.environ
LAUNCHER = os.environ.get("KRYLANE_LAUNCHER", "")
HAS_METIS = os.environ.get("KRYLANE_METIS") == "ON"
limits_memory = pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer needs terabytes of addresses")
TEXTBOOK_TEST = ("solver.norm=plain", "solver.error_tolerance=none")
SLOWLY = {
    "solver": {"method": "cg", "rtol": 1e-5, "max_iterations": 10**9},
    "preconditioner": {"type": "none"},
    "compute": {"backend": "cpu", "threads": 1},
}


class Program:
    def __init__(self, binary, launch=()):
        self.binary = binary
        self.launch = launch

    def on(self, ranks):
        """The same under the launcher, which is told to add no words of its own. Open MPI leaks."""
        skip_without_launcher()
        quiet = ["OMPI_MCA_orte_execute_quiet=1", "OMPI_MCA_odls_base_sigkill_timeout=0", "LSAN_OPTIONS=detect_leaks=0"]
        return Program(self.binary, ["env", *quiet, LAUNCHER, "-n", ranks])

    def alone_or_on(self, ranks):
        return self.on(ranks) if ranks > 1 else self

    def command(self, *words):
        return [str(word) for word in (*self.launch, self.binary, *words)]

    @contextmanager
    def started(self, *words):
        """In a process group of its own, which does not outlast the block."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(self.command(*words), **streams, text=True, start_new_session=True) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *words, expect=0):
        done = subprocess.run(
            self.command(*words), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == expect, done.stderr + done.stdout
        return done

    def report(self, *words, expect=0):
        def no_constants(name):
            raise AssertionError(f"{name} is not JSON")

        return json.loads(self.run(*words, "--json", expect=expect).stdout, parse_constant=no_constants)

    def refusal(self, *words, expect=2, foreign=()):
        """The message, which must be one line and all that is printed, but for lines that start with `foreign`."""
        done = self.run(*words, expect=expect)
        assert done.stdout == ""
        said = re.sub(r"(?ms)^-+\nprterun detected.*?^-+\n", "", done.stderr)  # Open MPI 5 cannot be told to be quiet
        message = "".join(line for line in said.splitlines(keepends=True) if not line.startswith(foreign))
        assert message.count("\n") == 1, done.stderr
        return message


def confined(krylane, limit):
    return Program(krylane.binary, ["env", "OMP_NUM_THREADS=2", "MALLOC_ARENA_MAX=1", "prlimit", limit])


def skip_without_launcher():
    if not LAUNCHER:
        pytest.skip("built without MPI")


def skip_without_library_for(name):
    """By the name of a format, or of its writer."""
    for part, library in (("lzf", "LIBLZF"), ("npz", "LIBARCHIVE"), ("matlab5", "MATIO")):
        if part in name and os.environ.get(f"KRYLANE_{library}") == "OFF":
            pytest.skip(f"built without {library.lower()}")


def settings(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def wait_for(find, seconds=60):
    """The first true value of find()."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "it never came"
        time.sleep(0.002)
    return found


def descendants(process):
    children = [
        int(word) for file in Path(f"/proc/{process}/task").glob("*/children") for word in file.read_text().split()
    ]
    return [*children, *(below for child in children for below in descendants(child))]


def write_deck(path, **sections):
    Path(path).write_text(yaml.safe_dump(sections, sort_keys=False))


def read_table(folder):
    with (Path(folder) / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def read_records(folder):
    return {path.stem: json.loads(path.read_text()) for path in Path(folder).glob("cases/*.json")}


def stamps(folder):
    """They change when a record is written again."""
    return {path.stem: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).glob("cases/*.json")}
