"""Saves numba's machine code for a kernel, and loads it again without importing numba.

The code needs only llvmlite's linker and three of numba's C extension modules, which load in a
tenth of the time that the numba package takes. Other platforms and other numba releases use
numba's own cache.
"""

import ctypes
import hashlib
import importlib.util
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

# This module uses numba's internals. Add a release only after the test suite has passed with it.
_TESTED_NUMBA_VERSIONS = ("0.68.",)
# numba's debugging and code generation settings take effect only through numba itself.
_NUMBA_SETTING_PREFIXES = ("NUMBA_DISABLE", "NUMBA_BOUNDSCHECK", "NUMBA_CPU", "NUMBA_ENABLE_AVX")
_FORMAT = 1
_CHECKSUM_BYTES = 32
_EXTERNAL_SYMBOL = re.compile(r'^declare [^@]*@"?([\w.]+)|^@"?([\w.]+)"? = external ', re.MULTILINE)
_engines: list[Any] = []  # Never unloaded: `_unpickle_constant` caches by address.


class _CompiledKernel(NamedTuple):
    object_code: bytes
    wrapper_symbol: str
    """The function that unboxes Python arguments, runs the kernel and boxes its result."""
    environment_symbol: str
    constants: list[Any]
    """The Python objects that the wrapper reads from its environment, such as dtypes."""
    runtime_symbols: list[str]


@cache
def is_supported() -> bool:
    return (
        sys.platform == "linux"
        and os.uname().machine == "x86_64"
        and not any(name.startswith(_NUMBA_SETTING_PREFIXES) for name in os.environ)
        and _read_numba_version().startswith(_TESTED_NUMBA_VERSIONS)
    )


def save_entry_point(name: str, compile_result: Any) -> None:
    """Write numba's `compile_result` to the first writable cache directory, if there is one."""
    library = compile_result.library
    symbols = {a or b for a, b in _EXTERNAL_SYMBOL.findall(library.get_llvm_str())}
    runtime_symbols = sorted(symbols & _get_runtime_addresses().keys())
    process = ctypes.CDLL(None)
    # The linker aborts the process on an undefined symbol, so such code is not saved.
    if library.has_dynamic_globals or not all(
        symbol.startswith("llvm.") or symbol in runtime_symbols or hasattr(process, symbol)
        for symbol in symbols
    ):
        return
    _, _, (object_code, _) = library.serialize_using_object_code()
    compiled = _CompiledKernel(
        object_code,
        compile_result.fndesc.llvm_cpython_wrapper_name,
        compile_result.fndesc.env_name,
        compile_result.environment.consts,
        runtime_symbols,
    )
    payload = pickle.dumps(compiled)
    for path in _list_cache_paths(name):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as temporary_directory:
                temporary_path = Path(temporary_directory, path.name)
                temporary_path.write_bytes(hashlib.sha256(payload).digest() + payload)
                temporary_path.replace(path)
            return


def load_entry_point(name: str) -> Callable | None:
    """The saved kernel as a built-in function, or None if it is missing or corrupt."""
    for path in _list_cache_paths(name):
        try:
            content = path.read_bytes()
        except OSError:
            continue
        payload = content[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() == content[:_CHECKSUM_BYTES]:
            return _link_kernel(name, pickle.loads(payload))
    return None


def _link_kernel(name: str, compiled: _CompiledKernel) -> Callable:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    declarations = (f"declare void @{symbol}()" for symbol in compiled.runtime_symbols)
    module = binding.parse_assembly("\n".join(declarations))
    target_machine = binding.Target.from_default_triple().create_target_machine()
    engine = binding.create_mcjit_compiler(module, target_machine)
    # These mappings are local to the engine, so the host program's numba is not affected.
    for symbol in compiled.runtime_symbols:
        engine.add_global_mapping(module.get_function(symbol), _get_runtime_addresses()[symbol])
    engine.add_object_file(binding.ObjectFileRef.from_data(compiled.object_code))
    engine.finalize_object()
    _engines.append(engine)
    dynfunc = _load_extension("numba._dynfunc")
    environment = dynfunc.Environment({})
    environment.consts.extend(compiled.constants)
    environment_address = engine.get_global_value_address(compiled.environment_symbol)
    ctypes.c_void_p.from_address(environment_address).value = id(environment)
    wrapper_address = engine.get_function_address(compiled.wrapper_symbol)
    return dynfunc.make_function(
        sys.modules[__name__], name, "", wrapper_address, environment, engine
    )


@cache
def _get_runtime_addresses() -> dict[str, int]:
    """The C functions that compiled code calls, under the names that numba gives them."""
    runtime = _load_extension("numba.core.runtime._nrt_python")
    runtime.memsys_use_cpython_allocator()  # As numba does on import, so both share one heap.
    helpers = _load_extension("numba._helperlib")
    return {
        **{f"numba_{name}": address for name, address in helpers.c_helpers.items()},
        **{
            name if name.startswith("_") else f"NRT_{name}": address
            for name, address in runtime.c_helpers.items()
        },
        "numba_unpickle": ctypes.cast(_unpickle_constant, ctypes.c_void_p).value or 0,
    }


@ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
@cache
def _unpickle_constant(address: int, byte_count: int, _digest_address: int) -> Any:
    """Replaces numba's function, which imports numba."""
    return pickle.loads(ctypes.string_at(address, byte_count))


@cache
def _load_extension(name: str) -> ModuleType:
    """One of numba's extension modules, without the packages that contain it."""
    if name in sys.modules:
        return sys.modules[name]
    stem = _find_numba_directory().joinpath(*name.split(".")[1:])
    path = next(filter(Path.exists, (Path(f"{stem}{suffix}") for suffix in EXTENSION_SUFFIXES)))
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.pop(name, None)  # A later `import numba` gets it from CPython's extension cache.
    return module


@cache
def _find_numba_directory() -> Path:
    spec = importlib.util.find_spec("numba")
    if not (spec and spec.origin):
        raise ModuleNotFoundError("No module named 'numba'", name="numba")
    return Path(spec.origin).parent


def _read_numba_version() -> str:
    """Empty if it is unknown. `importlib.metadata` takes longer to import than llvmlite."""
    with suppress(OSError):
        source = (_find_numba_directory() / "_version.py").read_text(encoding="utf-8")
        if match := re.search(r'"version": "([^"]+)"', source):
            return match[1]
    return ""


def _list_cache_paths(name: str) -> list[Path]:
    """In `NUMBA_CACHE_DIR` if it is set; else in the package, then the user's cache directory."""
    user_directory = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    directories = [Path(__file__).parent / "__pycache__", Path(user_directory, "speakrate")]
    if configured_directory := os.environ.get("NUMBA_CACHE_DIR"):
        directories = [Path(configured_directory).absolute()]
    file_name = f"{name}-{_compute_platform_digest()}.kernel"
    return [directory / file_name for directory in directories if directory.is_absolute()]


@cache
def _compute_platform_digest() -> str:
    """Covers the file format, the CPU, and the versions of Python, NumPy, llvmlite and numba."""
    import llvmlite
    import numpy
    from llvmlite import binding

    versions = [sys.version, numpy.__version__, llvmlite.__version__, _read_numba_version()]
    cpu = [binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()]
    return hashlib.sha256(repr([_FORMAT, versions, cpu]).encode()).hexdigest()[:12]
