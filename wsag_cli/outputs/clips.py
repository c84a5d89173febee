"""A still and a clip for each step, and a copy of the video with chapters."""

import re
from collections.abc import Iterator
from pathlib import Path

from wsag_cli.errors import WsagError
from wsag_cli.files import check_output, make_folder, replacing, safe_name, write_file
from wsag_cli.media.container import Media
from wsag_cli.media.cutting import write_chaptered, write_clip
from wsag_cli.media.stills import best_still
from wsag_cli.outputs.chapters import chapters
from wsag_cli.outputs.subtitles import srt
from wsag_cli.progress import track
from wsag_cli.timeline.timeline import Timeline

_NAME_CHARACTERS = 40


def write_clips(media: Media, timeline: Timeline, folder: Path) -> Iterator[Path]:
    """Yields each file once it is whole. A step that is repeated gets a clip for each time."""
    if abs(media.duration - timeline.video.duration) > 2:
        raise WsagError(
            f"{media.path}: lasts {media.duration:.0f} s, but the timeline is of a video of "
            f"{timeline.video.duration:.0f} s"
        )
    marks = chapters(timeline)
    cuts = [
        (folder / f"{number:02}-{_slug(step.text)}{f'-{again + 1}' * bool(again)}", segment)
        for number, step in enumerate(timeline.steps, 1)
        for again, segment in enumerate(step.segments)
    ]
    copy = folder / f"{safe_name(media.path.stem)}.chapters.mkv"
    make_folder(folder)
    for path in (copy, *(stem.with_suffix(".mp4") for stem, _ in cuts)):
        check_output(path, [media.path])
    for stem, segment in track("Cutting", cuts):
        if media.picture_stream is not None:
            write_file(stem.with_suffix(".jpg"), best_still(media, segment.start, segment.end))
            yield stem.with_suffix(".jpg")
        with replacing(stem.with_suffix(".mp4")) as temporary:
            write_clip(media, segment.start, segment.end, temporary)
        yield stem.with_suffix(".mp4")
    with replacing(copy) as temporary:
        write_chaptered(media, marks, srt(timeline), temporary)
    yield copy


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:_NAME_CHARACTERS].strip("-") or "step"
