"""Datasets as JSON Lines: a video a line."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from wsag_cli.article.article import Article
from wsag_cli.article.reader import read_article
from wsag_cli.datasets.pair import Pair, Segments
from wsag_cli.errors import WsagError, naming
from wsag_cli.features.recording import UNNAMED, Source
from wsag_cli.files import is_number, read_text
from wsag_cli.media.cues import Cue

VERSION = 1
LIMIT_MB = 2000

Row = TypeVar("Row")
Unread = dict[str, str] | None  # If given, it collects bad entries and why, and the rest are read.


def read_rows(
    path: Path, parse: Callable[[str, dict[str, Any]], Row], unread: Unread = None
) -> dict[str, Row]:
    """Parse each line of a file by its id. An error names the line."""
    rows: dict[str, Row] = {}
    for number, line in enumerate(read_text(path, LIMIT_MB).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        with naming(place):
            row = _row(line)
            name = str(row["id"])
            if name in rows or name in (unread or ()):
                raise WsagError(f"the id {name!r} is used twice")
        with noting(unread, name), naming(place):
            rows[name] = parse(name, row)
    if not (rows or unread):
        raise WsagError(f"{path}: is empty")
    return rows


@contextmanager
def noting(unread: Unread, name: str) -> Iterator[None]:
    try:
        yield
    except WsagError as error:
        if unread is None:
            raise
        unread[name] = str(error)


def _row(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except json.JSONDecodeError as error:
        raise WsagError(f"not valid JSON: {error.msg}") from error
    if not isinstance(row, dict) or type(row.get("id")) not in (str, int) or row["id"] == "":
        raise WsagError('expected an object with an "id"')
    if row.get("version", VERSION) != VERSION:
        raise WsagError(f"has format version {row['version']}; upgrade wsag to read it")
    return row


def read_jsonl(path: Path, check: Callable[[Pair], None] | None, unread: Unread) -> list[Pair]:
    article_at = cache(read_article)

    def parse(name: str, row: dict[str, Any]) -> Pair:
        source, file = _source(row, path.parent), _path(row, "article", path.parent)
        if row.get("sentences") is not None:
            article = Article.from_json(row)
            labels = tuple(_segments(each.get("segments"), source) for each in row["sentences"])
        elif file:
            article = article_at(file)
            labels = (None,) * len(article.sentences)
        else:
            raise WsagError('needs an "article" or "sentences"')
        # Without a task, videos of one article are still not each other's negatives.
        task = row.get("task", row.get("article"))
        pair = Pair(name, name if task is None else str(task), article, labels, source, file)
        if check:
            check(pair)
        return pair

    return list(read_rows(path, parse, unread).values())


def to_row(pair: Pair) -> dict[str, Any]:
    """The line for a pair, without its source."""
    row = {"version": VERSION, "id": pair.id, "task": pair.task, **pair.article.to_json()}
    for sentence, label in zip(row["sentences"], pair.labels, strict=True):
        if label is not None:
            sentence["segments"] = label
    return row


def _source(row: dict[str, Any], folder: Path) -> Source:
    duration = row.get("duration")
    if duration is not None and not (is_number(duration) and duration > 0):
        raise WsagError(f'"duration" is {duration!r}, not a positive number of seconds')
    video, subtitles, features = (
        _path(row, key, folder) for key in ("video", "subtitles", "features")
    )
    cues = None if row.get("cues") is None else _cues(row["cues"])
    return Source(video, subtitles, cues, features, str(row.get("encoder") or UNNAMED), duration)


def _path(row: dict[str, Any], key: str, folder: Path) -> Path | None:
    if row.get(key) is None:
        return None
    if not isinstance(row[key], str) or "\0" in row[key]:
        raise WsagError(f'"{key}" is {row[key]!r}, not a path')
    return folder / row[key]


def _cues(rows: Any) -> tuple[Cue, ...]:
    for cue in rows if isinstance(rows, list) else [rows]:
        match cue:
            case [start, end, str()] if is_number(start) and is_number(end) and start <= end:
                continue
        raise WsagError(f'"cues" must be [[start, end, text], ...], but has {cue!r:.60}')
    return tuple(sorted((Cue(*cue) for cue in rows if cue[2].strip()), key=lambda cue: cue.start))


def _segments(rows: Any, source: Source) -> Segments | None:
    if rows is None:
        return None
    for segment in rows if isinstance(rows, list) else [rows]:
        match segment:
            case [start, end] if is_number(start) and is_number(end) and 0 <= start < end:
                if source.duration and start >= source.duration:
                    raise WsagError(f"the segment {segment} starts after the video's end")
            case _:
                raise WsagError(
                    f'"segments" must be [[start, end], ...] with 0 ≤ start < end, not {rows!r:.60}'
                )
    return tuple((start, end) for start, end in rows)
