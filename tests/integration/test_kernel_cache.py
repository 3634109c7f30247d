"""Compiled kernels are reused by later processes, and never when they are stale or corrupt."""

import os
import sys

import pytest

from helpers import CLIPS, run_command, write_file
from speakrate import kernel_cache

requires_support = pytest.mark.skipif(not kernel_cache.is_supported(), reason="untested platform")

PROGRAM = """
import gc, sys
import numpy as np
from speakrate.kernel import kernel

FACTOR = int(sys.argv[1])

@kernel
def scale_value(value):
    return FACTOR * value

@kernel
def scale_array(values):
    if not len(values):
        raise ValueError("empty")
    scaled = np.empty(len(values))
    for i in range(len(values)):
        scaled[i] = scale_value(values[i])
    return scaled, len(values)

values = np.arange(4.0)
results = [scale_array(values[:2]), scale_array(values[::3])]
try:
    scale_array(values[:0])
except ValueError as error:
    print(error, end=" ")
print([(scaled.tolist(), count) for scaled, count in results])
print(any(name.startswith("numba") for name in sys.modules))
if sys.argv[2:]:  # The host program's own numba works, and earlier results can still be freed.
    import numba
    assert numba.njit(lambda n: np.zeros(n))(2).tolist() == [0, 0]
    del results
    gc.collect()
"""


@requires_support
def test_cached_kernels_load_without_numba_until_they_change(tmp_path):
    program = write_file(tmp_path / "program.py", PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONMALLOC": "debug"}

    def run_program(*arguments):
        """The program's results, and whether it imported numba."""
        return run_command(sys.executable, program, *arguments, env=environment).stdout.splitlines()

    expected = "empty [([0.0, 2.0], 2), ([0.0, 6.0], 2)]"
    assert run_program(2) == [expected, "True"]
    assert run_program(2, "import numba afterwards") == [expected, "False"]
    cache_file, _ = (tmp_path / "cache").iterdir()
    cache_file.write_bytes(cache_file.read_bytes()[:-100] + bytes(100))
    assert run_program(2) == [expected, "True"]
    assert run_program(3) == ["empty [([0.0, 3.0], 2), ([0.0, 9.0], 2)]", "True"]


@requires_support
def test_estimating_does_not_import_numba_once_kernels_are_cached():
    program = (
        "import sys, speakrate; "
        "[speakrate.estimate(sys.argv[1], model=model) for model in ('hybrid', 'gmm')]; "
        "print('numba' in sys.modules)"
    )
    run_command(sys.executable, "-c", program, CLIPS[0])
    assert run_command(sys.executable, "-c", program, CLIPS[0]).stdout == "False\n"


def test_an_untested_numba_release_uses_numbas_own_cache(tmp_path):
    prefix = "from speakrate import kernel_cache; kernel_cache._TESTED_NUMBA_VERSIONS = ()"
    program = write_file(tmp_path / "program.py", prefix + PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    output = run_command(sys.executable, program, 2, env=environment).stdout
    assert output.splitlines() == ["empty [([0.0, 2.0], 2), ([0.0, 6.0], 2)]", "True"]
    assert {path.suffix for path in (tmp_path / "cache").glob("*/*")} == {".nbi", ".nbc"}
