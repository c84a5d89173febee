"""Reading users' text, and writing files whole or not at all."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from wsag_cli.errors import WsagError, naming

MEGABYTE = 1_000_000
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"),
    *(".flv", ".wmv", ".ogv", ".3gp", ".mxf", ".m4a", ".mp3", ".wav", ".flac", ".ogg", ".opus"),
)

_NOT_TEXT = re.compile(r"[\ufeff\0]|\x1b\[[\d;]*m")  # Byte order marks, padding, terminal colours.

# Set by --encoding, for every text file that a command reads.
text_encoding: ContextVar[str | None] = ContextVar("text_encoding", default=None)


def require_file(path: Path) -> None:
    if path.is_dir():
        raise WsagError(f"{path}: is a folder, not a file")
    if not path.exists():
        raise WsagError(f"{path}: no such file")


def read_limited(file: IO[bytes], limit_mb: int) -> bytes:
    return within_limit(file.read(limit_mb * MEGABYTE + 1), limit_mb)


def within_limit(data: bytes, limit_mb: int) -> bytes:
    if len(data) > limit_mb * MEGABYTE:
        raise WsagError(f"larger than the limit of {limit_mb} MB")
    return data


def read_bytes(path: Path, limit_mb: int) -> bytes:
    require_file(path)
    with naming(path):
        try:
            with path.open("rb") as file:
                return read_limited(file, limit_mb)
        except OSError as error:
            raise WsagError(error.strerror) from error


def decode(data: bytes) -> str:
    """Text in whichever encoding it was saved, with plain newlines."""
    import chardet

    # Among all the encodings that there ever were, short Western text is often misread.
    options: dict[str, Any] = {
        "prefer_superset": True,
        "encoding_era": chardet.EncodingEra.MODERN_WEB,
    }
    encoding = (
        text_encoding.get() or chardet.detect(data, max_bytes=len(data) + 1, **options)["encoding"]
    )
    if encoding is None:
        raise WsagError("not a text file")
    try:
        text = _NOT_TEXT.sub("", data.decode(encoding))
    except LookupError as error:
        raise WsagError(f"there is no encoding called {encoding}") from error
    except UnicodeError as error:
        raise WsagError(f"not valid {encoding} text; name its encoding with --encoding") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit_mb: int) -> str:
    with naming(path):
        return decode(read_bytes(path, limit_mb))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise WsagError(f"line {error.lineno} is not valid JSON: {error.msg}") from error


def is_number(value: object) -> bool:
    """Whether a value from JSON is a finite number."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def check_output(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if path.is_dir():
        raise WsagError(f"{path}: is a folder, not a file")
    if path.exists() and any(read and read.exists() and path.samefile(read) for read in inputs):
        raise WsagError(f"{path}: is one of the inputs, and would be overwritten")
    if not path.parent.is_dir():
        raise WsagError(f"{path}: the folder {path.parent} does not exist")
    if path.exists() and not os.access(path, os.W_OK):
        raise WsagError(f"{path}: cannot be written: the file is read-only")
    if not _is_stream(path):
        with _temporary_beside(path) as probe:
            probe.touch()


def safe_name(text: str) -> str:
    """A file name for any text. One that had to change gets a hash, so that it stays distinct."""
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|[. ]$', "_", text)
    name = name.encode(errors="replace")[:120].decode(errors="ignore")
    reserved = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE)
    if name == text and not reserved:
        return name
    return f"{'_' * bool(reserved)}{name}-{hashlib.sha256(ascii(text).encode()).hexdigest()[:8]}"


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WsagError(f"{path}: cannot make this folder: {error.strerror}") from error


def write_file(path: Path, content: str | bytes, durable: bool = True) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if _is_stream(path):
        path.write_bytes(data)
        return
    with replacing(path, durable) as temporary:
        temporary.write_bytes(data)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """A file to write, which then takes the place and the permissions of `path`."""
    with _temporary_beside(path) as temporary:
        yield temporary
        if durable:
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path.resolve())


def _is_stream(path: Path) -> bool:
    """Pipes and devices such as /dev/null are written to, never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    temporary = path.resolve().with_name(f".wsag-{secrets.token_hex(6)}.tmp")
    try:
        yield temporary
    except OSError as error:
        raise WsagError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        if temporary.exists():
            temporary.unlink()
