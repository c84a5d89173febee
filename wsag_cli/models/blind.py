"""Baselines that never look at the video."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recipe, Recording
from wsag_cli.models.base import Model
from wsag_cli.models.proposals import CLIPS, proposal_bounds, select_proposals
from wsag_cli.timeline.spans import SHOWN_FROM, Prediction

_MARGIN = 0.1  # The share of a video at each end that is left for its intro and outro.


@dataclass
class _Sightless(Model):
    recipe: Recipe = field(default_factory=lambda: Recipe(None, None))


class EvenSpans(_Sightless):
    """The steps share the video evenly, in order; a detail gets its step's span."""

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        count = len(article.sentences)
        rank = np.searchsorted(article.steps, article.step_of)[:, None] + np.array([0, 1])
        spans = _position(rank, len(article.steps)) * recording.duration
        return Prediction(
            np.column_stack([range(count), spans, np.ones(count)]), _undecided(article)
        )


@dataclass
class EvenClips(_Sightless):
    """Each sentence ranks 16 clips by how near they are to its place in the article."""

    levels_known: bool = True  # If so, details get no guesses: they have no true segments.

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        ranked = np.array(article.steps if self.levels_known else range(len(article.sentences)))
        rank, clip = np.divmod(np.arange(len(ranked) * CLIPS), CLIPS)
        score = 1 - np.abs((clip + 0.5) / CLIPS - _position(rank + 0.5, len(ranked)))
        spans = (clip[:, None] + np.array([0, 1])) * recording.duration / CLIPS
        return Prediction(np.column_stack([ranked[rank], spans, score]), _undecided(article))


class RandomGuess(_Sightless):
    """Random scores for the papers' proposals, the same on every run."""

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        random = np.random.default_rng(
            zlib.crc32(repr((article.texts, recording.duration)).encode())
        )
        scores = random.random((len(article.sentences), len(proposal_bounds(CLIPS))))
        return Prediction(select_proposals(scores, CLIPS, recording.duration), _undecided(article))


def _position(rank: np.ndarray, count: int) -> np.ndarray:
    return _MARGIN + (1 - 2 * _MARGIN) * rank / count


def _undecided(article: Article) -> np.ndarray:
    return np.full(len(article.sentences), SHOWN_FROM)
