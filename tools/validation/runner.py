"""Runs the cases of a system as one study, and has `krylane check` judge the files that it leaves."""

import csv
import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from validation.outcome import Outcome, Refusal, Report
from validation.systems import System

STORAGES = ("csr", "sell")
KEYS = ("solver.method", "preconditioner.type", "compute.storage", "compute.backend")
UNSWEPT = {"auto", "direct"}  # a factorisation for each method and storage could take hours
UNSET = ("solver.method=auto", "preconditioner.type=auto")


def first_word(command: str) -> str:
    try:
        return shlex.split(command)[0]
    except (ValueError, IndexError) as error:
        raise Refusal(f"--launcher: '{command}' is not a command with its quotes closed", 2) from error


@dataclass
class Runner:
    program: str
    assignments: list[str]
    rank_counts: list[int]
    launcher: str
    reference: str
    jobs: int

    def __post_init__(self) -> None:
        self.pinned = {key: value.lower() for key, _, value in (text.partition("=") for text in self.assignments)}
        self.running: set[subprocess.Popen[bytes]] = set()
        self.is_stopped = False
        devices = self.ask("devices")
        self.backends = [name for name, device in devices.items() if device["usable"]]
        if (named := self.pinned.get("compute.backend")) in set(devices) - set(self.backends):
            raise Refusal(f"compute.backend: {named} cannot be used: {devices[named]['description']}", 3)
        if max(self.rank_counts) > 1 and not shutil.which(first_word(self.launcher)):
            raise Refusal(f"--ranks needs a launcher, and '{self.launcher}' was not found; give --launcher", 3)

    def run(self, *words: object) -> str:
        """Exit 1 is a numerical outcome, which the reports tell."""
        threads = max(len(os.sched_getaffinity(0)) // self.jobs, 1)
        environment = ({"OMP_NUM_THREADS": str(threads)} if self.jobs > 1 else {}) | dict(os.environ)
        command = [self.program, *map(str, words)]
        with subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=environment) as done:
            self.running.add(done)
            if self.is_stopped:
                done.terminate()
            output, errors = (text.decode(errors="replace") for text in done.communicate())
            self.running.remove(done)
        if done.returncode in (0, 1):
            return output
        lines = (line.removeprefix("krylane: ") for line in errors.splitlines())
        said = [line for line in lines if not line.startswith("warning")]
        code = done.returncode if done.returncode in (2, 3) else 1
        raise Refusal(" ".join(said) or f"krylane {words[0]} ended with {done.returncode}", code)

    def ask(self, *words: object) -> Any:
        try:
            return json.loads(self.run(*words, "--json"))
        except ValueError as error:
            raise Refusal(f"`{self.program} {words[0]}` printed no report", 3) from error

    def stop(self) -> None:
        self.is_stopped = True
        for process in list(self.running):
            process.terminate()

    def ways_to_solve(self, matrix: Report) -> list[tuple[str, ...]]:
        """Values of KEYS. A key that --set gives is not varied."""
        suited = [(method, kind) for method, kinds in matrix["suited"].items() for kind in kinds]
        ways = [(*pair, storage) for pair in suited if UNSWEPT.isdisjoint(pair) for storage in STORAGES]
        every = [(*way, backend) for backend in self.backends for way in [("auto", "auto", "auto"), *ways]]
        pinned = [tuple(self.pinned.get(key, value) for key, value in zip(KEYS, way, strict=True)) for way in every]
        return [way for way in dict.fromkeys(pinned) if (way[0].lower(), way[1].lower()) in suited]

    def validate(self, system: System, folder: Path) -> list[Outcome]:
        given = [*([f"problem.rhs={system.rhs}"] if system.rhs else []), *self.assignments]
        try:
            matrix = self.ask("inspect", system.input.absolute(), *flags([*given, *UNSET]))
            if "diagonal" not in matrix:
                return [Outcome(system.name, "skipped", f"it is {matrix['rows']} by {matrix['columns']}")]
            ways = self.ways_to_solve(matrix)
            if not ways:
                return [Outcome(system.name, "skipped", "the method or the preconditioner of --set does not fit it")]
            ran = [case for n in self.rank_counts for case in self.solve(system, given, ways, n, folder / f"ranks-{n}")]
            outcomes = self.check(ran)
        except Refusal as refusal:
            return [Outcome(system.name, "ERROR", str(refusal), exit_code=refusal.exit_code)]
        if len({(outcome.verdict, outcome.message) for outcome in outcomes}) == 1 and outcomes[0].exit_code:
            return [Outcome(system.name, outcomes[0].verdict, outcomes[0].message, exit_code=outcomes[0].exit_code)]
        if not any(outcome.is_confirmed or outcome.exit_code for outcome in outcomes):
            why = outcomes[0].message if outcomes[0].verdict == "skipped" else "no case converged"
            outcomes.append(Outcome(system.name, "ERROR", f"nothing could be compared: {why}", exit_code=1))
        return outcomes

    def solve(
        self, system: System, given: list[str], ways: list[tuple[str, ...]], ranks: int, folder: Path
    ) -> list[tuple[Outcome, Path]]:
        """Each case with its record. The deck's own study is left out."""
        cases = json.dumps([dict(zip(KEYS, way, strict=True)) for way in ways])
        study = {"sweep": "{}", "zip": "{}", "cases": cases, "directory": folder.absolute(), "keep_solutions": "true"}
        own = [*(f"study.{key}={value}" for key, value in study.items()), "check.reference=none"]
        words = ["study", "run", system.input.absolute(), *flags([*given, *own])]
        if folder.exists():  # an earlier build's answers say nothing of this one
            shutil.rmtree(folder)
        self.run(*words, *(["--launcher", f"{self.launcher} {ranks}"] if ranks > 1 else []))
        table = folder / "results.csv"
        rows = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines(True))) if table.exists() else []
        if len(rows) != len(ways):
            raise Refusal(f"only {len(rows)} of its {len(ways)} cases ran on {ranks} ranks; check --launcher", 3)
        ran = [row for row in rows if row["status"] != "skipped"]
        return [(outcome_of(system, row, ranks), folder / "cases" / f"{row['id']}.json") for row in ran]

    def check(self, ran: list[tuple[Outcome, Path]]) -> list[Outcome]:
        solved: list[tuple[Outcome, Report, Path]] = []
        for outcome, path in ran:
            record = json.loads(path.read_bytes())
            if "iterations" in record:
                solved.append((outcome, record, path.with_suffix(".result.h5").absolute()))
            else:
                outcome.take_mishap(record)
        if solved:
            reports = self.ask("check", "--reference", self.reference, *(result for _, _, result in solved))
            for (outcome, record, _), checked in zip(solved, reports if len(solved) > 1 else [reports], strict=True):
                outcome.judge(record, checked)
        return [outcome for outcome, _ in ran]


def outcome_of(system: System, row: dict[str, str], ranks: int) -> Outcome:
    method, preconditioner, storage, backend = (row[key] for key in KEYS)
    return Outcome(system.name, "", "", method, preconditioner, storage, backend, ranks)


def flags(assignments: list[str]) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]
