"""Decorators that compile loops with numba on first use, and cache the machine code on disk.

Importing numba takes longer than estimating a short file, so where `kernel_cache` is supported,
numba is imported only to compile. Kernels take positional arguments: arrays, scalars and tuples.
"""

import hashlib
import threading
from collections.abc import Callable, Hashable
from functools import cached_property, update_wrapper
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from speakrate import kernel_cache

Function = TypeVar("Function", bound=Callable)

# Reassociating sums lets loops use SIMD. The flags that assume finite values stay off, because
# impossible paths score minus infinity.
_FAST_MATH_FLAGS = dict.fromkeys(("reassoc", "contract", "arcp", "nsz"), True)
_ARRAY_FLAG_MASK = 0x503  # Of `flags.num`: C and Fortran order, aligned, writeable.
_loading_lock = threading.RLock()


def kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function, _FAST_MATH_FLAGS))


def finite_kernel(function: Function) -> Function:
    """For loops whose values are all finite, which lets maxima use SIMD too."""
    return cast(Function, _Kernel(function, True))


def intrinsic(function: Callable) -> Any:
    """`numba.extending.intrinsic`, applied when a kernel that calls `function` is compiled."""
    return _Intrinsic(function)


class _Intrinsic:
    def __init__(self, function: Any) -> None:
        self.function = function

    @cached_property
    def numba_callable(self) -> Any:
        from numba import extending

        return extending.intrinsic(self.function)


class _Kernel:
    def __init__(self, function: Any, fastmath: bool | dict[str, bool]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options = {"fastmath": fastmath, "error_model": "numpy"}
        self._entry_points: dict[Hashable, Callable] = {}

    def __call__(self, *arguments: Any) -> Any:
        key = _get_type_key(arguments)
        entry_point = self._entry_points.get(key)
        if entry_point is None:
            with _loading_lock:
                entry_point = self._entry_points.get(key) or self._load_entry_point(arguments)
                self._entry_points[key] = entry_point
        return entry_point(*arguments)

    @cached_property
    def numba_callable(self) -> Any:
        """numba's dispatcher, for a copy of the function whose globals are numba's objects."""
        from numba import njit

        namespace = self.function.__globals__ | {
            name: value.numba_callable
            for name, value in _find_globals(self.function).items()
            if isinstance(value, _Kernel | _Intrinsic)
        }
        function = update_wrapper(FunctionType(self.function.__code__, namespace), self.function)
        try:
            return njit(cache=not kernel_cache.is_supported(), **self.options)(function)
        except RuntimeError:  # No writable cache directory, as in a read-only container.
            return njit(**self.options)(function)

    def _load_entry_point(self, arguments: tuple[Any, ...]) -> Callable:
        if not kernel_cache.is_supported():
            return self.numba_callable
        digest = hashlib.sha256(f"{_format_dependency(self)} {_format_type(arguments)}".encode())
        name = f"{self.function.__name__}-{digest.hexdigest()[:24]}"
        if entry_point := kernel_cache.load_entry_point(name):
            return entry_point
        dispatcher = self.numba_callable
        argument_types = tuple(map(dispatcher.typeof_pyval, arguments))
        entry_point = dispatcher.compile(argument_types)
        kernel_cache.save_entry_point(name, dispatcher.overloads[argument_types])
        return entry_point


def _get_type_key(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Equal only for arguments of equal numba types. It runs on every call, so it must be fast."""
    return tuple(
        [
            (value.dtype, value.ndim, value.flags.num & _ARRAY_FLAG_MASK)
            if isinstance(value, np.ndarray)
            else _get_type_key(value)
            if isinstance(value, tuple)
            else type(value)
            for value in arguments
        ]
    )


def _format_type(value: Any) -> str:
    """One string for each numba type. An array that is in both orders counts as C order."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        order = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return f"{value.dtype.descr} {value.ndim} {order} {flags.writeable} {flags.aligned}"
    if isinstance(value, tuple):
        return f"{type(value)}({', '.join(map(_format_type, value))})"
    if isinstance(value, int | float | np.number | np.bool_ | None):
        return str(type(value))
    raise TypeError(f"A kernel takes arrays, scalars and tuples, got {type(value).__name__}.")


def _format_dependency(value: Any) -> str:
    """What compiled code depends on: bytecode, the constants that it reads and its callees.

    Source files are not read, since an upgrade may replace them while the process runs.
    """
    if isinstance(value, _Kernel):
        return f"{value.options} {_format_dependency(value.function)}"
    if isinstance(value, _Intrinsic):
        return _format_dependency(value.function)
    if isinstance(value, FunctionType):
        dependencies = [value.__code__, *_find_globals(value).values()]
        return " ".join(map(_format_dependency, dependencies))
    if isinstance(value, type) and not value.__module__.startswith(("builtins", "numpy", "typing")):
        methods = (member for member in vars(value).values() if isinstance(member, FunctionType))
        return " ".join([repr(value), *map(_format_dependency, methods)])
    if isinstance(value, CodeType):
        constants = list(map(_format_dependency, value.co_consts))
        return f"{value.co_code.hex()} {value.co_names} {constants}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.tolist()}"
    return value.__name__ if isinstance(value, ModuleType) else repr(value)


def _find_globals(function: Any) -> dict[str, Any]:
    """The global variables that `function` and its nested functions refer to."""
    names: list[str] = []
    pending = [function.__code__]
    while pending:
        code = pending.pop()
        names += code.co_names
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return {name: function.__globals__[name] for name in names if name in function.__globals__}
