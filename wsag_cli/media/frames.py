"""A video's frames, by the time at which a player shows them."""

import math
from collections.abc import Iterator
from itertools import chain

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from wsag_cli.errors import WsagError
from wsag_cli.media.container import Media, decode, open_container, seek
from wsag_cli.media.images import upright_rgb


def sample_frames(media: Media, count: int, size: int, crop: bool = False) -> Iterator[np.ndarray]:
    """Upright RGB squares [size, size, 3] from the middle of each of `count` equal intervals.

    A frame is squeezed into the square, or with `crop` cut to its centre.
    """
    interval, scaler = media.duration / count, VideoReformatter()
    with open_container(media.path) as container:
        stream = picture_stream(container, media)
        # These shortcuts move a sample by a few frames, and change nothing at thumbnail size.
        if (stream.guessed_rate or 0) * interval >= 20:
            stream.codec_context.skip_frame = "NONREF"
        if stream.height >= 3 * size:
            stream.codec_context.options = {"skip_loop_filter": "all"}
        aspect = np.divide(*shown_size(stream)) if crop else 1
        width, height = round(size * max(aspect, 1)), round(size / min(aspect, 1))

        def square(frame: av.VideoFrame) -> np.ndarray:
            image = upright_rgb(frame, width, height, scaler)
            top, left = ((side - size) // 2 for side in image.shape[:2])
            return image[top : top + size, left : left + size]

        shown, done = None, 0
        for time, frame in _timed_frames(container, stream, media):
            # Every sample before this frame sees the previous one, however long it was held.
            due = min(count, math.ceil(time / interval - 0.5))
            if due > done:
                yield from [square(shown or frame)] * (due - done)
                done = due
            shown = frame
        if shown is None:
            raise WsagError(f"{media.path}: none of its frames can be decoded")
        yield from [square(shown)] * (count - done)


def frames_between(media: Media, start: float, end: float) -> Iterator[tuple[float, av.VideoFrame]]:
    """The frame on screen at `start`, and those that follow it until `end`."""
    # Some containers seek only roughly, and land after the keyframe that is needed.
    for lead in (0, 15, math.inf):
        with open_container(media.path) as container:
            stream = picture_stream(container, media)
            seek(container, media, start - lead)
            frames = _timed_frames(container, stream, media)
            time, shown = next(frames, (math.inf, None))
            if shown is None or (time > start and lead < start):
                continue
            for time, frame in chain(frames, [(math.inf, shown)]):
                if time > start and shown is not None:
                    yield start, shown
                    shown = None
                if time >= end:
                    return
                if time > start:
                    yield time, frame
                else:
                    shown = frame


def picture_stream(container: InputContainer, media: Media) -> av.VideoStream:
    assert media.picture_stream is not None
    stream = container.streams[media.picture_stream]
    assert isinstance(stream, av.VideoStream)
    stream.thread_type = "AUTO"
    return stream


def shown_size(stream: av.VideoStream, max_side: int | None = None) -> tuple[int, int]:
    """An even width and height in square pixels, before any rotation."""
    width, height = stream.width * float(stream.sample_aspect_ratio or 1), stream.height
    scale = min(1, (max_side or math.inf) / max(width, height, 1))
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)


def _timed_frames(
    container: InputContainer, stream: av.VideoStream, media: Media
) -> Iterator[tuple[float, av.VideoFrame]]:
    time, interval = 0.0, 1 / float(stream.guessed_rate or 25)
    for frame in decode(container, stream):
        assert isinstance(frame, av.VideoFrame)
        time = time + interval if frame.pts is None else frame.time - media.origin
        yield time, frame
