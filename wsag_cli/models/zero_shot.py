"""The papers' zero-shot baseline: pooled clips against sentences, in a pretrained space."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.models.base import Model
from wsag_cli.models.encoded import unit
from wsag_cli.models.proposals import (
    CLIPS,
    clip_features,
    joint_vectors,
    proposal_bounds,
    select_proposals,
)
from wsag_cli.timeline.spans import Prediction

Pooling = Literal["max", "mean"]


@dataclass
class ZeroShot(Model):
    pooling: Pooling = "mean"

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        spaces = joint_vectors(article.texts, clip_features(recording, extractor, CLIPS), extractor)
        scores = (1 + pooled_cosines(spaces, self.pooling)) / 2
        return Prediction(select_proposals(scores, CLIPS, recording.duration), scores.max(1))


def pooled_cosines(spaces: list[tuple[np.ndarray, np.ndarray]], pooling: Pooling) -> np.ndarray:
    """Cosines [sentences, proposals], averaged over the kinds of evidence."""
    cosines = []
    for sentences, clips in spaces:
        pool = np.max if pooling == "max" else np.mean
        proposals = [pool(clips[start:end], axis=0) for start, end in proposal_bounds(len(clips))]
        cosines.append(sentences @ unit(np.stack(proposals)).T)
    return np.mean(cosines, axis=0, dtype=float)


def groundable(spaces: list[tuple[np.ndarray, np.ndarray]], threshold: float) -> np.ndarray:
    """The two-stage method's first stage: the sentences that match a clip, or else the best."""
    best = np.mean([(sentences @ clips.T).max(1) for sentences, clips in spaces], axis=0)
    return np.flatnonzero(best >= min(threshold, best.max()))
