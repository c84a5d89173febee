"""Opening a dataset in any of its forms."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from wsag_cli.article.reader import READERS, read_article
from wsag_cli.datasets.jsonl import Unread, noting, read_jsonl
from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.youwikihow import is_youwikihow, read_youwikihow
from wsag_cli.errors import WsagError
from wsag_cli.features.recording import Source
from wsag_cli.files import VIDEO_SUFFIXES, require_file
from wsag_cli.timeline.reader import find_video, read_timeline

_TIMELINE_START = re.compile(rb'"version":.*"video":', re.DOTALL)
INDEX = "dataset.jsonl"  # Makes a folder a dataset.


def read_dataset(
    path: Path, split: str, check: Callable[[Pair], None] | None = None, unread: Unread = None
) -> list[Pair]:
    """`split` picks "train" or "test" of YouwikiHow. `check` may refuse a line of a file."""
    if path.suffix.lower() == ".json" and not path.is_dir():
        return [timeline_pair(path)]
    if not path.is_dir():
        return read_jsonl(path, check, unread)
    if is_youwikihow(path):
        return read_youwikihow(path, split)
    if (path / INDEX).exists():
        return read_jsonl(path / INDEX, check, unread)
    if timelines := [each for each in _visible(path) if _is_timeline(each)]:
        return list(map(timeline_pair, timelines))
    folders = [path, *(each for each in _visible(path) if each.is_dir())]
    pairs: list[Pair] = []
    for folder in folders:
        with noting(unread, folder.name):
            pairs += _task_pairs(folder, nested=folder != path)
    if not (pairs or unread):
        raise WsagError(f"{path}: has no folder that holds an article and its videos")
    return pairs


def require_evidence(pair: Pair) -> None:
    """Refuse a pair that a model could not read, before any model loads."""
    source = pair.source
    if not source.files and source.cues is None:
        raise WsagError('needs a "video", "subtitles", "cues" or "features"')
    if source.features and not (source.duration or source.video):
        raise WsagError('needs a "duration" to go with its "features"')
    for file in source.files:
        require_file(file)


def timeline_pair(path: Path) -> Pair:
    """A timeline's verdicts and segments as labels."""
    timeline = read_timeline(path)
    labels = tuple(tuple((s.start, s.end) for s in each.segments) for each in timeline.sentences)
    source = Source(find_video(timeline, path), duration=timeline.video.duration)
    return Pair(path.stem, timeline.title or path.stem, timeline.article, labels, source, path)


def _is_timeline(path: Path) -> bool:
    return (
        path.suffix == ".json"
        and path.is_file()
        and bool(_TIMELINE_START.search(path.read_bytes()[:200]))
    )


def _task_pairs(folder: Path, nested: bool) -> Iterator[Pair]:
    files = [each for each in _visible(folder) if each.is_file() and each.suffix]
    videos = [each for each in files if each.suffix.lower() in VIDEO_SUFFIXES]
    if not videos:
        return
    articles = [each for each in files if each.suffix.lower() in READERS]
    articles = [each for each in articles if each.suffix != ".json"] or articles
    if len(articles) != 1:
        raise WsagError(f"{folder}: must hold one article beside its videos, not {len(articles)}")
    article, stems = read_article(articles[0]), [video.stem for video in videos]
    for video in videos:
        name = video.stem if stems.count(video.stem) == 1 else video.name
        labels = (None,) * len(article.sentences)
        yield Pair(
            f"{folder.name}-{name}" if nested else name,
            folder.name,
            article,
            labels,
            Source(video),
            articles[0],
        )


def _visible(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if not each.name.startswith("."))
