"""Turning a model's prediction into a Timeline."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wsag_cli.article.article import Article
from wsag_cli.features.recording import Recording
from wsag_cli.timeline.spans import SHOWN_FROM, Prediction
from wsag_cli.timeline.timeline import Evidence, GroundedSentence, Segment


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


def with_evidence(
    sentences: tuple[GroundedSentence, ...], prediction: Prediction, recording: Recording
) -> Iterator[GroundedSentence]:
    """A model that does not say what supports a span is taken to have used all that it read."""
    for index, sentence in enumerate(sentences):
        if not sentence.shown:
            yield sentence
            continue
        start, end = sentence.segments[0].start, sentence.segments[0].end
        words = " ".join(
            cue.text
            for cue in recording.cues
            if min(cue.end, end) - max(cue.start, start)
            >= min(cue.end - cue.start, end - start) / 2
        )
        seen, said = (
            (True, True) if prediction.support is None else prediction.support[index].tolist()
        )
        yield replace(
            sentence,
            evidence=Evidence(seen and recording.picture is not None, said and bool(words), words),
        )


def _segments(
    spans: np.ndarray, repeats: np.ndarray, bounds: tuple[Segment, ...]
) -> Iterator[Segment]:
    """The best of the ranked spans that reaches into `bounds`, then the repeats, cut to fit."""
    found = False
    for (_, start, end, score), repeat in zip(spans.tolist(), repeats, strict=True):
        cuts = [(max(round(start, 1), b.start), min(round(end, 1), b.end)) for b in bounds]
        start, end = max(cuts, key=lambda cut: cut[1] - cut[0])
        if start < end and (repeat or not found):
            found = True
            yield Segment(start, end, round(score, 3))
