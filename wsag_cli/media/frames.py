"""Sampling a video's picture at even times."""

import math
from collections.abc import Callable, Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from wsag_cli.errors import WsagError
from wsag_cli.media.container import Media, decode, open_container


def sample_frames(media: Media, count: int, size: int, crop: bool = False) -> Iterator[np.ndarray]:
    """Upright RGB squares [size, size, 3] from the middle of each of `count` equal intervals.

    A frame is squeezed into the square, or with `crop` cut to its centre.
    """
    assert media.picture_stream is not None
    interval = media.duration / count
    with open_container(media.path) as container:
        stream = container.streams[media.picture_stream]
        assert isinstance(stream, av.VideoStream)
        stream.thread_type = "AUTO"
        rate = float(stream.guessed_rate or 25)
        # Skipping the frames that no other frame needs moves a sample by a few frames at most.
        if rate * interval >= 20:
            stream.codec_context.skip_frame = "NONREF"
        shrink = _shrinker(size, crop, float(stream.sample_aspect_ratio or 1))
        shown: av.VideoFrame | None = None
        done, time = 0, 0.0
        for frame in decode(container, stream):
            assert isinstance(frame, av.VideoFrame)
            time = time + 1 / rate if frame.pts is None else frame.time - media.origin
            # Every sample before this frame sees the previous one, however long it was held.
            due = min(count, math.ceil(time / interval - 0.5))
            if due > done:
                yield from [shrink(shown or frame)] * (due - done)
                done = due
            shown = frame
        if shown is None:
            raise WsagError(f"{media.path}: none of its frames can be decoded")
        yield from [shrink(shown)] * (count - done)


def _shrinker(size: int, crop: bool, pixel_aspect: float) -> Callable[[av.VideoFrame], np.ndarray]:
    reformatter = VideoReformatter()

    def shrink(frame: av.VideoFrame) -> np.ndarray:
        aspect = frame.width * pixel_aspect / frame.height if crop else 1
        width, height = round(size * max(aspect, 1)), round(size / min(aspect, 1))
        image = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA")
        top, left = (height - size) // 2, (width - size) // 2
        square = image.to_ndarray()[top : top + size, left : left + size]
        return np.ascontiguousarray(np.rot90(square, round(frame.rotation / 90)))

    return shrink
