"""An article as the models see it: a flat list of steps and details."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from wsag_cli.errors import WsagError

MAX_SENTENCES = 2000


@dataclass(frozen=True)
class Sentence:
    """A step, or a detail of the step whose index is `parent`."""

    text: str
    parent: int | None = None
    section: str | None = None


@dataclass(frozen=True)
class Article:
    sentences: tuple[Sentence, ...]
    title: str | None = None

    def __post_init__(self) -> None:
        if not self.sentences:
            raise WsagError("has no steps")
        if len(self.sentences) > MAX_SENTENCES:
            raise WsagError(f"has {len(self.sentences)} sentences; the limit is {MAX_SENTENCES}")
        for index, sentence in enumerate(self.sentences):
            if not isinstance(sentence.text, str) or not sentence.text.strip():
                raise WsagError(f'sentence {index} has no "text"')
            if not isinstance(sentence.section, str | None):
                raise WsagError(f'the "section" of sentence {index} must be text or null')
            parent = sentence.parent
            if parent is not None and not (
                type(parent) is int and 0 <= parent < index and self.is_step(parent)
            ):
                raise WsagError(
                    f'the "parent" of sentence {index} is {parent!r}, not an earlier step\'s index'
                )

    @classmethod
    def from_json(cls, data: Any) -> "Article":
        """Read what `to_json` writes; other keys, such as a timeline's results, are ignored."""
        rows = data.get("sentences") if isinstance(data, dict) else None
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise WsagError('"sentences" must be a list of objects, each with a "text"')
        sentences = (
            Sentence(row.get("text"), _index(row.get("parent")), row.get("section")) for row in rows
        )
        title = data.get("title")
        return cls(tuple(sentences), None if title is None else str(title))

    def to_json(self) -> dict[str, Any]:
        return {"title": self.title, "sentences": [asdict(each) for each in self.sentences]}

    def is_step(self, index: int) -> bool:
        return self.sentences[index].parent is None

    @property
    def texts(self) -> list[str]:
        return [sentence.text for sentence in self.sentences]

    @property
    def steps(self) -> list[int]:
        return [index for index in range(len(self.sentences)) if self.is_step(index)]

    @property
    def step_of(self) -> list[int]:
        """For each sentence, the index of its step: its own, or its parent's."""
        return [i if each.parent is None else each.parent for i, each in enumerate(self.sentences)]

    def numbers(self) -> Iterator[str]:
        """How every output numbers the sentences: 1, 2, 2.1, 2.2, 3."""
        counts: dict[int, list[int]] = {}
        for index, step in enumerate(self.step_of):
            if step == index:
                counts[step] = [len(counts) + 1, 0]
                yield str(counts[step][0])
            else:
                counts[step][1] += 1
                yield "{}.{}".format(*counts[step])


def _index(value: Any) -> Any:
    """pandas writes 2.0 for a 2 in a column that has gaps."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
