"""The rules of docs/architecture.md that a compiler does not enforce."""

import re

import pytest
from support import ROOT

LIBRARY = ["core", "comm", "formats", "krylov", "precond", "solver"]
LAYERS = [*LIBRARY, "io", "app"]


def sources(*folders):
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]pp")]
    assert paths
    return {str(path.relative_to(ROOT)): path.read_text() for path in paths}


def includes(*folders):
    return {name for text in sources(*folders).values() for name in re.findall(r'#include "(.+)"', text)}


def files_matching(pattern, folders=(*LAYERS, "check", "include")):
    return {name for name, text in sources(*folders).items() if re.search(pattern, text)}


def registered(list_file):
    return re.findall(r"^KRYLANE_\w+\((\w+)\)", (ROOT / list_file).read_text(), re.MULTILINE)


def outside(names, *prefixes):
    return {name for name in names if not name.startswith(prefixes)}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_includes_only_those_before_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1] + ["check"] * (layer == "app")
    assert outside(includes(layer), *(folder + "/" for folder in allowed)) == set()


def test_methods_see_only_operators_and_vectors():
    assert outside(includes("krylov"), "core/", "comm/", "krylov/") == set()


def test_the_eigen_check_sees_only_host_arrays():
    assert outside(includes("check"), "check/", "core/stopwatch", "formats/host_") == set()


def test_the_program_solves_through_the_public_class():
    below = {name for name in includes("io", "app") if name.startswith(("krylov/", "precond/", "solver/"))}
    rules = ["solver/auto/", "solver/placement", "solver/reuse", "solver/settings"]
    assert outside(below, *rules, "precond/ordering/cuthill_mckee") == set()  # a model problem is numbered so
    assert files_matching(r"\bfriend\b", ["include", "solver"]) == set()


def test_the_bindings_solve_through_the_public_class():
    assert outside(includes("bindings"), "bindings/", "comm/communicator", "solver/settings") == set()


def test_no_preconditioner_includes_another():
    names = registered("precond/preconditioners.def")
    for name in names:
        assert files_matching(f'#include "precond/{name}/') <= set(sources(f"precond/{name}"))


def test_only_autos_rules_ask_which_method_or_preconditioner_they_have():
    names = "|".join(registered("krylov/methods.def") + registered("precond/preconditioners.def"))
    asking = files_matching(rf'(method|type)\b[\w.")]* [!=]= "({names})"')
    assert "solver/auto/attempt_plan.cpp" in asking
    assert outside(asking, "solver/auto/") == set()


def test_the_library_leaves_the_process_alone():
    calls = r"\b(signal|sigaction|atexit|exit|_Exit|setenv|setlocale|fork|f?printf|puts|print)\(|std::c(out|err)"
    # A rank that fails within an iteration can tell nobody, so it says why before MPI aborts.
    assert files_matching(calls, [*LIBRARY, "bindings"]) == {"comm/communicator.cpp"}


def test_one_file_calls_mpi():
    assert files_matching(r'(?<!")\bMPI_[A-Z]', LAYERS) == {"comm/mpi/transport.cpp"}


def test_public_headers_need_no_others():
    assert includes("include") == set()


def test_only_the_shim_knows_the_vendor():
    vendor = r"\basm\b|\b(cuda|hip)[A-Z]\w+|__shfl|\bcub::|\brocprim::"
    assert files_matching(vendor) == {f"core/gpu/{name}.hpp" for name in ["shim", "shim_library", "shim_memory"]}


def test_each_file_opens_with_its_job():
    marks = {".cpp": "// ", ".hpp": "// ", ".h": "// ", ".def": "// ", ".py": '"""', ".cmake": "# ", ".txt": "# "}
    marks |= {".c": "// ", ".f90": "! ", ".F90": "! "}
    folders = [*LAYERS, "bindings", "check", "cmake", "examples", "include", "tests", "tools"]
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in marks]
    silent = [path for path in paths if not re.sub(r"\A#!.*\n", "", path.read_text()).startswith(marks[path.suffix])]
    assert silent == []
