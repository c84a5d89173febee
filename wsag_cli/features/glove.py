"""GloVe's text and zip files."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from wsag_cli.errors import WsagError
from wsag_cli.features.hub import hub_file
from wsag_cli.files import require_file

PREFIX = "glove:"


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s]", text.lower())


def read_glove(name: str, needed: set[str], common: int) -> tuple[list[str], np.ndarray]:
    """The `needed` words and the first `common` ones, since GloVe lists them by frequency.

    `name` is FILE or hf://OWNER/REPOSITORY/FILE. After a zip file, #MEMBER picks one of its files.
    """
    vectors: dict[str, np.ndarray] = {}
    width = 0
    with _open(name) as file:
        for number, line in enumerate(io.TextIOWrapper(file, "utf-8-sig", "replace"), 1):
            word = line.partition(" ")[0]
            if line.isspace() or (number > common and word not in needed):
                continue
            fields = line.rstrip().split(" ")
            width = width or len(fields) - 1
            try:
                vector = np.array(fields[-width:], np.float16)
            except ValueError:
                vector = np.array([np.nan])
            if len(fields) <= max(width, 2) or not np.isfinite(vector).all():
                raise WsagError(f"{name}, line {number}: expected a word and its numbers")
            # The larger vocabularies have a few words with spaces in them.
            vectors.setdefault(" ".join(fields[:-width]), vector)
    if not vectors.keys() & needed:
        raise WsagError(f"{name}: has none of the dataset's words")
    return list(vectors), np.stack(list(vectors.values()))


@contextmanager
def _open(name: str) -> Iterator[IO[bytes]]:
    location, _, member = name.partition(".zip#")
    location += ".zip" * bool(member)
    path = hub_file(location) if location.startswith("hf://") else Path(location).expanduser()
    require_file(path)
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        sizes = {each.filename: each.file_size for each in archive.infolist()}
        if not sizes or (member and member not in sizes):
            raise WsagError(f"{path}: has no {member or 'files'}; it holds {', '.join(sizes)}")
        with archive.open(member or max(sizes, key=sizes.__getitem__)) as file:
            yield file
