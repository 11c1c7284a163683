"""The README and the manual, followed as a reader would."""

import os
import re
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

import pytest
import scipy.io
from problems import plate
from support import LAUNCHER, ROOT, settings, skip_without_library_for

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
DEPENDS_ON_THE_MACHINE = ("device", "time", "rates", "note", "result", "spectrum", "Total Test time")


@pytest.fixture
def clone(krylane, tmp_path, monkeypatch):
    """The current folder stands in for a clone after its first command, and for the reader's home."""
    if krylane.binary != ROOT / "build" / "krylane":
        pytest.skip("the manual speaks of build/krylane")
    for name in ("build", "inputs"):
        Path(name).symlink_to(ROOT / name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_shell(script):
    script = re.sub(r"(?m)^tools/", f"'{ROOT}'/tools/", script)
    done = subprocess.run(["bash", "-ec", script], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, script + done.stderr + done.stdout
    return done.stdout


def run_python(script):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "build" / "python")}
    if not Path(f"build/python/krylane/_core{EXTENSION_SUFFIXES[0]}").exists():
        pytest.skip("needs the Python module")
    subprocess.run([sys.executable, "-Bc", script], env=environment, check=True)


def form_of(line):
    """Without what differs from one machine to the next: figures, folders, and the form that `auto` gives factors."""
    return re.sub(r"\S*/|\d[\d.,e+-]*", "", re.sub(r"^(method +\S+ with \w+).*", r"\1", line))


def assert_shows(shown, printed):
    lines = [form_of(line) for line in shown.splitlines() if not line.startswith(DEPENDS_ON_THE_MACHINE)]
    assert lines
    assert set(lines) <= set(map(form_of, printed.splitlines()))


def test_the_tutorial(clone):
    for name in ("npz", "matlab5"):
        skip_without_library_for(name)
    names, exports, printed = {}, "", ""
    for language, text in blocks(ROOT / "docs" / "tutorial.md"):
        if language == "python":
            exec(text, names)
        elif language == "yaml":
            Path("plate.yaml").write_text(text)
        elif language == "sh":
            printed = run_shell(exports + text)
            exports += "".join(re.findall(r"(?m)^export .*\n", text))
        elif language == "text":
            assert_shows(text, printed)
    assert "x" in names
    assert all(Path(name).exists() for name in ("plate.png", "best.yaml", "validation.csv"))


def test_the_readme(clone):
    scipy.io.mmwrite("A.mtx", plate(10))
    scipy.io.mmwrite("b.mtx", plate(10)[:, :1].toarray())
    printed = ""
    for language, text in blocks(ROOT / "README.md"):
        if text.startswith("tools/test"):  # which is running now, so it only lists its tests, and logs elsewhere
            assert "program" in run_shell("tools/test --show-only --test-dir build/tests")
            printed = None
        elif language == "sh":
            printed = run_shell(text.replace("mpirun -n 2", f"{LAUNCHER} -n 2" if LAUNCHER else ""))
        elif language == "python":
            run_python(text)
        elif printed is not None:
            assert_shows(text, printed)
    assert Path("A.result.h5").exists()


def test_the_python_page(clone):
    snippets = [text for language, text in blocks(ROOT / "docs" / "python.md") if language == "python"]
    run_python("".join(text for text in snippets if "torch" not in text or find_spec("torch")))


def test_the_settings_that_stand_for_petsc_options_exist(krylane, problem):
    found = set(re.findall(r"`(\w+\.\w+): ([^`]+)`", (ROOT / "docs" / "petsc.md").read_text()))
    assert len(found) > 20
    write = ["convert", "p.h5", "out.h5"]  # it reads every key, and needs no GPU
    for key, value in found:
        krylane.run(*write, *settings(f"{key}={value}"))


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"[^[]\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert all(f"({page.relative_to(ROOT)})" in PAGES[0].read_text() for page in PAGES[1:])
