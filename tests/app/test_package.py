"""The archive, unpacked elsewhere; and projects that find or fetch the library."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import IS_SANITIZED, ROOT, Program

BUILD = Path(os.environ.get("KRYLANE", ROOT / "build" / "krylane")).resolve().parent
pytestmark = pytest.mark.skipif(
    IS_SANITIZED or not (BUILD / "CPackConfig.cmake").exists(), reason="needs a plain build"
)

FETCHING_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(Simulation LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(krylane GIT_REPOSITORY "{url}" GIT_TAG {commit})
FetchContent_MakeAvailable(krylane)
add_executable(time_steps ${{krylane_SOURCE_DIR}}/examples/time_steps.cpp)
target_link_libraries(time_steps PRIVATE krylane::krylane)
"""

# Like HDF5's own, it answers a request for a version only from the same minor release.
HDF5_PACKAGE = {
    "hdf5-config.cmake": """add_library(hdf5-shared SHARED IMPORTED)
set_target_properties(hdf5-shared PROPERTIES IMPORTED_CONFIGURATIONS RELEASE IMPORTED_LOCATION_RELEASE libhdf5.so)
set(HDF5_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR})
""",
    "hdf5-config-version.cmake": """set(PACKAGE_VERSION RELEASE_NUMBER)
if(PACKAGE_VERSION MATCHES "^${PACKAGE_FIND_VERSION_MAJOR}[.]${PACKAGE_FIND_VERSION_MINOR}[.]")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
""",
}


def call(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def head_commit():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone")
    return call("git", "-C", ROOT, "rev-parse", "HEAD").strip()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    packed, unpacked = tmp_path_factory.mktemp("packed"), tmp_path_factory.mktemp("unpacked")
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", packed)
    (archive,) = packed.glob("krylane-*.tar.gz")
    call("tar", "-xf", archive, "-C", unpacked, "--strip-components=1")
    call("rm", "-r", packed)
    return unpacked


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    flags = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    call("cmake", "-S", prefix / "share/krylane/examples", "-B", folder, "-G", "Ninja", *flags)
    call("cmake", "--build", folder)
    return folder


@pytest.fixture
def installed(prefix, krylane, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.defpath]))
    return Program("krylane")


def test_the_archive_solves_draws_and_validates(prefix, installed):
    deck = prefix / "share/krylane/inputs/rod.yaml"
    assert installed.report("solve", deck, "-o", "rod.result.h5")["check"]["verdict"] == "agrees"
    Program("krylane-plot").run("rod.result.h5")
    assert Path("convergence.png").read_bytes().startswith(b"\x89PNG")
    assert "Verdicts: agrees" in Program("krylane-validate").run(deck).stdout
    schema = (prefix / "share/krylane/deck.schema.json").read_text()
    assert json.loads(schema) == json.loads(installed.run("keys", "--schema").stdout)
    assert (prefix / "share/doc/krylane/LICENSE").read_text().startswith("BSD 3-Clause")


def test_the_version_names_release_commit_and_back_ends(krylane, problem):
    release, commit, backends, _ = krylane.run("--version").stdout.splitlines()
    assert release == "krylane " + krylane.report("solve", "p.h5")["version"]
    built = [name for name, device in krylane.report("devices").items() if device["built"]]
    assert re.findall(r"\b(cpu|cuda|hip)\b", backends) == built
    assert head_commit().startswith(re.fullmatch(r"commit +(\w{7,})(, with changes)?", commit)[1])


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("krylane c", ["check", "convert"]),
        ("krylane study ", ["run", "status", "collect", "submit"]),
        ("krylane study run d.yaml --s", ["--set", "--shard"]),
        ("krylane solve 'my deck.yaml' --set solver.re", ["solver.restart="]),
        ("krylane solve d.yaml --set solver.method=bi", ["bicg", "bicgstab"]),
        ("krylane generate st", ["star7", "stretched", "stokes"]),
        ("krylane solve ", []),
        ('krylane solve "my d', []),
    ],
)
def test_bash_completes_commands_flags_keys_and_values(prefix, installed, line, offered):
    script = 'source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; _krylane; echo "${COMPREPLY[@]}"'
    assert call("bash", "-c", script, prefix / "share/bash-completion/completions/krylane", line).split() == offered


def test_a_project_fetches_the_library_alone_and_keeps_its_own_settings(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(FETCHING_PROJECT.format(url=ROOT.as_uri(), commit=head_commit()))
    quick = ["-DKRYLANE_GPU=none", "-DCMAKE_BUILD_TYPE=Quick"]  # a type with no flags
    call("cmake", "-B", "build", "-G", "Ninja", *quick, cwd=tmp_path)
    call("cmake", "--build", "build", "--parallel", str(os.cpu_count()), cwd=tmp_path)
    assert Program(tmp_path / "build/time_steps").run().stdout.count("heat 1000,") == 8
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert "HDF5_DIR" not in cache
    assert "CMAKE_UNITY_BUILD" not in cache


@pytest.mark.parametrize(
    ("release", "status", "message"),
    [("2.2.0", 0, 'Found HDF5: hdf5-shared (found version "2.2.0")'), ("1.10.4", 1, "1.10.5 or later is needed")],
)
def test_hdf5s_own_package_is_taken_unless_it_is_too_old(tmp_path, release, status, message):
    for name, text in HDF5_PACKAGE.items():
        (tmp_path / name).write_text(text.replace("RELEASE_NUMBER", release))
    flags = [f"-DHDF5_ROOT={tmp_path}", "-DKRYLANE_GPU=none", "-DKRYLANE_MPI=OFF"]
    done = Program("cmake").run("-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", *flags, expect=status)
    assert message in done.stdout + done.stderr


def test_time_steps_keep_the_heat_and_refresh(examples):
    steps = Program(examples / "time_steps").run().stdout.splitlines()
    assert len(steps) == 8
    assert all("heat 1000," in step for step in steps)
    assert [step.endswith("refreshed") for step in steps] == [False] + 7 * [True]
    peaks = [float(re.search(r"peak (\S+),", step)[1]) for step in steps]
    assert peaks[0] == pytest.approx(254.05, abs=0.01)  # 1000 times the lattice Green's function of 1 - Laplacian
    assert peaks == sorted(peaks, reverse=True)


@pytest.mark.parametrize(("language", "compiler", "source"), [("c", "cc", "rod.c"), ("fortran", "gfortran", "rod.f90")])
def test_a_project_with_no_cpp_finds_the_library_by_cmake_and_by_pkg_config(
    prefix, tmp_path, language, compiler, source
):
    if language == "fortran" and not (prefix / "include/krylane/fortran/krylane.mod").exists():
        pytest.skip("needs a build with a Fortran compiler")
    example = prefix / "share/krylane/examples" / language
    call("cmake", "-S", example, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    assert "CMAKE_CXX_COMPILER" not in (tmp_path / "CMakeCache.txt").read_text()

    (package,) = prefix.glob("**/pkgconfig/krylane.pc")
    flags = [*call("pkg-config", "--cflags", "--libs", package).split(), f"-Wl,-rpath,{package.parents[1]}"]
    call(
        compiler, "-Wall", "-Wextra", "-pedantic", "-Werror", example / source, *flags, "-o", tmp_path / "by_pkg_config"
    )
    for program in ("rod", "by_pkg_config"):
        assert call(tmp_path / program) == "peak 1.0000\npeak 0.5000\n"


def test_the_shared_library_has_a_version_and_exports_its_header_alone(prefix):
    (library,) = prefix.glob("**/libkrylane.so")
    assert "soname: [libkrylane.so.1]" in call("readelf", "-d", library)
    exported = {line.split()[-1] for line in call("nm", "-D", "--defined-only", library).splitlines()}
    declared = re.findall(r"(?m)^\w.* (krylane_\w+)\(", (prefix / "include/krylane.h").read_text())
    assert exported == set(declared)


@pytest.mark.parametrize("ranks", [1, 3])
def test_kokkos_views_are_solved_with(examples, ranks):
    if not (examples / "kokkos_ranks").exists() and not os.environ.get("KRYLANE_NEEDS_KOKKOS"):
        pytest.skip("needs Kokkos and MPI")
    output = Program(examples / "kokkos_ranks").on(ranks).run().stdout
    assert output.startswith("converged")
    assert float(output.split()[-1]) == pytest.approx(1 / 6, rel=1e-4)
