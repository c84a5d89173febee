"""Turning a model's prediction into a Timeline."""

from collections.abc import Iterator

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.timeline.spans import SHOWN_FROM, Prediction
from wsag_cli.timeline.timeline import GroundedSentence, Segment


def ground_sentences(
    article: Article, prediction: Prediction, duration: float
) -> tuple[GroundedSentence, ...]:
    """Give each shown sentence its best span and its repeats, and keep details in their steps."""
    assert prediction.shown is not None
    ranked = prediction.ranked()
    spans = prediction.spans[ranked]
    repeats = (
        np.zeros(len(spans), bool) if prediction.repeats is None else prediction.repeats[ranked]
    )
    whole_video = (Segment(0, duration, 1),)
    grounded: list[GroundedSentence] = []
    for index, sentence in enumerate(article.sentences):
        confidence, own = float(prediction.shown[index]), spans[:, 0] == index
        bounds: tuple[Segment, ...] = whole_video
        if sentence.parent is not None:
            step = grounded[sentence.parent]
            confidence, bounds = min(confidence, step.confidence), step.segments
        shown = confidence >= SHOWN_FROM
        segments = tuple(_segments(spans[own], repeats[own], bounds)) if shown else ()
        if not segments:
            confidence = min(confidence, SHOWN_FROM - 0.001)
        grounded.append(
            GroundedSentence(
                sentence.text,
                sentence.parent,
                sentence.section,
                bool(segments),
                round(confidence, 3),
                segments,
            )
        )
    return tuple(grounded)


def _segments(
    spans: np.ndarray, repeats: np.ndarray, bounds: tuple[Segment, ...]
) -> Iterator[Segment]:
    """The best of the ranked spans that reaches into `bounds`, then the repeats, cut to fit."""
    found = False
    for (_, start, end, score), repeat in zip(spans.tolist(), repeats, strict=True):
        cuts = [(max(round(start, 2), b.start), min(round(end, 2), b.end)) for b in bounds]
        start, end = max(cuts, key=lambda cut: cut[1] - cut[0])
        if start < end and (repeat or not found):
            found = True
            yield Segment(start, end, round(score, 3))
