"""The result of grounding an article in a video."""

from dataclasses import asdict, dataclass
from typing import Any

from wsag_cli.article.article import Article, Sentence

VERSION = 1
DOUBTFUL_BELOW = 0.3


@dataclass(frozen=True)
class Segment:
    """Seconds as a player shows them. `score`, from 0 to 1, says how sure the placing is."""

    start: float
    end: float
    score: float


@dataclass(frozen=True)
class Video:
    path: str
    duration: float
    url: str | None = None  # For links in the outputs; it is not saved.


@dataclass(frozen=True)
class Evidence:
    """Whether the picture and the speech support the best segment, and what is said in it."""

    seen: bool
    said: bool
    words: str


@dataclass(frozen=True)
class GroundedSentence:
    """`confidence` is the probability that the video shows it. Segments come best first."""

    text: str
    parent: int | None
    section: str | None
    shown: bool
    confidence: float
    segments: tuple[Segment, ...]
    evidence: Evidence | None = None

    @property
    def is_doubtful(self) -> bool:
        """Shown, but worth a look: it may be absent, or somewhere else."""
        return self.shown and self.segments[0].score < DOUBTFUL_BELOW


@dataclass(frozen=True)
class Timeline:
    video: Video
    title: str | None
    sentences: tuple[GroundedSentence, ...]
    model: str | None = None
    used: tuple[str, ...] = ()  # "picture", "speech" or both.
    narration: str | None = None  # Where the speech came from.

    @property
    def article(self) -> Article:
        plain = (Sentence(each.text, each.parent, each.section) for each in self.sentences)
        return Article(tuple(plain), self.title)

    @property
    def steps(self) -> list[GroundedSentence]:
        return [sentence for sentence in self.sentences if sentence.parent is None]

    def numbered(self) -> list[tuple[str, GroundedSentence]]:
        return list(zip(self.article.numbers(), self.sentences, strict=True))

    def to_json(self) -> dict[str, Any]:
        video = {"path": self.video.path, "duration": self.video.duration}
        return {"version": VERSION, **asdict(self), "video": video}
