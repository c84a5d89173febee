"""Arrays kept on disk under a hash of everything that they were computed from."""

import hashlib
import io
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from wsag_cli.errors import WsagError
from wsag_cli.files import make_folder, write_file
from wsag_cli.progress import log

VERSION = 1  # Part of every key. Raise it when the same settings would give other features.
LIMIT_BYTES = 10_000_000_000

Arrays = dict[str, np.ndarray]


def cache_folder() -> Path:
    return Path(os.environ.get("WSAG_CACHE_DIR") or user_cache_path("wsag")).expanduser()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([VERSION, *parts]).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class Cache:
    enabled: bool = True
    _used_bytes: int | None = None

    @property
    def folder(self) -> Path:
        return cache_folder() / "features"

    def get(self, key: str) -> Arrays | None:
        """The entry, or None if it is absent or damaged."""
        path = self.folder / f"{key}.npz"
        if self.enabled:
            with suppress(OSError, BadZipFile, ValueError, EOFError), path.open("rb") as file:
                arrays = dict(np.lib.npyio.NpzFile(file))
                with suppress(OSError):
                    os.utime(path)
                return arrays
        return None

    def put(self, key: str, arrays: Arrays) -> None:
        if not self.enabled:
            return
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        try:
            make_folder(self.folder)
            write_file(self.folder / f"{key}.npz", buffer.getvalue(), durable=False)
        except WsagError as error:
            log.warning("%s; going on without the cache", error)
            self.enabled = False
            return
        if self._used_bytes is not None:
            self._used_bytes += buffer.tell()
        if self._used_bytes is None or self._used_bytes > LIMIT_BYTES:
            self._used_bytes = self.shrink_to(int(0.9 * LIMIT_BYTES))

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        arrays = self.get(key)
        if arrays is None:
            arrays = compute()
            self.put(key, arrays)
        return arrays

    def entries(self) -> list[tuple[float, int, Path]]:
        """Last use, size in bytes and path of each entry, the latest first."""
        found = []
        for path in self.folder.glob("*.npz"):
            with suppress(FileNotFoundError):  # Another run may have just removed it.
                stat = path.stat()
                found.append((stat.st_mtime, stat.st_size, path))
        return sorted(found, reverse=True)

    def shrink_to(self, limit_bytes: int) -> int:
        """Remove the entries that were used longest ago, and return the bytes that remain."""
        total = kept = 0
        for _, size, path in self.entries():
            total += size
            if total > limit_bytes or limit_bytes == 0:
                path.unlink(missing_ok=True)
            else:
                kept = total
        return kept
