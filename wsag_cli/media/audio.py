"""A video's sound as Whisper wants it: 16 kHz mono, in blocks, on the player's clock."""

from collections.abc import Iterator
from itertools import groupby

import av
import numpy as np

from wsag_cli.media.container import Media, decode, open_container

SAMPLE_RATE = 16_000
BLOCK_SAMPLES = 600 * SAMPLE_RATE  # Bounds memory whatever the video's length.
_SEARCH_SAMPLES = 10 * SAMPLE_RATE
_UNTIMED = ("aac", "mp3", "ac3")  # FFmpeg only guesses their times, from the first sample rate.
_TENTH = SAMPLE_RATE // 10


def audio_blocks(media: Media) -> Iterator[tuple[float, np.ndarray]]:
    """Blocks of about ten minutes, each with its start in seconds, cut at a quiet moment."""
    pieces: list[np.ndarray] = []
    start = held = 0
    for piece in _samples(media):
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


def _samples(media: Media) -> Iterator[np.ndarray]:
    """Samples from 0:00 on, with silence wherever the track starts late or has a gap."""
    position = 0
    for frame in _resampled(media):
        if frame.pts is not None and frame.time - media.origin < media.duration:
            gap = round((frame.time - media.origin) * SAMPLE_RATE) - position
            if gap > _TENTH:
                yield np.zeros(gap, np.float32)
                position += gap
        yield frame.to_ndarray()[0]
        position += frame.samples


def _resampled(media: Media) -> Iterator[av.AudioFrame]:
    assert media.audio_stream is not None
    with open_container(media.path) as container:
        decoded = decode(container, container.streams[media.audio_stream])
        frames = (frame for frame in decoded if isinstance(frame, av.AudioFrame))
        # A resampler accepts only the format that it first saw.
        for _, run in groupby(frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
            resampler = av.AudioResampler("fltp", "mono", SAMPLE_RATE, frame_size=_TENTH)
            for frame in run:
                if container.format.name in _UNTIMED:
                    frame.pts = None
                yield from resampler.resample(frame)
            yield from resampler.resample(None)
