"""One entry of a dataset."""

from dataclasses import dataclass
from pathlib import Path

from wsag_cli.article.article import Article
from wsag_cli.features.recording import Source

Segments = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Pair:
    """A sentence's label is its true segments: empty if it is not shown, None if not known."""

    id: str
    task: str
    article: Article
    labels: tuple[Segments | None, ...]
    source: Source
    article_file: Path | None = None

    @property
    def files(self) -> list[Path]:
        return self.source.files + ([self.article_file] if self.article_file else [])

    @property
    def is_labelled(self) -> bool:
        return any(label is not None for label in self.labels)
