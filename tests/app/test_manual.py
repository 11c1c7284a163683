"""The README and the manual, followed as a reader would."""

import json
import os
import re
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

import pytest
import scipy.io
import yaml
from problems import plate
from support import ROOT, settings, skip_without_library_for

README, TUTORIAL = ROOT / "README.md", ROOT / "docs" / "tutorial.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = [page for page in PAGES if page not in (README, TUTORIAL) and page.name != "performance.md"]
READ_ONLY_THE_KEYS = ["convert", "p.h5", "out.h5"]  # it needs no GPU


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if not languages or language in languages]


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in GUIDES if blocks(page, language)], ids=lambda p: p.name)


@pytest.fixture
def home(krylane, tmp_path, monkeypatch):
    """The current folder is the reader's home, and has the examples. python3 is the one that runs the tests."""
    Path("inputs").symlink_to(ROOT / "inputs")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    monkeypatch.setenv("PYTHONPATH", str(krylane.binary.parent / "python"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def clone(krylane, home):
    """It also stands in for a clone after its first command."""
    if krylane.binary != ROOT / "build" / "krylane":
        pytest.skip("the manual speaks of build/krylane")
    Path("build").symlink_to(ROOT / "build")


@pytest.fixture
def installed(krylane, home, tmp_path, monkeypatch):
    """The three programs are on the PATH, as after the tutorial's first step."""
    Path("bin").mkdir()
    Path("bin/krylane").symlink_to(krylane.binary)
    for tool in ("plot", "validate"):
        Path(f"bin/krylane-{tool}").symlink_to(ROOT / "tools" / f"{tool}.py")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, command[-1] + done.stderr + done.stdout
    return done.stdout


def run_shell(script):
    return run("bash", "-ec", re.sub(r"(?m)^tools/", f"'{ROOT}'/tools/", script))


def run_python(script):
    module = Path(os.environ["PYTHONPATH"], "krylane", f"_core{EXTENSION_SUFFIXES[0]}")
    if "krylane" in script and not module.exists():
        pytest.skip("needs the Python module")
    return run(sys.executable, "-c", script)


def save_deck(text):
    if name := re.match(r"# (\S+\.yaml)\n", text):
        Path(name[1]).write_text(text)


def form_of(line):
    """Without what differs from one machine to the next: figures, folders, and the preconditioner that `auto` takes."""
    return re.sub(r"\S*/|\d[\d.,e+-]*", "", re.sub(r"^(method +\S+ with ).*", r"\1", line))


def assert_shows(shown, printed):
    assert set(map(form_of, shown.splitlines())) <= set(map(form_of, printed.splitlines()))


@pytest.mark.parametrize("page", [README, TUTORIAL], ids=lambda page: page.name)
def test_the_first_pages_have_only_blocks_that_are_run(page):
    assert blocks(page) == blocks(page, "sh", "python", "yaml", "text")


def test_the_readme(clone):
    scipy.io.mmwrite("A.mtx", plate(10))
    scipy.io.mmwrite("b.mtx", plate(10)[:, :1].toarray())
    printed = ""
    for language, text in blocks(README):
        if language == "sh":  # tools/test is running now, so it only lists its tests, and logs elsewhere
            printed = run_shell(text.replace("tools/test", "tools/test --show-only --test-dir build/tests"))
            assert re.search(r"Test +#\d+: program", printed)
        elif language == "python":
            run_python(text)
        else:
            assert_shows(text, printed)


def test_the_tutorial(clone, monkeypatch):
    """Each snippet has a process of its own, in an empty folder."""
    skip_without_library_for("npz")
    (_, install), *steps = blocks(TUTORIAL)
    monkeypatch.setenv("PATH", run_shell(install + 'echo "$PATH"').splitlines()[-1])
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    printed = ""
    for language, text in steps:
        if language == "yaml":
            save_deck(text)
        elif language == "text":
            assert_shows(text, printed)
        else:
            printed = run_shell(text) if language == "sh" else run_python(text)
            for figure in re.findall(r"# .* about (\d+)", text):
                assert round(float(printed)) == int(figure)
    assert all(Path(name).exists() for name in ("plate.png", "best.yaml"))


@pages_with("sh")
def test_the_commands_of_a_guide(installed, page):
    for language, text in blocks(page, "sh", "python", "yaml"):
        {"sh": run_shell, "python": run_python, "yaml": save_deck}[language](text)


@pytest.mark.parametrize("name", [page.name for page in GUIDES if blocks(page, "python") and not blocks(page, "sh")])
def test_the_snippets_of_a_python_guide(home, name):
    """They build on each other."""
    snippets = [text for _, text in blocks(ROOT / "docs" / name, "python")]
    run_python("".join(text for text in snippets if "torch" not in text or find_spec("torch")))


@pages_with("yaml")
def test_the_decks_of_a_guide_fit_the_schema(krylane, page):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads(krylane.run("keys", "--schema").stdout)
    for _, text in blocks(page, "yaml"):
        deck = yaml.safe_load(re.sub(r"\b(\d)e-", r"\1.0e-", text))  # PyYAML takes 1e-6 for text
        jsonschema.validate({"problem": {"matrix": "p.h5"}} | deck, schema)


def test_the_settings_in_the_text_exist(krylane, problem):
    text = "".join(page.read_text() for page in GUIDES if page.name != "deck.md")
    found = set(re.findall(r"`((?:solver|preconditioner|compute|check)\.[\w.]+): ([^`]+)`", text))
    assert len(found) > 40
    for key, value in found:
        krylane.run(*READ_ONLY_THE_KEYS, *settings(f"{key}={value}"))


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_in_the_repository(page):
    """tools/docs checks those of the site."""
    for file, anchor in re.findall(r"[^[]\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert all(f"({page.relative_to(ROOT)})" in README.read_text() for page in PAGES[1:])
