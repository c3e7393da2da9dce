"""Running tasks in order: inline, on threads, or on a Dask cluster."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from classify.batch.execution.cluster import TASKS_A_WORKER, Pool, cluster_pool
from classify.errors import whole_number

T = TypeVar("T")
R = TypeVar("R")

# Unless the machine has more cores. Each thread holds games in memory while it waits for one.
_MOST_JOBS = 1024
# After a failure or Ctrl-C, running tasks get this long to end before they are abandoned.
_GRACE_SECONDS = 1.0
# Before Python 3.14, Windows notices Ctrl-C only between two waits, so each wait is short.
_WAIT_SECONDS = 0.1


def job_count(jobs: int | None) -> int:
    """The threads to use: `jobs`, or the cores that this process may run on."""
    cores = os.cpu_count() or 1
    if jobs is not None:
        return whole_number("jobs", jobs, least=1, most=max(_MOST_JOBS, cores))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores


def ordered_map(
    function: Callable[[T], R],
    tasks: Iterable[T],
    jobs: int | None = None,
    scheduler: Any = None,
    while_waiting: Callable[[], None] | None = None,
) -> Generator[R, None, None]:
    """`map(function, tasks)` in parallel, drawing only a few tasks a worker ahead.

    `scheduler` is a Dask address or Client; the function and the tasks must then pickle.
    `while_waiting` is called several times a second while a result is awaited. Close the iterator
    to stop early.
    """
    threads = job_count(jobs)
    if scheduler is None and threads == 1 and while_waiting is None:
        return (function(task) for task in tasks)
    pool = _thread_pool(threads) if scheduler is None else cluster_pool(scheduler)
    return _in_order(function, tasks, pool, while_waiting or (lambda: None))


def _in_order(
    function: Callable[[T], R],
    tasks: Iterable[T],
    unopened: AbstractContextManager[Pool],
    while_waiting: Callable[[], None],
) -> Generator[R, None, None]:
    with unopened as pool:
        futures: deque[Any] = deque()
        for task in tasks:
            futures.append(pool.submit(partial(function, task)))
            while len(futures) >= pool.capacity():
                yield _awaited(futures.popleft(), while_waiting)
        while futures:
            yield _awaited(futures.popleft(), while_waiting)


def _awaited(future: Any, while_waiting: Callable[[], None]) -> Any:
    ended = threading.Event()
    future.add_done_callback(lambda _: ended.set())
    while not (future.done() or ended.wait(_WAIT_SECONDS)):
        while_waiting()
    return future.result()


@contextmanager
def _thread_pool(size: int) -> Iterator[Pool]:
    """Daemon threads: Python would wait for a ThreadPoolExecutor's tasks even after Ctrl-C."""
    calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
    threads: list[threading.Thread] = []
    stopped = threading.Event()

    def work() -> None:
        for call, future in iter(calls.get, None):
            if stopped.is_set():
                return
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

    def submit(call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        calls.put((call, future))
        if len(threads) < size:
            thread = threading.Thread(target=work, name="classify-worker", daemon=True)
            thread.start()
            threads.append(thread)
        return future

    try:
        # A lone thread takes turns with the caller, so that one job uses one core.
        yield Pool(submit, lambda: 1 if size == 1 else TASKS_A_WORKER * size)
    finally:
        stopped.set()
        for _ in range(size):
            calls.put(None)
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
