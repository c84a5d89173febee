"""How the library reports progress and warnings without printing anything itself."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
SetDone = Callable[[float], None]
Display = Callable[[str, float | None], AbstractContextManager[SetDone]]

log = logging.getLogger("wsag")
_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(label: str, total: float | None = None) -> AbstractContextManager[SetDone]:
    """A piece of work. The context's value takes how much of `total` is done."""
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda done: None)


def track(label: str, items: Sequence[Item]) -> Iterator[Item]:
    with task(label, len(items)) as set_done:
        for done, item in enumerate(items, 1):
            yield item
            set_done(done)
