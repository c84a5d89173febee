"""Writing video: a clip of one stretch, and a copy with chapters and subtitles."""

import io
from collections.abc import Iterator, Sequence
from fractions import Fraction
from heapq import merge
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import VideoReformatter

from wsag_cli.errors import WsagError
from wsag_cli.media.audio import samples_between
from wsag_cli.media.container import Media, open_container, packets
from wsag_cli.media.frames import frames_between, picture_stream, shown_size
from wsag_cli.media.images import is_plain, upright_rgb

_TICK = Fraction(1, 90_000)
_MILLISECOND = Fraction(1, 1000)
_RATE = 48_000

Timed = Iterator[tuple[float, av.Packet]]


def write_clip(media: Media, start: float, end: float, target: Path) -> None:
    """An MP4 that is encoded anew, since a copy could only start at a keyframe."""
    with av.open(str(target), "w", "mp4", options={"movflags": "+faststart"}) as out:
        tracks = []
        if media.picture_stream is not None:
            tracks.append(_encode_picture(out, media, start, end))
        if media.audio_stream is not None:
            tracks.append(_encode_sound(out, media, start, end))
        for _, packet in merge(*tracks, key=lambda timed: timed[0]):
            out.mux(packet)


def _encode_picture(out: OutputContainer, media: Media, start: float, end: float) -> Timed:
    with open_container(media.path) as container:
        source = picture_stream(container, media)
        (width, height), rate = shown_size(source), source.guessed_rate or 25
    # Without B-frames, the last frame's length can be set, and the clip ends on time.
    stream = out.add_stream(
        "libx264", min(rate, 120), {"preset": "veryfast", "crf": "20", "bf": "0"}
    )
    assert isinstance(stream, av.VideoStream)
    stream.codec_context.time_base, stream.thread_type = _TICK, "AUTO"
    scaler, last_tick = VideoReformatter(), round((end - start) / _TICK)

    def frames() -> Iterator[av.VideoFrame | None]:
        previous = -1
        for time, frame in frames_between(media, start, end):
            if is_plain(frame):
                frame = scaler.reformat(frame, width, height, "yuv420p")
            else:
                frame = av.VideoFrame.from_ndarray(
                    upright_rgb(frame, width, height, scaler), "rgb24"
                )
            if previous < 0:
                stream.width, stream.height = frame.width, frame.height
            frame.pts = previous = max(round((time - start) / _TICK), previous + 1)
            frame.time_base, frame.pict_type = _TICK, av.video.frame.PictureType.NONE
            yield frame
        yield None

    held = None
    for packet in (packet for frame in frames() for packet in stream.encode(frame)):
        if held is not None:
            yield float((held.pts or 0) * _TICK), held
        held = packet
    if held is not None:
        held.duration = max(1, last_tick - (held.pts or 0))
        yield end - start, held


def _encode_sound(out: OutputContainer, media: Media, start: float, end: float) -> Timed:
    stream, position = out.add_stream("aac", _RATE, layout="stereo"), 0
    for samples in samples_between(media, start, end, _RATE, "stereo"):
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
        frame.sample_rate, frame.pts, frame.time_base = _RATE, position, Fraction(1, _RATE)
        yield from ((position / _RATE, packet) for packet in stream.encode(frame))
        position += frame.samples
    yield from ((position / _RATE, packet) for packet in stream.encode(None))


def write_chaptered(
    media: Media, chapters: Sequence[tuple[int, int, str]], srt: str, target: Path
) -> None:
    """A Matroska copy, which holds any codec as it is. Chapters are in milliseconds."""
    with (
        open_container(media.path) as source,
        av.open(io.BytesIO(srt.encode()), "r", format="srt") as subtitles,
        av.open(str(target), "w", "matroska") as out,
    ):
        kept = [
            each
            for each in source.streams
            if each.type == "audio" or each.index == media.picture_stream
        ]
        try:
            copies = {each.index: out.add_stream_from_template(each, opaque=True) for each in kept}
        except (ValueError, av.FFmpegError) as error:
            raise WsagError(f"{media.path}: its tracks cannot be copied into Matroska") from error
        for each in kept:
            copies[each.index].metadata.update(each.metadata)
        steps = out.add_stream_from_template(subtitles.streams[0])
        steps.metadata["title"] = "Steps"
        out.set_chapters(
            [
                {
                    "id": n,
                    "start": start,
                    "end": end,
                    "time_base": _MILLISECOND,
                    "metadata": {"title": title},
                }
                for n, (start, end, title) in enumerate(chapters, 1)
            ]
        )

        def copied() -> Timed:
            for packet in packets(source, kept):
                if (
                    packet.size
                    and (stamp := packet.dts if packet.pts is None else packet.pts) is not None
                ):
                    shift = round(media.origin / packet.time_base)
                    packet.pts, packet.dts = (
                        stamp - shift,
                        None if packet.dts is None else packet.dts - shift,
                    )
                    packet.stream = copies[packet.stream.index]
                    yield float(packet.pts * packet.time_base), packet

        def cues() -> Timed:
            for packet in subtitles.demux():
                if packet.pts is not None:
                    packet.stream = steps
                    yield float(packet.pts * packet.time_base), packet

        for _, packet in merge(copied(), cues(), key=lambda timed: timed[0]):
            out.mux(packet)
