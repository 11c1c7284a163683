# shellcheck shell=bash
# Sourced by the scripts that install and build. All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
packages=(
  g++ cmake ninja-build libcli11-dev libeigen3-dev libfmt-dev libhdf5-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
)
# These are optional. They come with the others, unless the machine has an MPI already.
rank_packages=(libmetis-dev libmumps-dev libopenmpi-dev openmpi-bin)
# So are the readers of archives, .npz and level-5 .mat files and of h5py's LZF compression, and the direct solver, which
# is several times slower on the reference BLAS.
optional_packages=(liblzf-dev libmatio-dev libarchive-dev libmumps-seq-dev libopenblas0)
# shellcheck disable=SC2034
test_packages=(gfortran libgmock-dev libgtest-dev pkg-config python3-{dev,h5py,jsonschema,matplotlib,pytest,scipy,yaml})

say() { echo "krylane: $*" >&2; }

fail() {
  say "$@"
  exit 3
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  command -v apt-get >/dev/null ||
    fail "this is not Debian or Ubuntu; install your system's equivalents of these packages and try again: $*"
  local missing=() as_root=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing with apt-get: ${missing[*]}"
  {
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } >&2 || fail "could not install: ${missing[*]}"
}

# Takes CMake options. It installs only what CMake does not find, so libraries from modules or CMAKE_PREFIX_PATH are enough.
configure() {
  local log=$build/configure.log
  mkdir -p "$build"
  if ! cmake -S "$root" --preset default "$@" >"$log" 2>&1; then
    say "CMake cannot configure yet; its output is in $log"
    command -v mpicxx >/dev/null || packages+=("${rank_packages[@]}")
    install_packages "${packages[@]}"
    cmake -S "$root" --preset default "$@" >"$log" 2>&1 || fail "CMake failed:"$'\n'"$(cat "$log")"
  fi
  # This is tried once, since the build does without them.
  if grep -q '^-- Krylane: .* was not found, so' "$log" && [[ ! -e $build/optional-tried ]]; then
    touch "$build/optional-tried"
    if (install_packages "${optional_packages[@]}"); then configure "$@"; fi
  fi
}

# Takes a Python and CMake options, and configures with the module for that Python. If it has no nanobind, PyPI's goes
# into the build folder.
configure_with_python() {
  local python=$1 site=$build/site nanobind
  shift
  if ! nanobind=$(PYTHONPATH=$site "$python" -m nanobind --cmake_dir 2>/dev/null); then
    python_with pip >/dev/null || install_packages python3-pip
    "$(python_with pip)" -m pip install -q --target "$site" nanobind >&2 ||
      fail "the Python module needs nanobind, which could not be installed"
    nanobind=$site/nanobind/cmake
  fi
  packages+=(python3-dev)
  configure -DKRYLANE_PYTHON=ON -DPython{,3}_EXECUTABLE="$python" -Dnanobind_DIR="$nanobind" "$@"
}

# Builds the given targets, and is silent when they are up to date.
build_targets() {
  if [[ $(cmake --build "$build" --target "$@" -- -n) == *"no work to do"* ]]; then return; fi
  sed -n 's/^-- Krylane: /krylane: /p' "$build/configure.log" >&2
  cmake --build "$build" --target "$@" >&2 || fail "the build failed"
}

# Prints a Python that has the given modules. Debian's packages serve /usr/bin/python3, which may not come first.
python_with() {
  local python IFS=,
  for python in python3 /usr/bin/python3; do
    if "$python" -c "import $*" 2>/dev/null; then
      command -v "$python"
      return
    fi
  done
  return 1
}
