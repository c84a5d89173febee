"""Narrowing a long video down to the stretches that its article is about.

Models expect the steps to be spread over the video. Given an hour of which the article covers
five minutes, they would spread them over the hour.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from wsag_cli.models.encoded import Encoded, Piece, lay_out, splice
from wsag_cli.models.evidence import Heard, bin_count, smooth
from wsag_cli.timeline.spans import Prediction

_LONG_SECONDS, _LONG_SECONDS_PER_STEP = 660, 100
_MIN_SPOKEN_SECONDS = 45  # With less, the picture leads, and its peaks are too unsure to cut by.
_NEAR_PEAK = 0.9
_MARGIN_SECONDS = 30


def focused(decode: Callable[[Encoded], Prediction], encoded: Encoded) -> Prediction:
    kept = _relevant_stretches(encoded)
    if kept is None:
        return decode(encoded)
    pieces: list[Piece] = [(start, end, 1) for start, end in kept]
    prediction, bounds = decode(splice(encoded, pieces)), lay_out(pieces)[-1]
    spans = prediction.spans.copy()
    # A span stays in the stretch that holds its middle, and never bridges what was cut.
    stretch = np.searchsorted(bounds, spans[:, 1:3].mean(1)).clip(1, len(kept)) - 1
    moved = spans[:, 1:3] - bounds[stretch, None] + kept[stretch, :1]
    spans[:, 1:3] = moved.clip(kept[stretch, :1], kept[stretch, 1:])
    return replace(prediction, spans=spans)


def _relevant_stretches(encoded: Encoded) -> np.ndarray | None:
    """Starts and ends [stretches, 2] around where the steps are best said, if cutting is due."""
    steps = sorted(set(encoded.step_of))
    if encoded.speech is None or len(set(encoded.speech.times.astype(int))) < _MIN_SPOKEN_SECONDS:
        return None
    if encoded.duration <= max(_LONG_SECONDS, _LONG_SECONDS_PER_STEP * len(steps)):
        return None
    heard = Heard(encoded.speech, encoded.duration, bin_count(encoded))
    meanings = torch.as_tensor(np.stack([encoded.sentences[step].meaning for step in steps]))
    match = (heard.window_match(meanings, 3) + heard.window_match(meanings, 9)) / 2
    seconds_per_bin = encoded.duration / match.shape[1]
    peaks = (match >= _NEAR_PEAK * match.amax(1, keepdim=True)).any(0, keepdim=True)
    near = smooth(peaks.float(), 2 * round(_MARGIN_SECONDS / seconds_per_bin) + 1)[0].numpy() > 0
    edges = np.flatnonzero(np.diff(near, prepend=False, append=False)).reshape(-1, 2)
    return (edges * seconds_per_bin).clip(max=encoded.duration) if len(edges) else None
