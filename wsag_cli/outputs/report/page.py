"""Putting the page, its style, its script and its data into one file."""

import base64
import html
import json
from importlib.resources import files
from pathlib import Path
from string import Template

from wsag_cli.media.container import probe
from wsag_cli.media.stills import best_still
from wsag_cli.outputs.chapters import script_safe
from wsag_cli.progress import log, track
from wsag_cli.timeline.timeline import DOUBTFUL_BELOW, Timeline

MAX_EMBEDDED_BYTES = 100_000_000
_STILL_SIDE = 320


def report(timeline: Timeline, video: Path) -> str:
    """The page carries the video. A large one is only named, and the page asks for it."""
    stills: dict[int, str] = {}
    embedded = ""
    if video.is_file():
        media = probe(video)
        for index, sentence in track("Taking stills", list(enumerate(timeline.sentences))):
            if sentence.shown and sentence.parent is None and media.picture_stream is not None:
                best = sentence.segments[0]
                stills[index] = _base64(best_still(media, best.start, best.end, _STILL_SIDE))
        if video.stat().st_size <= MAX_EMBEDDED_BYTES:
            embedded = _base64(video.read_bytes())
    else:
        log.warning(
            "%s: no such file, so the report has no stills and will ask for the video", video
        )
    data = {
        "timeline": timeline.to_json(),
        "numbers": list(timeline.article.numbers()),
        "stills": stills,
        "videoName": video.name,
        "doubtfulBelow": DOUBTFUL_BELOW,
    }
    page, style, script = (
        files(__package__).joinpath(f"page.{each}").read_text("utf-8")
        for each in ("html", "css", "js")
    )
    return Template(page).substitute(
        title=html.escape(timeline.title or video.stem),
        style=style,
        script=script,
        data=script_safe(json.dumps(data)),
        video=embedded,
    )


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
