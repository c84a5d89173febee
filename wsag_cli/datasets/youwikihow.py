"""The YouwikiHow dataset, in the layout of its authors' release."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsag_cli.article.article import Article, Sentence
from wsag_cli.datasets.pair import Pair, Segments
from wsag_cli.errors import WsagError
from wsag_cli.features.recording import Source

ENCODER = "mil-nce-s3d"
SPLITS = {
    "train": ("annotations/wikihow_data.pkl", "features/train_s3d_features_from_ht100m"),
    "test": ("annotations/crosstask_test.pkl", "features/test_s3d_features_fr16_sz256_nf16"),
}
_LEFT_OUT = {"105222", "44789", "87706"}  # Test tasks that the papers drop for their length.
_PLAIN_TYPES = {
    ("collections", "defaultdict"): defaultdict,
    ("builtins", "list"): list,
    ("builtins", "int"): int,
}


class _PlainUnpickler(pickle.Unpickler):
    """A pickle can run any code. The annotations need only containers."""

    def find_class(self, module: str, name: str) -> type:
        if (module, name) not in _PLAIN_TYPES:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not allowed")
        return _PLAIN_TYPES[module, name]


def is_youwikihow(folder: Path) -> bool:
    return any((folder / annotations).exists() for annotations, _ in SPLITS.values())


def read_youwikihow(folder: Path, split: str) -> list[Pair]:
    annotations, features = (folder / each for each in SPLITS[split])
    files = {file.name.rsplit(".", 2)[0]: file for file in sorted(features.glob("*.npy"))}
    try:
        with annotations.open("rb") as file:
            tasks = _PlainUnpickler(file).load()
        return [
            pair
            for task, entry in tasks.items()
            if split == "train" or str(task) not in _LEFT_OUT
            for pair in _pairs(entry, files, features)
        ]
    except (
        OSError,
        EOFError,
        pickle.PickleError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
    ) as error:
        raise WsagError(f"{annotations}: not YouwikiHow annotations: {error}") from error


def _pairs(entry: dict[str, Any], files: dict[str, Path], features: Path) -> Iterator[Pair]:
    article = _article(entry)
    timed = entry.get("crosstask_annotations")
    for video in dict.fromkeys(entry["task_video"]):
        labels: tuple[Segments | None, ...] = (None,) * len(article.sentences)
        if timed is not None:
            labels = _labels(article, timed.get(video, []), entry["step2headline"])
        file = files.get(video) or features / f"{video}.mp4.npy"
        source = Source(
            features=file, encoder=ENCODER, duration=float(entry["video_duration"][video])
        )
        yield Pair(video, entry["task_full_name"], article, labels, source)


def _article(entry: dict[str, Any]) -> Article:
    text, sentences = entry["task_text"], list[Sentence]()
    for index, headline in enumerate(text["simplified_headline_list"]):
        step, details = len(sentences), text["head2sent"].get(index, -1)
        sentences.append(Sentence(headline.strip() or "…"))
        for detail in [] if details == -1 else details:
            sentences.append(Sentence(text["simplified_article_list"][detail].strip() or "…", step))
    return Article(tuple(sentences), entry["task_full_name"])


def _labels(
    article: Article, annotations: list[dict[str, str]], headlines: list[str]
) -> tuple[Segments | None, ...]:
    """Only the steps that were linked to one of CrossTask's are labelled."""
    steps = article.steps
    linked = [[] if each == "_" else [steps[int(i)] for i in each.split("/")] for each in headlines]
    found: dict[int, Segments] = {step: () for group in linked for step in group}
    for each in annotations:
        for step in linked[int(each["step_id"]) - 1]:
            found[step] += ((float(each["step_s"]), float(each["step_e"])),)
    return tuple(found.get(index) for index in range(len(article.sentences)))
