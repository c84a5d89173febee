"""The one error that callers need to catch."""

from collections.abc import Iterator
from contextlib import contextmanager


class WsagError(Exception):
    """Bad input or a missing resource. The message is one line that names the file and cause."""


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) if isinstance(error, WsagError) else f"{type(error).__name__}: {error}"


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put the file, line or video that an error is about in front of its message."""
    try:
        yield
    except RecursionError as error:
        raise WsagError(f"{subject}: is nested too deeply") from error
    except WsagError as error:
        if str(error).startswith(f"{subject}: "):
            raise
        raise WsagError(f"{subject}: {error}") from error


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if getattr(settings, name) <= 0:
            raise WsagError(f"the setting {name} must be above 0, not {getattr(settings, name)}")
