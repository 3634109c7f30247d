"""An ordered, lazy `map` over worker processes, and the limit on BLAS threads."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from speakrate.errors import SpeakrateError

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
QUEUED_PER_WORKER = 8
# Forked workers start with the modules and compiled kernels already loaded.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_MAX_WINDOWS_WORKERS = 61  # The limit of ProcessPoolExecutor.


class _BlasLimit:
    """A reference-counted limit: it is process-wide, and threads release it in any order."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.RLock()
        self.threads: list[int] = []
        self.restore = ExitStack()


_blas_limit = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limit.reset)
_active_pools: "set[ProcessPoolExecutor]" = set()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Use one BLAS thread: the matrices are small, and threads would compete with the workers."""
    thread = threading.get_ident()
    with _blas_limit.lock:
        is_limited = all(os.environ.get(name) == "1" for name in BLAS_THREAD_VARIABLES)
        if not _blas_limit.threads and not is_limited:
            _blas_limit.restore.enter_context(_get_controller().limit(limits=1, user_api="blas"))
        threads = _blas_limit.threads
        threads.append(thread)
    try:
        yield
    finally:
        with _blas_limit.lock:
            threads.remove(thread)
            if not threads:
                _blas_limit.restore.close()


@cache
def _get_controller() -> Any:
    import numpy  # noqa: F401  The controller finds only libraries that are already loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def count_available_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine's."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def choose_job_count(jobs: int | None) -> int:
    """The number of processes to use. None means all cores, except in another pool's worker."""
    if not _can_start_workers():
        return 1
    if jobs is not None:
        return jobs
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        return 1
    return count_available_cores()


def _can_start_workers() -> bool:
    """A daemonic process may not have children, and a thread's caller is parallel already."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.current_process().daemon:
        return False
    return threading.current_thread() is threading.main_thread()


def iterate_batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def map_in_parallel(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int,
    queued_per_worker: int = QUEUED_PER_WORKER,
) -> Generator[Result, None, None]:
    """`map` over at most `jobs` processes, in order, reading a bounded number of items ahead.

    An exception, or closing the generator, kills the workers without waiting for their items.
    """
    remaining = iter(items)
    if sys.platform == "win32":
        jobs = min(jobs, _MAX_WINDOWS_WORKERS)
    first_items = deque(islice(remaining, choose_job_count(jobs)))
    worker_count = len(first_items)
    remaining = chain((first_items.popleft() for _ in range(worker_count)), remaining)
    pool = _start_pool(worker_count) if worker_count > 1 else None
    if pool:
        yield from _map_in_pool(pool, function, remaining, worker_count * queued_per_worker)
        return
    for item in remaining:
        with limit_blas_threads():
            result = function(item)
        yield result


def _start_pool(worker_count: int) -> "ProcessPoolExecutor | None":
    """None while another thread is analysing: a forked worker would inherit its held locks."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with _blas_limit.lock, limit_blas_threads():
        if set(_blas_limit.threads) != {threading.get_ident()}:
            return None
        pool = ProcessPoolExecutor(worker_count, get_context(_START_METHOD), _initialize_worker)
        pool.submit(int)  # The first submission forks every worker.
        return pool


def _map_in_pool(
    pool: "ProcessPoolExecutor",
    function: Callable[[Item], Result],
    items: Iterator[Item],
    queue_length: int,
) -> Iterator[Result]:
    from concurrent.futures.process import BrokenProcessPool

    pending: deque[Future[Result]] = deque()
    _active_pools.add(pool)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= queue_length:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise SpeakrateError(
            "A worker process died, most likely for lack of memory. Run again with fewer jobs."
        ) from None
    except BaseException:
        _kill_workers(pool)
        raise
    finally:
        _active_pools.discard(pool)
        pool.shutdown()


def kill_all_workers() -> None:
    """Call before exiting: Python waits for the queued items of any unfinished map."""
    for pool in _active_pools:
        _kill_workers(pool)


def _kill_workers(pool: Any) -> None:
    """ProcessPoolExecutor has no public method for this before Python 3.14."""
    for process in list((pool._processes or {}).values()):
        process.kill()
    # The pool's thread would otherwise block on a result that a worker sent only in part.
    with suppress(AttributeError, OSError):
        pool._result_queue._writer.close()


def _initialize_worker() -> None:
    # The parent handles Ctrl-C. SIG_IGN would be inherited by the commands that a worker runs.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if _START_METHOD == "spawn":
        _get_controller().limit(limits=1, user_api="blas")


def _exit_with_parent() -> None:
    """An orphaned worker would wait for items indefinitely, holding its parent's locks."""
    from multiprocessing import parent_process

    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
