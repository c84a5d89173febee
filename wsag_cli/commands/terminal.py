"""Results go to standard output; progress, warnings and errors to standard error."""

import logging
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import ParamSpec, cast

import typer
from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from wsag_cli.errors import WsagError, describe
from wsag_cli.files import text_encoding
from wsag_cli.progress import SetDone, log, shown_by

Parameters = ParamSpec("Parameters")

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_QUIET_SECONDS = 30  # How often a log file hears that long work is still going.

errors = Console(stderr=True, highlight=False, soft_wrap=True)


def plain(text: str, style: str = "") -> Text:
    """Users' text, which is neither rich's markup nor a terminal's escape codes."""
    return Text(_CONTROL.sub(" ", text), style)


def show(*results: RenderableType) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 140)
    for result in results:
        console.print(result)


def emit(text: str) -> None:
    """A file's content, in UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = [("warning: ", "yellow")] if record.levelno >= logging.WARNING else []
        errors.print(Text.assemble(*label, plain(record.getMessage())))


class _Bars:
    """Bars that show only while there is work, so that they never tangle with results."""

    def __init__(self) -> None:
        self.progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            console=errors,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=sys.stdout.isatty(),
        )

    @contextmanager
    def __call__(self, label: str, total: float | None) -> Iterator[SetDone]:
        if not errors.is_terminal:
            yield _lines(label, total)
            return
        task = self.progress.add_task(label, total=total)
        self.progress.start()

        def set_done(done: float) -> None:
            with suppress(KeyError):  # A download's threads may report after it has ended.
                self.progress.update(task, completed=done)

        try:
            yield set_done
        finally:
            self.progress.remove_task(task)
            if not self.progress.tasks:
                self.progress.stop()


def _lines(label: str, total: float | None) -> SetDone:
    started = last = time.monotonic()

    def set_done(done: float) -> None:
        nonlocal last
        if total and done and time.monotonic() - last > _QUIET_SECONDS:
            last = time.monotonic()
            left = (last - started) * (total - done) / done
            log.info("%s: %.0f%%, about %.0f s left", label, 100 * done / total, left)

    return set_done


def reporting(command: Callable[Parameters, None]) -> Callable[Parameters, None]:
    """Run a command with progress bars, and turn bad input into one line and exit status 2.

    A command's `encoding` option takes effect here.
    """

    @wraps(command)
    def run(*args: Parameters.args, **options: Parameters.kwargs) -> None:
        handler = _Messages()
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        encoding = text_encoding.set(cast(str | None, options.get("encoding")))
        try:
            with shown_by(_Bars()), warnings.catch_warnings(action="ignore"):
                command(*args, **options)
        except BrokenPipeError:
            raise
        except (WsagError, OSError) as error:
            errors.print(Text.assemble(("error: ", "bold red"), plain(describe(error))))
            raise typer.Exit(2) from error
        finally:
            log.removeHandler(handler)
            text_encoding.reset(encoding)

    return run
