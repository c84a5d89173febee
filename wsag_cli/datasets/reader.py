"""Opening a dataset in any of its forms."""

from collections.abc import Callable, Iterator
from pathlib import Path

from wsag_cli.article.reader import READERS, read_article
from wsag_cli.datasets.jsonl import read_jsonl
from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.youwikihow import is_youwikihow, read_youwikihow
from wsag_cli.errors import WsagError
from wsag_cli.features.recording import Source
from wsag_cli.files import VIDEO_SUFFIXES, require_file

INDEX = "dataset.jsonl"  # Makes a folder a dataset.


def read_dataset(path: Path, split: str, check: Callable[[Pair], None] | None = None) -> list[Pair]:
    """`split` picks "train" or "test" of YouwikiHow. `check` may refuse a line of a file."""
    if not path.is_dir():
        return read_jsonl(path, check)
    if is_youwikihow(path):
        return read_youwikihow(path, split)
    if (path / INDEX).exists():
        return read_jsonl(path / INDEX, check)
    folders = [path, *(each for each in _visible(path) if each.is_dir())]
    pairs = [pair for folder in folders for pair in _task_pairs(folder, nested=folder != path)]
    if not pairs:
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
            f"{folder.name}-{name}" if nested else name, folder.name, article, labels, Source(video)
        )


def _visible(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if not each.name.startswith("."))
