"""A video's sound as Whisper wants it: 16 kHz mono, in blocks, on the player's clock."""

from collections.abc import Iterator
from itertools import groupby

import av
import numpy as np

from wsag_cli.media.container import Media, decode, open_container, seek

SAMPLE_RATE = 16_000
BLOCK_SAMPLES = 600 * SAMPLE_RATE  # Bounds memory whatever the video's length.
_SEARCH_SAMPLES = 10 * SAMPLE_RATE
_UNTIMED = ("aac", "mp3", "ac3")  # FFmpeg only guesses their times, from the first sample rate.
_LEAD_SECONDS = 2  # A decoder needs a run-up, and some containers seek only roughly.
_TENTH = SAMPLE_RATE // 10


def audio_blocks(media: Media) -> Iterator[tuple[float, np.ndarray]]:
    """Blocks of about ten minutes, each with its start in seconds, cut at a quiet moment."""
    pieces: list[np.ndarray] = []
    start = held = 0
    for [piece] in samples_between(media, 0, media.duration, SAMPLE_RATE, "mono"):
        pieces.append(piece)
        held += len(piece)
        while held >= BLOCK_SAMPLES:
            samples = np.concatenate(pieces)
            search_from = BLOCK_SAMPLES - _SEARCH_SAMPLES
            loudness = np.abs(samples[search_from:BLOCK_SAMPLES]).reshape(-1, _TENTH).sum(1)
            cut = search_from + int(loudness.argmin()) * _TENTH + _TENTH // 2
            yield start / SAMPLE_RATE, samples[:cut]
            pieces, start, held = [samples[cut:]], start + cut, held - cut
    if held:
        yield start / SAMPLE_RATE, np.concatenate(pieces)


def samples_between(
    media: Media, start: float, end: float, rate: int, layout: str
) -> Iterator[np.ndarray]:
    """Pieces [channels, samples], with silence wherever the track starts late or has a gap."""
    position, total = None, round((end - start) * rate)
    for frame in _resampled(media, start, rate, layout):
        samples = frame.to_ndarray()
        due = round(((0 if frame.time is None else frame.time - media.origin) - start) * rate)
        if position is None or (frame.pts is not None and due - position > rate // 10):
            for silent in range(max(position or 0, 0), min(due, total), rate):
                yield np.zeros((len(samples), min(rate, due - silent, total - silent)), np.float32)
            position = due
        if position >= total:
            return
        if position + frame.samples > 0:
            yield samples[:, max(-position, 0) : total - position]
        position += frame.samples


def _resampled(media: Media, start: float, rate: int, layout: str) -> Iterator[av.AudioFrame]:
    assert media.audio_stream is not None
    with open_container(media.path) as container:
        is_timed = container.format.name not in _UNTIMED
        seek(container, media, (start - _LEAD_SECONDS) * is_timed)
        decoded = decode(container, container.streams[media.audio_stream])
        frames = (frame for frame in decoded if isinstance(frame, av.AudioFrame))
        # A resampler accepts only the format that it first saw.
        for _, run in groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
            resampler = av.AudioResampler("fltp", layout, rate, frame_size=rate // 10)
            for frame in run:
                frame.pts = frame.pts if is_timed else None
                yield from resampler.resample(frame)
            yield from resampler.resample(None)
