"""The measures of one video. docs/evaluation.md defines them."""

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


def score_video(pair: Pair, prediction: Prediction) -> VideoScore:
    score = VideoScore(pair.task, best_span_sums(pair, prediction))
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
    for threshold in THRESHOLDS:
        hits = _claims(own_overlap[:, true_step], threshold)
        score.sums["mAP", threshold] = (_average_precision(hits[is_step], true_step.sum()), 1)
        for k in TOP_K:
            score.sums[f"R@{k}", threshold] = (hits[:k].sum() / true_step.sum(), 1)

    if np.isin(step_of[step_of != np.arange(len(step_of))], owner).any():
        inside = (spans[:, 1:2] >= truth[:, 1]) & (spans[:, 2:3] <= truth[:, 2])
        fit = (np.maximum(overlap, inside) * (step_of[sentence, None] == owner)).max(1)
        for k in TOP_K:
            details = fit[:k][~is_step[:k]]
            score.sums[f"details@{k}", None] = (len(details), 1)
            for threshold in THRESHOLDS:
                share = (details >= threshold).mean() if len(details) else 1
                score.sums[f"RC@{k}", threshold] = (share, 1)
    return score


def best_span_sums(pair: Pair, prediction: Prediction) -> Sums:
    """R@1 and mIoU: how well each shown sentence's best span fits one of its true segments."""
    rows = prediction.best_rows()
    fits = [
        iou(prediction.spans[rows[sentence], None, 1:3], np.array(label)).max()
        if sentence in rows
        else 0
        for sentence, label in enumerate(pair.labels)
        if label
    ]
    recalls: Sums = {("R@1", t): (sum(fit >= t for fit in fits), len(fits)) for t in THRESHOLDS}
    return recalls | {("mIoU", None): (sum(fits), len(fits))}


def _claims(overlap: np.ndarray, threshold: float) -> np.ndarray:
    """Which of the ranked predictions claim a true segment that is still free."""
    hits = np.zeros(len(overlap), bool)
    free = np.ones(overlap.shape[1])
    for row in np.flatnonzero(overlap.max(1) >= threshold).tolist():
        available = overlap[row] * free
        best = available.argmax()
        if available[best] >= threshold:
            hits[row], free[best] = True, 0
    return hits


def _average_precision(hits: np.ndarray, true_count: int) -> float:
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    interpolated = np.maximum.accumulate(precision[::-1])[::-1]
    return float(interpolated[hits].sum() / true_count)


def order_agreement(pair: Pair) -> tuple[int, int]:
    """Of the pairs of true segments of different steps: how many follow the article, and all."""
    starts = [(step, start) for step in pair.article.steps for start, _ in pair.labels[step] or ()]
    agree = [a[1] <= b[1] for a, b in combinations(starts, 2) if a[0] != b[0]]
    return sum(agree), len(agree)
