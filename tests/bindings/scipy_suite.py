"""Runs the installed SciPy's own tests with `krylane.linalg` in place of its functions.

A sparse A gets M=False by default, since those tests count the iterations of a method that has no preconditioner.
"""

import functools
import sys

import pytest
import scipy.sparse.linalg
from krylane import linalg
from scipy.sparse.linalg import _dsolve, _isolve

PACKAGE = "scipy.sparse.linalg"
LEFT_OUT = ["cgs", "gcrotmk", "lgmres", "qmr", "QMR", "test_show", "gssv"]
CAPABILITIES = getattr(sys.modules.get("scipy._lib._array_api"), "xp_capabilities_table", {})  # its tests look there


def unpreconditioned(function):
    @functools.wraps(function)
    def call(A, b, *words, M=None, **options):
        return function(A, b, *words, M=False if M is None and scipy.sparse.issparse(A) else M, **options)

    return call


if __name__ == "__main__":
    for name in ("cg", "bicg", "bicgstab", "gmres", "minres"):
        ours = unpreconditioned(getattr(linalg, name))
        if (theirs := getattr(_isolve, name)) in CAPABILITIES:
            CAPABILITIES[ours] = CAPABILITIES[theirs]
        setattr(_isolve, name, ours)
    _dsolve.spsolve = linalg.spsolve
    modules = ["_isolve.tests.test_iterative", "_isolve.tests.test_minres", "_dsolve.tests.test_linsolve::TestLinsolve"]
    chosen = " and ".join(f"not {word}" for word in LEFT_OUT)
    flags = ["-q", "-p", "no:cacheprovider", "-k", chosen, "--pyargs"]
    sys.exit(pytest.main([*flags, *(f"{PACKAGE}.{module}" for module in modules), *sys.argv[1:]]))
