"""Letting a worker give up once nobody waits for its answer, as after Ctrl-C."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_abandoned: ContextVar[Callable[[], bool]] = ContextVar("is_abandoned", default=lambda: False)


class Abandoned(BaseException):
    """Unwinds a worker's task. Like KeyboardInterrupt, it is no error of the game at hand."""


@contextmanager
def abandoned_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Within the block, `stop_if_abandoned` raises in this thread once `condition()` holds."""
    token = _is_abandoned.set(condition)
    try:
        yield
    finally:
        _is_abandoned.reset(token)


def stop_if_abandoned() -> None:
    """Long loops call this a few times a second, since only the main thread hears Ctrl-C."""
    if _is_abandoned.get()():
        raise Abandoned
