"""What came of one case, and the rule by which it passes."""

from dataclasses import dataclass
from typing import Any

Report = dict[str, Any]
CONVERGED = ("converged", "converged_to_rounding")


class Refusal(Exception):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code


@dataclass
class Outcome:
    """All but `exit_code` are the columns of the CSV file."""

    system: str
    verdict: str  # agrees, inconclusive, unsolved or skipped; or else DISAGREES or ERROR
    message: str = ""
    method: str = ""
    preconditioner: str = ""
    storage: str = ""
    backend: str = ""
    ranks: int | None = None
    status: str = ""
    iterations: int | None = None
    residual: float | None = None
    difference: float | None = None
    bound: float | None = None
    seconds: float | None = None
    eigen_seconds: float | None = None
    speedup: float | None = None
    eigen_solver: str = ""
    rhs: str = ""
    warnings: str = ""
    exit_code: int = 0

    @property
    def case(self) -> str:
        if self.ranks is None:
            return "the whole system"
        return f"{self.method} with {self.preconditioner}, {self.storage}, {self.backend}, ranks: {self.ranks}"

    @property
    def is_confirmed(self) -> bool:
        return self.verdict in ("agrees", "inconclusive")

    def take_mishap(self, record: Report) -> None:
        self.verdict, self.status, self.message = "ERROR", record["status"], record["message"]
        self.exit_code = {"invalid_input": 2, "out_of_memory": 3}.get(self.status, 1)

    def judge(self, record: Report, checked: Report) -> None:
        """`record` is what the solver claimed, and `checked` what Eigen found in the stored x."""
        check = checked["check"]
        self.status, self.iterations, self.residual = record["status"], record["iterations"], check["residual"]
        self.difference, self.bound, self.eigen_solver = check["difference"], check["bound"], check["solver"] or ""
        self.seconds = record["seconds"]["fresh_setup"] + record["seconds"]["solve"]
        self.rhs, self.warnings = record["settings"]["problem"]["rhs"], "; ".join(record["warnings"])
        if record["ranks"] != self.ranks:
            self.verdict, self.exit_code = "ERROR", 3
            self.message = f"the launcher was asked for {self.ranks} ranks, and gave {record['ranks']}"
        elif any(part["status"] == "reference_mismatch" for part in [checked, *checked.get("columns", [])]):
            self.verdict, self.message, self.exit_code = "DISAGREES", check["message"], 1
        elif self.status in CONVERGED and record["passes"] == 0:
            self.verdict, self.message = "skipped", "b is zero, or the guess is an answer already"
        elif self.status in CONVERGED:
            self.verdict, self.message = check["verdict"], check["message"]
            if self.eigen_solver:
                self.eigen_seconds = checked["seconds"]["reference"]
                self.speedup = checked["seconds"]["reference"] / self.seconds
        elif is_misreported(claimed := record["relative_residual"], found := checked["relative_residual"]):
            self.verdict, self.exit_code = "DISAGREES", 1
            self.message = f"the report gives a residual of {claimed}, and Eigen finds {found}"
        else:
            self.verdict, self.message = "unsolved", record["message"]


def is_misreported(claimed: float | None, found: float | None) -> bool:
    """A solve that falls short must still say truly how far it got. Near rounding, the two sums may differ."""
    if claimed is None or found is None:
        return claimed != found
    return abs(claimed - found) > 0.1 * found + 1e-15
