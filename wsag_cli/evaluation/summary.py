"""Pooling the videos' measures into a model's scores, in percent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wsag_cli.evaluation.metrics import THRESHOLDS, TOP_K, VideoScore
from wsag_cli.timeline.spans import SHOWN_FROM

Scores = dict[str, Any]

_BY_THRESHOLD = ("R@1", *(f"R@{k}" for k in TOP_K), *(f"RC@{k}" for k in TOP_K), "mAP")
_MEASURES: list[tuple[str, float | None]] = [
    *((name, threshold) for name in _BY_THRESHOLD for threshold in THRESHOLDS),
    ("mIoU", None),
    *((f"details@{k}", None) for k in TOP_K),
]
_RESAMPLES = 1000
_CALIBRATION_BINS = 10


def summarise(videos: Sequence[VideoScore], intervals: bool = False) -> Scores:
    """A measure that no video has is None. `intervals` adds 95% bootstrap intervals."""
    sums = np.array([[video.sums.get(key, (0, 0)) for key in _MEASURES] for video in videos], float)
    verdicts = _Verdicts(videos)
    weights = np.ones((1, len(videos)))
    values = _ratios(weights, sums)[0], verdicts.measures(weights)[0]
    scores = {"videos": len(videos), **_nested(*(list(map(_rounded, each)) for each in values))}
    if intervals:
        draws = np.random.default_rng(0).integers(len(videos), size=(_RESAMPLES, len(videos)))
        weights = np.array([np.bincount(each, minlength=len(videos)) for each in draws], float)
        resampled = _ratios(weights, sums), verdicts.measures(weights)
        scores["intervals"] = _nested(*(list(map(_interval, each.T)) for each in resampled))
    return scores


def _ratios(weights: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Each measure [resamples, measures], with the videos counted `weights` times."""
    scale = np.array([1 if name.startswith("details") else 100 for name, _ in _MEASURES])
    return scale * _divide(weights @ sums[..., 0], weights @ sums[..., 1])


class _Verdicts:
    """The labelled sentences of all videos, in order of confidence."""

    NAMES = ("auc", "kept", "flagged", "ece")

    def __init__(self, videos: Sequence[VideoScore]) -> None:
        rows = sorted((*each, i) for i, video in enumerate(videos) for each in video.verdicts)
        self.confidence, self.truth, video = np.array(rows, float).reshape(-1, 3).T
        self.video = video.astype(int)

    def measures(self, weights: np.ndarray) -> np.ndarray:
        if not len(self.video):
            return np.full((len(weights), len(self.NAMES)), np.nan)
        return np.concatenate([self._measures(part) for part in np.array_split(weights, 20)])

    def _measures(self, video_weights: np.ndarray) -> np.ndarray:
        weights = video_weights[:, self.video]
        values, first = np.unique(self.confidence, return_index=True)
        every = np.add.reduceat(weights, first, axis=1)
        shown = np.add.reduceat(weights * self.truth, first, axis=1)
        absent = every - shown
        wins = (shown * (absent.cumsum(1) - absent / 2)).sum(1)
        reported = values >= SHOWN_FROM
        bins = np.eye(_CALIBRATION_BINS)[
            np.minimum(values * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        ]
        columns = [
            _divide(wins, shown.sum(1) * absent.sum(1)),
            _divide(shown @ reported, shown.sum(1)),
            _divide(absent @ ~reported, absent.sum(1)),
            _divide(np.abs((every * values - shown) @ bins).sum(1), every.sum(1)),
        ]
        return 100 * np.stack(columns, 1)


def _nested(measures: list[Any], verdicts: list[Any]) -> Scores:
    nested: Scores = {}
    for (name, threshold), value in zip(_MEASURES, measures, strict=True):
        if threshold is None:
            nested[name] = value
        else:
            nested.setdefault(name, {})[str(threshold)] = value
    return nested | {"shown": dict(zip(_Verdicts.NAMES, verdicts, strict=True))}


def _divide(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals / np.where(counts > 0, counts, np.nan)


def _rounded(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def _interval(values: np.ndarray) -> list[float] | None:
    values = values[~np.isnan(values)]
    return np.percentile(values, [2.5, 97.5]).round(2).tolist() if len(values) else None
