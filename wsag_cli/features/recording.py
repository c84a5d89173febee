"""Where a video's evidence comes from, how it is encoded, and what comes out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.article.simplify import simplified
from wsag_cli.media.cues import Cue

Use = Literal["both", "picture", "speech"]

PICTURE_ENCODER = "google/siglip2-base-patch16-224"
TEXT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SPEECH_MODEL = "openai/whisper-base"
UNNAMED = "unnamed"  # The encoder of ready features that do not say what made them.


@dataclass(frozen=True)
class Recipe:
    """The features that a model reads. None means that it does not read that kind."""

    picture_encoder: str | None = PICTURE_ENCODER
    speech_model: str | None = SPEECH_MODEL
    text_encoder: str = TEXT_ENCODER
    simplify: bool = False

    def anchored(self) -> "Recipe":
        """With the folders that it names made absolute, since it will be used from elsewhere."""
        picture = self.picture_encoder and anchored(self.picture_encoder)
        speech = self.speech_model and anchored(self.speech_model)
        return Recipe(picture, speech, anchored(self.text_encoder), self.simplify)

    def as_read(self, article: Article) -> Article:
        return simplified(article) if self.simplify else article

    @property
    def reads(self) -> tuple[str, ...]:
        return ("picture",) * bool(self.picture_encoder) + ("speech",) * bool(self.speech_model)


@dataclass(frozen=True)
class Source:
    """A video, or what was taken from it earlier. `encoder` names what made `features`."""

    video: Path | None = None
    subtitles: Path | None = None
    cues: tuple[Cue, ...] | None = None
    features: Path | None = None
    encoder: str = UNNAMED
    duration: float | None = None

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.video, self.subtitles, self.features) if file]


@dataclass(frozen=True)
class Recording:
    """What was seen and heard. The rows of `picture` are evenly spaced over the duration."""

    duration: float
    picture: np.ndarray | None = None
    cues: tuple[Cue, ...] = ()
    narration: str | None = None  # Where the cues came from, in words for the user.

    @property
    def used(self) -> tuple[str, ...]:
        return ("picture",) * (self.picture is not None) + ("speech",) * bool(self.cues)


def anchored(name: str) -> str:
    if name.startswith("s3d:"):
        return f"s3d:{Path(name.removeprefix('s3d:')).absolute()}"
    return str(Path(name).absolute()) if Path(name, "config.json").exists() else name
