"""The baseline that starts each sentence at the most similar thing that is said."""

from dataclasses import dataclass, field

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recipe, Recording
from wsag_cli.models.base import Model
from wsag_cli.models.encoded import encode_sentences
from wsag_cli.timeline.spans import Prediction

_SECONDS = 16


@dataclass
class NearestCue(Model):
    recipe: Recipe = field(default_factory=lambda: Recipe(picture_encoder=None))

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        sentences, cues = (
            np.stack([each.meaning for each in encode_sentences(texts, extractor, False)])
            for texts in (article.texts, [cue.text for cue in recording.cues])
        )
        similarity = sentences @ cues.T
        best = similarity.max(1).clip(0, 1).astype(float)
        starts = np.array([max(recording.cues[index].start, 0) for index in similarity.argmax(1)])
        ends = np.minimum(starts + _SECONDS, recording.duration)
        return Prediction(np.column_stack([range(len(best)), starts, ends, best]), best)
