"""The systems that the command line names."""

import glob
import hashlib
import os
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from validation.outcome import Refusal

DECKS = (".yaml", ".yml")
MATRICES = (
    ".h5",
    ".hdf5",
    ".mat",
    ".mtx",
    ".mm",
    ".npy",
    ".npz",
    ".petsc",
    ".bin",
    ".dat",
    ".rb",
    ".rua",
    ".rsa",
    ".cua",
    ".tar",
    ".tgz",
)
VECTORS = (*MATRICES, ".txt", ".csv")
PACKINGS = (".gz", ".bz2", ".xz", ".zst", ".lz4")


@dataclass(frozen=True)
class System:
    name: str
    input: Path
    rhs: Path | None

    @property
    def folder_name(self) -> str:
        return f"{stem(self.input)}-{hashlib.sha256(os.fsencode(self.input.absolute())).hexdigest()[:8]}"


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in PACKINGS else path


def stem(path: Path) -> str:
    return unzipped(path).stem


def is_input(path: Path) -> bool:
    is_hidden_or_result = path.name.startswith(".") or path.name.endswith(".result.h5")
    return unzipped(path).suffix.lower() in DECKS + MATRICES and not is_hidden_or_result


def rhs_of(path: Path) -> Path | None:
    """NAME_b, as the SuiteSparse collection calls it, beside the matrix or in the folder `rhs` there."""
    if path.suffix.lower() in DECKS:
        return None
    name = f"{stem(path)}_b"
    for folder in ("", "rhs/"):
        named = path.parent.glob(f"{folder}{glob.escape(name)}.*")
        if found := sorted(b for b in named if stem(b) == name and unzipped(b).suffix.lower() in VECTORS):
            if len(found) > 1:
                raise Refusal(f"{path}: its b may be {' or '.join(map(str, found))}; name one in a deck", 2)
            return found[0]
    return None


def inputs_in(folder: Path) -> list[Path]:
    files = sorted((path for path in folder.iterdir() if not path.is_dir()), key=lambda path: path.name.lower())
    inputs = [path for path in files if is_input(path)]
    vectors = {rhs_of(path) for path in inputs}
    if not inputs:
        raise Refusal(f"{folder}: holds no file that ends in {', '.join(DECKS + MATRICES)}", 2)
    if others := [path.name for path in files if path not in inputs and path not in vectors]:
        listed = ", ".join(map(ascii, others[:5])) + (f" and {len(others) - 5} more" if len(others) > 5 else "")
        print(f"validate: left out for their names: {listed}", file=sys.stderr)
    return [path for path in inputs if path not in vectors]


def find_systems(given: list[Path]) -> list[System]:
    paths = list(dict.fromkeys(found for path in given for found in (inputs_in(path) if path.is_dir() else [path])))
    stems = Counter(map(stem, paths))
    return [System(stem(path) if stems[stem(path)] == 1 else str(path), path, rhs_of(path)) for path in paths]
