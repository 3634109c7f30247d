"""Importing speakrate changes no state of the host program."""

import sys

from helpers import run_command

PROGRAM = """
import gc, importlib, importlib.util, logging, os, pkgutil, signal, sys
import numpy as np

def get_global_state():
    return (
        dict(os.environ), list(sys.path), sys.stdout, sys.stderr, np.geterr(), gc.get_threshold(),
        list(logging.root.handlers), logging.root.level, signal.getsignal(signal.SIGINT),
    )

expected = get_global_state()
import speakrate
for module in pkgutil.walk_packages(speakrate.__path__, "speakrate."):
    if not module.name.endswith("__main__"):
        try:
            importlib.import_module(module.name)
        except ModuleNotFoundError as error:  # An optional dependency is not installed.
            assert not error.name.startswith("speakrate"), error
        assert get_global_state() == expected, module.name
assert None not in sys.modules.values()

# numba decides once, on import, whether the host's compiled code may call BLAS.
import numba.np.arraymath
assert numba.np.arraymath._HAVE_BLAS
"""


def test_importing_any_module_changes_no_global_state():
    result = run_command(sys.executable, "-c", PROGRAM)
    assert result.stdout + result.stderr == ""
