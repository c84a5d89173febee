"""Spans as a start and one of a few dozen lengths, which keeps their number linear in time."""

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.timeline.spans import SHOWN_FROM, Prediction, iou, suppress

_LENGTHS = sorted({round(1.11**power) for power in range(68)})  # 1, 2, 3 … 1,088 bins.
_SAMPLES = 384
_REPEAT_FROM = 0.6
_BORDER_SHARE = 0.4


class _Ranked(NamedTuple):
    """One sentence's spans in bins, the best first."""

    spans: np.ndarray
    scores: np.ndarray
    repeats: np.ndarray

    @property
    def reported(self) -> np.ndarray:
        return np.concatenate([self.spans[:1], self.spans[self.repeats]])


@cache
def span_lengths(bins: int) -> tuple[int, ...]:
    return tuple(length for length in _LENGTHS if length <= bins)


def at_ends(values: Tensor, bins: int) -> Tensor:
    """Values at the boundaries [..., bins + 1], read at each span's end: [..., lengths, bins]."""
    lengths = span_lengths(bins)
    padded = functional.pad(values, (0, lengths[-1]))
    index = torch.tensor(lengths, device=values.device)[:, None] + torch.arange(
        bins, device=values.device
    )
    return padded.gather(-1, index.flatten().expand(*values.shape[:-1], -1)).unflatten(
        -1, index.shape
    )


def span_sums(curves: Tensor) -> Tensor:
    """Curves [..., bins] summed over each span: [..., lengths, bins]."""
    total = functional.pad(curves.cumsum(-1), (1, 0))
    return at_ends(total, curves.shape[-1]) - total[..., None, :-1]


def span_bounds(bins: int, device: torch.device | None = None) -> tuple[Tensor, Tensor]:
    """The start [1, bins] and the end [lengths, bins] of every span, in bins."""
    starts = torch.arange(bins, device=device, dtype=torch.float32)[None]
    return starts, starts + torch.tensor(span_lengths(bins), device=device)[:, None]


def choose_spans(
    logits: Tensor, shown: Tensor, active: Tensor | None, step_of: list[int], duration: float
) -> Prediction:
    """Rank spans by their expected overlap with the truth, with details inside their steps.

    `logits` is [S, lengths, bins], `shown` [S] a probability, and `active` [S, bins] the
    probability that the sentence is happening, which tells a repeat from a rival guess.
    """
    bins = logits.shape[-1]
    grid = torch.stack(torch.broadcast_tensors(*span_bounds(bins)), -1).flatten(0, 1).numpy()
    fits = grid[:, 1] <= bins
    confidence = shown.double().numpy()

    def sampled(sentence: int) -> tuple[np.ndarray, np.ndarray]:
        return _sample(grid, logits[sentence].flatten().numpy()[fits])

    def ranked(sentence: int, spans: np.ndarray, weights: np.ndarray) -> _Ranked:
        return _rank(spans, weights, None if active is None else active[sentence].numpy())

    grid = grid[fits]
    chosen = {step: ranked(step, *sampled(step)) for step in dict.fromkeys(step_of)}
    _share_borders([each for step, each in chosen.items() if confidence[step] >= SHOWN_FROM])
    for detail, step in enumerate(step_of):
        if detail != step:
            spans, weights, overlapping = _cut_to(chosen[step].reported, *sampled(detail))
            confidence[detail] = min(confidence[detail] * min(1, 4 * overlapping), confidence[step])
            chosen[detail] = ranked(detail, spans, weights)
    rows = [
        (
            sentence,
            *(span * duration / bins).clip(max=duration),
            score * max(confidence[sentence], 1e-3),
        )
        for sentence, each in chosen.items()
        for span, score in zip(each.spans, each.scores, strict=True)
    ]
    return Prediction(
        np.array(rows), confidence, np.concatenate([e.repeats for e in chosen.values()])
    )


def _rank(spans: np.ndarray, weights: np.ndarray, active: np.ndarray | None) -> _Ranked:
    overlap = iou(spans, spans)
    # Half the credit is for the overlap itself, and half for getting it past one half.
    expected = (overlap + (4 * overlap - 1.5).clip(0, 1)) @ weights / 2
    kept = suppress(spans, expected)
    again = [] if active is None else _repeats(spans, kept, active)
    return _Ranked(spans[kept].astype(float), expected[kept], np.isin(kept, again))


def _share_borders(steps: list[_Ranked]) -> None:
    """Each step hedges outwards. Where two overlap a little, they meet in the middle."""
    best = sorted((each.spans[0] for each in steps), key=tuple)
    for earlier, later in pairwise(best):
        shorter = min(earlier[1] - earlier[0], later[1] - later[0])
        if 0 < earlier[1] - later[0] <= _BORDER_SHARE * shorter:
            earlier[1] = later[0] = (earlier[1] + later[0]) / 2


def _sample(grid: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few hundred weighted spans that stand for the distribution, taken at even quantiles."""
    total = np.exp(logits - logits.max()).cumsum(dtype=float)
    picks = np.searchsorted(total, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * total[-1])
    distinct, counts = np.unique(picks, return_counts=True)
    return grid[distinct], counts / _SAMPLES


def _cut_to(
    bounds: np.ndarray, spans: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The parts of the spans that lie within `bounds`, and how much weight reaches into them."""
    overlap = iou(spans, bounds)
    touching = overlap.max(1) > 0
    if not touching.any():
        return bounds[:1], np.ones(1), 0.0
    nearest = bounds[overlap.argmax(1)]
    weight = float(weights[touching].sum())
    return spans.clip(nearest[:, :1], nearest[:, 1:])[touching], weights[touching] / weight, weight


def _repeats(spans: np.ndarray, kept: list[int], active: np.ndarray) -> list[int]:
    taken = kept[:1]
    for index in kept[1:]:
        start, end = math.floor(spans[index, 0]), math.ceil(spans[index, 1])
        apart = ((spans[taken, 0] > end) | (spans[taken, 1] < start)).all()
        if apart and active[start:end].mean() >= _REPEAT_FROM:
            taken.append(index)
    return taken[1:]
