"""The measures of one video. docs/evaluation.md defines them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from wsag_cli.datasets.pair import Pair
from wsag_cli.timeline.spans import Prediction, iou

THRESHOLDS = (0.1, 0.3, 0.5, 0.7)
TOP_K = (50, 100)

Sums = dict[tuple[str, float | None], tuple[float, float]]


@dataclass
class VideoScore:
    """`sums` maps a measure to a total and a count, so that videos can be pooled in any mix."""

    task: str
    sums: Sums
    verdicts: list[tuple[float, bool]] = field(default_factory=list)  # Confidence, and the truth.


def score_video(pair: Pair, prediction: Prediction, best: Prediction | None = None) -> VideoScore:
    """With `best`, R@1 and mIoU are those of that prediction."""
    score = VideoScore(pair.task, _best_span_sums(pair, best or prediction))
    if prediction.shown is not None:
        judged = zip(prediction.shown.tolist(), pair.labels, strict=True)
        score.verdicts = [(shown, bool(label)) for shown, label in judged if label is not None]
    truth = np.array([(i, *each) for i, label in enumerate(pair.labels) for each in label or ()])
    if not len(truth):
        return score
    spans = prediction.spans[prediction.ranked()]
    sentence, owner = spans[:, 0].astype(int), truth[:, 0].astype(int)
    step_of = np.array(pair.article.step_of)
    overlap = iou(spans[:, 1:3], truth[:, 1:])
    own_overlap = overlap * (sentence[:, None] == owner)

    is_step, true_step = step_of[sentence] == sentence, step_of[owner] == owner
    if not true_step.any():
        return score
    hits, true_count = _claims(own_overlap[:, true_step]), true_step.sum()
    measures = {f"R@{k}": hits[:, :k].sum(1) for k in TOP_K} | {
        "mAP": _summed_precision(hits[:, is_step])
    }
    for name, totals in measures.items():
        shares = zip(THRESHOLDS, (totals / true_count).tolist(), strict=True)
        score.sums |= {(name, threshold): (share, 1) for threshold, share in shares}

    if (np.bincount(step_of, minlength=len(step_of))[owner] > 1).any():
        inside = (spans[:, 1:2] >= truth[:, 1]) & (spans[:, 2:3] <= truth[:, 2])
        fit = (np.maximum(overlap, inside) * (step_of[sentence, None] == owner)).max(1)
        for k in TOP_K:
            details = fit[:k][~is_step[:k]]
            score.sums[f"details@{k}", None] = (len(details), 1)
            for threshold in THRESHOLDS:
                share = np.count_nonzero(details >= threshold) / len(details) if len(details) else 1
                score.sums[f"RC@{k}", threshold] = (share, 1)
    return score


def _best_span_sums(pair: Pair, prediction: Prediction) -> Sums:
    """R@1 and mIoU: how well each shown sentence's best span fits one of its true segments."""
    rows = prediction.best_rows()
    best = dict(zip(rows, prediction.spans[list(rows.values()), 1:3].tolist(), strict=True))
    fits = [
        max(_iou(best[sentence], segment) for segment in label) if sentence in best else 0
        for sentence, label in enumerate(pair.labels)
        if label
    ]
    recalls: Sums = {("R@1", t): (sum(fit >= t for fit in fits), len(fits)) for t in THRESHOLDS}
    return recalls | {("mIoU", None): (sum(fits), len(fits))}


def _iou(first: Sequence[float], second: Sequence[float]) -> float:
    """For single spans, where arrays would cost more than they save."""
    shared = max(0, min(first[1], second[1]) - max(first[0], second[0]))
    return shared / max(first[1] - first[0] + second[1] - second[0] - shared, 1e-9)


def _claims(overlap: np.ndarray) -> np.ndarray:
    """At each threshold, which ranked predictions claim a true segment that is still free."""
    rows, segments = np.nonzero(overlap >= THRESHOLDS[0])
    options = sorted(
        zip(rows.tolist(), (-overlap[rows, segments]).tolist(), segments.tolist(), strict=True)
    )
    hits = np.zeros((len(THRESHOLDS), len(overlap)), bool)
    for hit, threshold in zip(hits, THRESHOLDS, strict=True):
        claimed: dict[int, int] = {}
        last_row = -1
        for row, negated, segment in options:
            if -negated >= threshold and row != last_row and segment not in claimed:
                claimed[segment] = last_row = row
        hit[list(claimed.values())] = True
    return hits


def _summed_precision(hits: np.ndarray) -> np.ndarray:
    """For each threshold's row, the interpolated precision at each hit, added up."""
    precision = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
    return (np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1] * hits).sum(1)


def order_agreement(pair: Pair) -> tuple[int, int]:
    """Of the pairs of true segments of different steps: how many follow the article, and all."""
    starts = [(step, start) for step in pair.article.steps for start, _ in pair.labels[step] or ()]
    agree = [a[1] <= b[1] for a, b in combinations(starts, 2) if a[0] != b[0]]
    return sum(agree), len(agree)
