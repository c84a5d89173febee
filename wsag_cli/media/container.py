"""Opening a media file safely, and the clock that its streams share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from wsag_cli.errors import WsagError
from wsag_cli.files import require_file
from wsag_cli.progress import log

MAX_HOURS = 24
MAX_PIXELS = 8192 * 8192
# Playlists and concat scripts name other files and URLs, and FFmpeg plays a .txt as a video.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,nut,dv,rm,gif,ivf,yuv4mpegpipe,"
    "mp3,wav,w64,flac,aac,ac3,aiff,caf"
)
_MISSING_SECONDS = 2  # A header may overstate the length by a frame or so; more is damage.


@dataclass(frozen=True)
class Media:
    """What a media file holds. `origin` is the container's time at a player's 0:00."""

    path: Path
    origin: float
    duration: float
    picture_stream: int | None
    audio_stream: int | None


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    require_file(path)
    options = {"protocol_whitelist": "file", "format_whitelist": _FORMATS}
    try:
        # An absolute path, since "Part1: intro.mp4" would be read as a protocol.
        container = av.open(
            str(path.resolve()), container_options=options, metadata_errors="replace"
        )
    except PermissionError as error:
        raise WsagError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise WsagError(f"{path}: not a video, or damaged or incomplete") from error
    with container:
        yield container


def probe(path: Path) -> Media:
    """Measure a file from its packets, since headers may lack the duration or overstate it."""
    require_file(path)
    stat = path.stat()
    return _probe(path, (stat.st_ino, stat.st_size, stat.st_ctime_ns))


@lru_cache(maxsize=8)
def _probe(path: Path, version: tuple[int, ...]) -> Media:
    with open_container(path) as container:
        picture, audio = _main_stream(container, "video"), _main_stream(container, "audio")
        streams = [stream for stream in (picture, audio) if stream is not None]
        if not streams:
            raise WsagError(f"{path}: has no picture or sound that can be decoded")
        if isinstance(picture, av.VideoStream) and picture.width * picture.height > MAX_PIXELS:
            raise WsagError(f"{path}: its frames exceed the limit of 8192 × 8192 pixels")
        origin = (container.start_time or 0) / av.time_base
        claimed = (container.duration or 0) / av.time_base
        ends = (
            float((stamp + (packet.duration or 0)) * packet.time_base)
            for packet in packets(container, streams)
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None
        )
        duration = round(max(ends, default=origin) - origin, 3)
        if duration <= 0:
            raise WsagError(f"{path}: holds no frames")
        if duration > MAX_HOURS * 3600:
            raise WsagError(f"{path}: is longer than the limit of {MAX_HOURS} hours")
        if claimed - max(origin, 0) - duration > _MISSING_SECONDS:
            log.warning("%s: only the first %.0f s of %.0f s can be read", path, duration, claimed)
        seen, heard = (None if each is None else each.index for each in (picture, audio))
        return Media(path, origin, duration, seen, heard)


def seek(container: InputContainer, media: Media, time: float) -> None:
    """Go to a keyframe at or before `time`. A file without an index is read from its start."""
    if time > 0:
        with suppress(av.FFmpegError):
            container.seek(round((media.origin + time) * av.time_base))


def packets(container: InputContainer, streams: list[Stream]) -> Iterator[av.Packet]:
    """The packets of these streams, up to where a cut-off file ends."""
    with suppress(av.FFmpegError):
        yield from container.demux(streams)


def decode(container: InputContainer, stream: Stream) -> Iterator[av.VideoFrame | av.AudioFrame]:
    """A stream's frames. A damaged packet is skipped, where PyAV's own loop would stop."""
    for packet in packets(container, [stream]):
        with suppress(av.FFmpegError):
            yield from packet.decode()


def _main_stream(container: InputContainer, kind: Literal["video", "audio"]) -> Stream | None:
    stream = container.streams.best(kind)
    if stream is None or stream.codec_context is None:
        return None
    return None if stream.disposition & Disposition.attached_pic else stream
