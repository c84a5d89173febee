"""Scored spans, and the choice among those that overlap."""

from dataclasses import dataclass

import numpy as np

SHOWN_FROM = 0.5  # A sentence is reported as shown from this confidence up.
SPANS_PER_SENTENCE = 20
NMS_IOU = 0.5


@dataclass(frozen=True)
class Prediction:
    """What a model says about one video: `eval` scores it, and `ground` prints it."""

    spans: np.ndarray  # Rows of [sentence, start, end, score], in any order.
    shown: np.ndarray | None = None  # The probability that each sentence is shown.
    repeats: np.ndarray | None = None  # Which rows are further showings of their sentence.
    support: np.ndarray | None = None  # [sentences, 2]: is the best span seen, and is it said?

    def ranked(self) -> np.ndarray:
        """Row numbers from the highest score down; ties keep their order."""
        return np.argsort(-self.spans[:, 3], kind="stable")

    def best_rows(self) -> dict[int, int]:
        ranked = self.ranked()
        sentences, first = np.unique(self.spans[ranked, 0].astype(int), return_index=True)
        return dict(zip(sentences.tolist(), ranked[first].tolist(), strict=True))


def merge_predictions(parts: list[tuple[list[int], Prediction]], count: int) -> Prediction:
    """Join predictions for excerpts of an article. A shared sentence takes its surest one."""
    shown, support, source = np.full(count, -1.0), np.ones((count, 2), bool), np.zeros(count, int)
    for number, (sentences, part) in enumerate(parts):
        assert part.shown is not None
        surer = part.shown > shown[sentences]
        taken = np.array(sentences)[surer]
        shown[taken], source[taken] = part.shown[surer], number
        if part.support is not None:
            support[taken] = part.support[surer]
    spans, repeats = [], []
    for number, (sentences, part) in enumerate(parts):
        original = np.array(sentences)[part.spans[:, 0].astype(int)]
        own = source[original] == number
        spans.append(np.column_stack([original, part.spans[:, 1:]])[own])
        repeats.append(np.zeros(own.sum(), bool) if part.repeats is None else part.repeats[own])
    return Prediction(np.concatenate(spans), shown, np.concatenate(repeats), support)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union [n, m] of spans [n, 2] and [m, 2]."""
    starts, ends = first[:, :1], first[:, 1:]
    shared = (np.minimum(ends, second[:, 1]) - np.maximum(starts, second[:, 0])).clip(min=0)
    union = (ends - starts) + (second[:, 1] - second[:, 0]) - shared
    return shared / union.clip(min=1e-9)


def suppress(spans: np.ndarray, scores: np.ndarray, max_iou: float = NMS_IOU) -> list[int]:
    """Non-maximum suppression: the best spans, of which no two overlap by more than `max_iou`."""
    remaining = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(remaining) and len(kept) < SPANS_PER_SENTENCE:
        best, remaining = remaining[0], remaining[1:]
        kept.append(int(best))
        remaining = remaining[iou(spans[best, None], spans[remaining])[0] <= max_iou]
    return kept
