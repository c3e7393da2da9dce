"""Running tasks in order, on threads or on a Dask cluster, and showing their progress."""

import logging
import os
import pkgutil
import sys
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

from classify import __version__
from classify.errors import ClassifyError, OptionError, whole_number
from classify.stopping import Abandoned, abandoned_when

log = logging.getLogger("classify.cluster")

T = TypeVar("T")
R = TypeVar("R")

# How long a scheduler gets to answer.
CONNECT_SECONDS = 10.0
# Enough to keep every worker busy while the caller handles a result.
_TASKS_A_WORKER = 3
# Unless the machine has more cores. Each thread holds games in memory while it waits for one.
_MOST_JOBS = 1024
# After a failure or Ctrl-C, the caller waits this long for the running tasks to give up.
_GRACE_SECONDS = 1.0
# Before Python 3.14, Windows notices Ctrl-C only between two waits, so each wait is short.
_WAIT_SECONDS = 0.1
_RECOUNT_SECONDS = 5


class _Pool(NamedTuple):
    """`submit` starts a call and gives its future. `capacity` is how many may be under way."""

    submit: Callable[[Callable[[], Any]], Any]
    capacity: Callable[[], int]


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
    to stop early: the tasks under way then end at their next `stop_if_abandoned`.
    """
    threads = job_count(jobs)
    if scheduler is None and threads == 1 and while_waiting is None:
        return (function(task) for task in tasks)
    pool = _thread_pool(threads) if scheduler is None else _cluster_pool(scheduler)
    return _in_order(function, tasks, pool, while_waiting or (lambda: None))


def map_with_bar(
    title: str,
    function: Callable[[T], R],
    tasks: Sequence[T],
    jobs: int | None,
    client: Any,
    show: bool,
) -> Iterator[R]:
    """`ordered_map` under a progress bar."""
    with (
        progress_bar(title, len(tasks), show=show) as advance,
        closing(ordered_map(function, tasks, jobs, client)) as results,
    ):
        for result in results:
            advance(1)
            yield result


def _in_order(
    function: Callable[[T], R],
    tasks: Iterable[T],
    unopened: AbstractContextManager[_Pool],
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
def _thread_pool(size: int) -> Iterator[_Pool]:
    """Daemon threads: after Ctrl-C, a ThreadPoolExecutor would wait for a kernel to compile."""
    calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
    threads: list[threading.Thread] = []
    stopped = threading.Event()

    def work() -> None:
        for call, future in iter(calls.get, None):
            if stopped.is_set():
                return
            try:
                with abandoned_when(stopped.is_set):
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
        yield _Pool(submit, lambda: 1 if size == 1 else _TASKS_A_WORKER * size)
    finally:
        stopped.set()
        for _ in range(size):
            calls.put(None)
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """The client of a scheduler's address, closed afterwards. A Client or None passes through."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise OptionError(
            "a scheduler needs Dask: install this package with its extra [cluster]"
        ) from None
    if isinstance(scheduler, Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise OptionError(f"the scheduler must be an address or a Dask Client; got {scheduler!r}")
    with ExitStack() as stack:
        # Dask logs tracebacks for failures that the errors raised here explain in a line.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        try:
            _knock(scheduler.strip())
            client = Client(scheduler.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise OptionError(
                f"no Dask scheduler answered at {scheduler} within {CONNECT_SECONDS:g} seconds; "
                "its port is usually 8786, and 8787 is its dashboard"
            ) from None
        except (ValueError, TypeError, RuntimeError) as error:
            raise OptionError(
                f"cannot use the scheduler {scheduler!r} (an address looks like "
                f"tcp://host:8786): {error}"
            ) from None
        yield stack.enter_context(client)


def _knock(address: str) -> None:
    """A Client would wait for ever on a port that accepts it but is no scheduler."""
    import asyncio

    from distributed import Security
    from distributed.comm import connect

    async def knock() -> None:
        connection = connect(address, **Security().get_connection_args("client"))
        await (await asyncio.wait_for(connection, CONNECT_SECONDS)).close()

    # A notebook's own thread already runs an event loop.
    with _thread_pool(1) as pool:
        _awaited(pool.submit(lambda: asyncio.run(knock())), lambda: None)


@contextmanager
def _cluster_pool(scheduler: Any) -> Iterator[_Pool]:
    """A pool whose failures, in the whole block, are explained in a line."""
    with connected(scheduler) as client, _explained():
        import dask

        if not client.nthreads():
            log.warning("the cluster has no workers yet; waiting for one")
            _check_versions(client)
            client.wait_for_workers(1)
        workers, counted = client.nthreads(), time.monotonic()
        _check_versions(client)
        under_way = WeakSet[Any]()

        def capacity() -> int:
            nonlocal workers, counted
            if time.monotonic() - counted > _RECOUNT_SECONDS:
                workers, counted = client.nthreads(), time.monotonic()
            return _TASKS_A_WORKER * max(sum(workers.values()), 1)

        def submit(call: Callable[[], Any]) -> Any:
            # As one opaque callable, so that Dask does not search the task for its own objects.
            task = partial(_on_worker, __version__, call)
            # Games travel with their task on purpose, so its size deserves no warning.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                future = client.submit(task, key=f"classify-{uuid.uuid4().hex}")
            under_way.add(future)
            return future

        try:
            yield _Pool(submit, capacity)
        except (ImportError, AttributeError):
            # A worker that joined later may have been unable to unpickle its task.
            _check_versions(client)
            raise
        finally:
            # A notebook keeps the traceback of Ctrl-C, and with it these futures.
            for future in list(under_way):
                future.release()


def _check_versions(client: Any) -> None:
    """Ask by a function of the standard library, which a machine without this package has too."""
    probe = pkgutil.resolve_name, "classify:__version__"
    try:
        found = {"the Dask scheduler": client.run_on_scheduler(*probe)}
    except (ImportError, AttributeError) as error:
        found = {"the Dask scheduler": error}
    for address, answer in client.run(*probe, on_error="return").items():
        found[f"the Dask worker {address}"] = answer
    for machine, version in found.items():
        if isinstance(version, ImportError | AttributeError):
            raise _mismatch(f"{machine} does not have chaos-classify")
        if isinstance(version, str) and version != __version__:
            raise _mismatch(f"{machine} has chaos-classify {version}", __version__)


def _mismatch(finding: str, needed: str = __version__) -> OptionError:
    return OptionError(f"{finding}; install version {needed} for the scheduler and every worker")


def _on_worker(version: str, call: Callable[[], Any]) -> Any:
    from distributed import get_worker

    if version != __version__:
        raise _mismatch(f"a Dask worker has chaos-classify {__version__}", version)
    # Dask cannot interrupt a task. It only marks one that nobody waits for any more.
    task = (worker := get_worker()).state.tasks[worker.get_current_task()]
    with suppress(Abandoned), abandoned_when(lambda: task.state == "cancelled"):
        return call()
    raise CancelledError


@contextmanager
def _explained() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise ClassifyError(
            "one chunk of work killed several Dask workers; they may need more memory"
        ) from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise ClassifyError("the connection to the Dask scheduler was lost") from None


@contextmanager
def progress_bar(
    description: str,
    total: int | Callable[[], int | None] | None = None,
    *,
    done: int = 0,
    show: bool = True,
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar by a count. It shows only on a terminal.

    A `total` that is a function is called only if the bar shows.
    """
    if not (show and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    total = total() if callable(total) else total
    count = "{task.completed:,.0f}" + ("" if total is None else " of {task.total:,.0f}")
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn(count),
        progress.TimeElapsedColumn() if total is None else progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(description, total=total, completed=done)
        yield lambda steps: bar.advance(task, steps)
