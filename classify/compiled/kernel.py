"""Decorators that compile plain functions with Numba, but only once they are needed.

A `helper` stays a plain function. So the same source runs compiled on floats, and interpreted on
Python integers or Fractions when a question is too close for floats. Nothing here enables
`fastmath`, which would void the error bounds; compiled and interpreted floats agree to the bit.
"""

import hashlib
import logging
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from classify.caching import cached_property
from classify.stopping import stop_if_abandoned

_logger = logging.getLogger("classify.compiling")

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# A kernel is compiled once it has interpreted this many operations, a third of a second's worth.
_INTERPRETED_ALLOWANCE = 300_000
# Interpreting this many, in all kernels together, takes about as long as importing Numba.
_COST_OF_NUMBA = 450_000
# Calls of more operations than this take long enough for someone to press Ctrl-C.
_LONG_CALL = 200_000_000

# Each helper that Numba has yet to hear of, and whether it is inlined.
_unregistered_helpers: dict[Callable[..., Any], bool] = {}
_lock = threading.RLock()


def helper(function: F) -> F:
    """Let kernels call a function that neither allocates nor returns arrays.

    It is compiled without reference counting, which would dominate a small game's cost.
    """
    _unregistered_helpers[function] = False
    return function


def inlined(function: F) -> F:
    """A `helper` that is compiled into its callers, for work that costs less than a call."""
    _unregistered_helpers[function] = True
    return function


class Kernel(Generic[P, R]):
    """A function that is compiled and cached at its first call, and releases the GIL.

    It may call helpers, by their bare names, but not other kernels. Each new kind of arguments
    costs a whole compile, so always pass the same kinds.
    """

    _operations_of_all = 0

    def __init__(self, function: Callable[P, R], *, allocates: bool = True) -> None:
        self.interpreted, self._allocates = function, allocates
        self._compiled: dict[Hashable, Callable[..., R]] = {}
        self._operations = 0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if (kinds := _kind(args)) not in self._compiled:
            with _lock:
                if kinds not in self._compiled:
                    self._compiled[kinds] = _compile(self.interpreted, self._allocates, args)
        return self._compiled[kinds](*args, **kwargs)

    def with_helpers(
        self, name: str | None = None, **helpers: Callable[..., Any]
    ) -> "Kernel[P, R]":
        """A copy of this kernel in which these names call other helpers, from other files."""
        source: Any = self.interpreted
        copy = FunctionType(source.__code__, source.__globals__ | helpers, name or source.__name__)
        return Kernel(copy, allocates=self._allocates)

    def is_worth_compiling(self, operations: int) -> bool:
        """Whether machine code is the better way to do this much more interpreted work."""
        self._operations += operations
        Kernel._operations_of_all += operations
        if self._compiled or self._operations >= _INTERPRETED_ALLOWANCE:
            return True
        return Kernel._operations_of_all >= _COST_OF_NUMBA and self._is_cached

    def for_work(self, operations: int) -> Callable[P, R]:
        """The best way to make a call of about this many operations.

        Interpreted and compiled code must give the same bits. A long call runs in a thread of its
        own, so that its caller can give up on it.
        """
        if not self.is_worth_compiling(operations):
            return self._without_compiling
        return partial(interruptibly, self) if operations > _LONG_CALL else self

    @cached_property
    def _is_cached(self) -> bool:
        import numba

        with _lock, suppress(RuntimeError, OSError, AttributeError):
            folder = numba.njit(cache=True)(self.interpreted).stats.cache_path
            return any(Path(folder).glob(f"{_cache_name(self.interpreted)}*.sha256"))
        return False

    def _without_compiling(self, *args: P.args, **kwargs: P.kwargs) -> R:
        with np.errstate(all="ignore"):
            return self.interpreted(*args, **kwargs)


def interruptibly(function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Compiled code ignores Ctrl-C, but a thread that waits for it does not."""
    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    # Before Python 3.14, Windows notices Ctrl-C only between two waits.
    while not wait([outcome], timeout=0.1).done:
        stop_if_abandoned()
    return outcome.result()


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    return Kernel(function)


def kernel_without_allocation(function: Callable[P, R]) -> Kernel[P, R]:
    """A `Kernel` that makes no arrays, and so like a helper need not count references."""
    return Kernel(function, allocates=False)


def read_only(array: Any) -> Any:
    """A contiguous, read-only view: Numba compiles anew for every other kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _kind(value: Any) -> Any:
    """What Numba's type of an argument depends on. This is far quicker to find than the type."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


def _global_names(code: CodeType) -> set[str]:
    nested = (_global_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*nested)


def _reached(function: Any) -> tuple[list[Any], list[Any]]:
    """The function with the helpers that it reaches, and the constants that they use."""
    functions, constants = [function], []
    for caller in functions:
        for name in sorted(_global_names(caller.__code__)):
            value = caller.__globals__.get(name)
            if isinstance(value, FunctionType) and value not in functions:
                functions.append(value)
            elif isinstance(value, int | float | tuple):
                constants.append(value)
    return functions, constants


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:12]


def _cache_name(function: Any) -> str:
    """A name that changes with all that the machine code depends on, but for its arguments.

    Numba watches only the kernel's own file, and would run a stale proof after a helper elsewhere
    has changed.
    """
    import numba
    from llvmlite.binding import get_host_cpu_name

    functions, constants = _reached(function)
    files = {Path(each.__code__.co_filename) for each in functions}
    sources = [file.read_bytes() for file in sorted(files | {*Path(__file__).parent.glob("*.py")})]
    names = [each.__name__ for each in functions]
    context = names, constants, numba.__version__, get_host_cpu_name(), sys.version_info[:2]
    return f"{function.__name__}_{_digest(repr(context).encode(), *sources)}"


def _compile(function: Any, allocates: bool, arguments: tuple[Any, ...]) -> Any:
    """Machine code for these kinds of arguments. A cache that fails costs only time."""
    import numba
    from numba.extending import register_jitable

    import_module("classify.compiled.lane_types")
    for each in _reached(function)[0]:
        if each in _unregistered_helpers:
            inline = _unregistered_helpers.pop(each)
            register_jitable(error_model="numpy", _nrt=False, forceinline=inline)(each)
    signature = tuple(map(numba.typeof, arguments))
    # Numba names the cache after the function. Were two signatures to share a name, two processes
    # that compile at once could file their code under each other's.
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    copy.__qualname__ = f"{_cache_name(function)}_{_digest(repr(signature).encode())}"
    # Nothing calls a kernel from C, and the wrapper for that takes long to compile.
    jit = partial(
        numba.njit, nogil=True, error_model="numpy", _nrt=allocates, no_cfunc_wrapper=True
    )
    # NUMBA_DISABLE_JIT is left to the user's own functions: vector lanes need the compiler.
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        with suppress(RuntimeError, OSError):  # No folder is writable, not even the user's cache.
            return _through_cache(jit(cache=True)(copy), signature)
        _announce(function)
        return jit(signature)(copy)
    finally:
        numba.config.DISABLE_JIT = disabled


def _through_cache(dispatcher: Any, signature: tuple[Any, ...]) -> Any:
    """Damaged machine code could load and answer wrongly, so a checksum is kept beside it."""
    folder, name = Path(dispatcher.stats.cache_path), dispatcher.py_func.__qualname__
    seal, pattern = folder / f"{name}.sha256", f"*.{name}-*.nb[ic]"

    def checksum() -> bytes:
        return _digest(*(file.read_bytes() for file in sorted(folder.glob(pattern)))).encode()

    folder.mkdir(parents=True, exist_ok=True)
    if not (seal.exists() and seal.read_bytes() == checksum()):
        for file in list(folder.glob(pattern)):
            file.unlink(missing_ok=True)
        _announce(dispatcher.py_func)
    dispatcher.compile(signature)
    if dispatcher.stats.cache_misses:
        seal.write_bytes(checksum())
    return dispatcher


def _announce(function: Any) -> None:
    _logger.info("compiling '%s' (first use only)", function.__name__.strip("_").replace("_", " "))
