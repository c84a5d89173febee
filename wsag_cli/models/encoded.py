"""An article and a recording as vectors: what models read, and what training rearranges."""

from dataclasses import dataclass, fields, replace

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.media.cues import Cue

# Subtitles often stay up until the next line starts, long after their last word.
_SLOWEST_SECONDS_PER_CHARACTER = 0.15
_MAX_CUE_CHARACTERS = 300  # Well within what the text encoder reads at once.
_PICTURE_SCALE = 100  # CLIP and SigLIP both multiply their cosines by about this.

Piece = tuple[float, float, float]  # A stretch of the video: its start, its end, and a time scale.


@dataclass(frozen=True)
class Words:
    """One sentence: its tokens, and its vector in the picture's space."""

    vectors: np.ndarray  # [tokens, width]
    ids: np.ndarray
    query: np.ndarray | None = None
    alike: tuple["Words", ...] = ()  # Other wordings, which only training uses.

    @property
    def meaning(self) -> np.ndarray:
        return unit(self.vectors.astype(np.float32).mean(0))


@dataclass(frozen=True)
class Speech:
    """The narration's tokens, each with its time and the number of its cue."""

    vectors: np.ndarray  # [tokens, width]
    ids: np.ndarray
    times: np.ndarray
    cues: np.ndarray

    def take(self, tokens: np.ndarray) -> "Speech":
        return Speech(*(getattr(self, column.name)[tokens] for column in fields(self)))


@dataclass(frozen=True)
class Encoded:
    duration: float
    sentences: list[Words]
    step_of: list[int]
    speech: Speech | None
    picture: np.ndarray | None  # [rows, width], evenly spaced; times a query, it is a logit.


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)


def encode(article: Article, recording: Recording, extractor: Extractor) -> Encoded:
    with_queries = recording.picture is not None and extractor.picture_is_joint
    sentences = encode_sentences(article.texts, extractor, with_queries)
    speech = encode_speech(recording.cues, extractor)
    return Encoded(recording.duration, sentences, article.step_of, speech, recording.picture)


def encode_sentences(texts: list[str], extractor: Extractor, with_queries: bool) -> list[Words]:
    queries = [None] * len(texts)
    if with_queries:  # First, so that the two encoders need not be in memory together.
        queries = list(extractor.picture_queries(texts).astype(np.float32) * _PICTURE_SCALE)
    tokens = extractor.tokens([plain_text(text) for text in texts])
    cuts = np.searchsorted(tokens["text"], range(1, len(texts)))
    return list(
        map(Words, np.split(tokens["vectors"], cuts), np.split(tokens["ids"], cuts), queries)
    )


def encode_speech(cues: tuple[Cue, ...], extractor: Extractor) -> Speech | None:
    pieces = [piece for cue in cues for piece in _pieces(cue)]
    if not pieces:
        return None
    tokens = extractor.tokens([plain_text(piece.text) for piece in pieces])
    starts, ends = np.array([piece[:2] for piece in pieces]).T
    cue = tokens["text"]
    times = starts[cue] + tokens["place"] * (ends - starts)[cue]
    return Speech(tokens["vectors"], tokens["ids"], times, cue)


def plain_text(text: str) -> str:
    """Transcripts come with and without capitals and full stops, and must match either way."""
    return text.lower().strip().rstrip(".。") or text


def _pieces(cue: Cue) -> list[Cue]:
    """A cue in parts that the encoder can read whole, over the time it takes to say them."""
    # Counting bytes gives a Chinese character the time of about three letters.
    size = len(cue.text.encode())
    seconds = min(cue.end - cue.start, 1 + size * _SLOWEST_SECONDS_PER_CHARACTER)
    count = size // _MAX_CUE_CHARACTERS + 1
    joint = " " if cue.text.count(" ") >= count else ""
    words = cue.text.split(joint) if joint else list(cue.text)
    cuts = np.linspace(0, len(words), count + 1).round().astype(int)
    times = cue.start + seconds * cuts / len(words)
    parts = (
        Cue(times[i], times[i + 1], joint.join(words[cuts[i] : cuts[i + 1]])) for i in range(count)
    )
    return [part for part in parts if part.text.strip()]


def lay_out(pieces: list[Piece]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The pieces' starts, ends and scales, and their bounds when laid one after another."""
    starts, ends, scales = np.array([each for each in pieces if each[1] > each[0]]).T
    return starts, ends, scales, np.append(0, ((ends - starts) * scales).cumsum())


def splice(old: Encoded, pieces: list[Piece]) -> Encoded:
    """The video made of these pieces."""
    starts, ends, scales, bounds = lay_out(pieces)
    duration = float(bounds[-1])
    speech, picture = old.speech, old.picture
    if speech is not None:
        piece, token = np.nonzero(
            (speech.times >= starts[:, None]) & (speech.times < ends[:, None])
        )
        kept = speech.take(token)
        times = bounds[piece] + (kept.times - starts[piece]) * scales[piece]
        speech = Speech(kept.vectors, kept.ids, times, kept.cues) if len(token) else None
    if picture is not None:
        rate = len(picture) / old.duration
        count = max(1, round(duration * rate))
        times = (np.arange(count) + 0.5) * duration / count
        piece = np.searchsorted(bounds, times, side="right") - 1
        origins = starts[piece] + (times - bounds[piece]) / scales[piece]
        picture = picture[(origins * rate).astype(int).clip(max=len(picture) - 1)]
    return replace(old, duration=duration, speech=speech, picture=picture)
