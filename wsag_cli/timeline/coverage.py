"""Does a video cover a procedure?"""

import math
from dataclasses import dataclass
from heapq import nlargest
from statistics import fmean

from wsag_cli.article.methods import alternatives
from wsag_cli.timeline.spans import SHOWN_FROM
from wsag_cli.timeline.timeline import Timeline

MAX_GAP_SECONDS = 30.0
_UNRELATED_BELOW = 0.84  # Even an unrelated article has steps that fit loosely, but none surely.


@dataclass(frozen=True)
class Coverage:
    """Steps are given by their index among the timeline's sentences."""

    unrelated: bool
    steps: list[int]
    missing: list[int]
    out_of_order: list[int]
    repeated: list[int]
    undescribed: list[tuple[float, float]]

    @property
    def passed(self) -> bool:
        return not (self.missing or self.unrelated)


def check_coverage(
    timeline: Timeline, threshold: float = SHOWN_FROM, max_gap: float = MAX_GAP_SECONDS
) -> Coverage:
    """Of an article's alternative methods, only the one that the video follows best counts."""
    sentences = timeline.sentences
    methods = [
        [i for i in each if sentences[i].parent is None] for each in alternatives(timeline.article)
    ]
    steps = max(methods, key=lambda method: fmean(sentences[i].confidence for i in method))
    missing = [step for step in steps if sentences[step].confidence < threshold]
    found = [step for step in steps if step not in missing and sentences[step].segments]
    in_order = _longest_in_order(
        [sorted(each.start for each in sentences[step].segments) for step in found]
    )
    surest = nlargest(math.ceil(len(steps) / 3), (sentences[step].confidence for step in steps))
    return Coverage(
        unrelated=bool(timeline.used) and fmean(surest) < _UNRELATED_BELOW,
        steps=steps,
        missing=missing,
        out_of_order=[step for rank, step in enumerate(found) if rank not in in_order],
        repeated=[step for step in found if len(sentences[step].segments) > 1],
        undescribed=_gaps(timeline, max_gap),
    )


def _longest_in_order(starts: list[list[float]]) -> tuple[int, ...]:
    """The most steps that can keep the article's order, each at one of its starts."""
    chains: list[tuple[float, tuple[int, ...]]] = [(-1, ())]
    for step, own in enumerate(starts):
        chains += [
            (start, (*max((chain for last, chain in chains if last <= start), key=len), step))
            for start in own
        ]
    return max((chain for _, chain in chains), key=len)


def _gaps(timeline: Timeline, max_gap: float) -> list[tuple[float, float]]:
    spans = sorted((each.start, each.end) for step in timeline.steps for each in step.segments)
    gaps, reached = [], 0.0
    for start, end in [*spans, (timeline.video.duration,) * 2]:
        if start - reached > max_gap:
            gaps.append((reached, start))
        reached = max(reached, end)
    return gaps
