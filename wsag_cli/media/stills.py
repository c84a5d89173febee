"""A representative still of a stretch of video."""

import io

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from wsag_cli.errors import WsagError
from wsag_cli.media.container import Media, open_container
from wsag_cli.media.frames import frames_between, picture_stream, shown_size
from wsag_cli.media.images import upright_rgb

_CANDIDATES = 7
_MAX_SEARCH_SECONDS = 3


def best_still(media: Media, start: float, end: float, max_side: int | None = None) -> bytes:
    """A JPEG of the sharpest of a few frames from the middle, where a step is well under way."""
    reach = min((end - start) / 2, _MAX_SEARCH_SECONDS) / 2
    first, last = (start + end) / 2 - reach, (start + end) / 2 + reach
    scaler, candidates = VideoReformatter(), dict[int, av.VideoFrame]()
    with open_container(media.path) as container:
        stream = picture_stream(container, media)
        for time, frame in frames_between(media, first, last):
            candidates.setdefault(int((time - first) / (last - first) * _CANDIDATES), frame)
        if not candidates:
            raise WsagError(f"{media.path}: has no frame at {start:.0f} s")
        best = max(candidates.values(), key=_sharpness)
        image = upright_rgb(best, *shown_size(stream, max_side), scaler)
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=80 if max_side else 92)
    return file.getvalue()


def _sharpness(frame: av.VideoFrame) -> float:
    grey = frame.reformat(min(frame.width, 640), min(frame.height, 640), "gray").to_ndarray()
    return float(
        sum(np.square(np.diff(grey.astype(np.float32), 2, axis)).mean() for axis in (0, 1))
    )
