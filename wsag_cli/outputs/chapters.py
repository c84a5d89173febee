"""Chapters: for YouTube, as WebVTT, as FFMETADATA, and as schema.org clips."""

import json
import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from wsag_cli.errors import WsagError
from wsag_cli.outputs.clock import clock, link_at, milliseconds, whole
from wsag_cli.outputs.subtitles import webvtt
from wsag_cli.timeline.timeline import Timeline

_YOUTUBE_MIN_MS, _YOUTUBE_MIN_CHAPTERS = 10_000, 3


class Chapter(NamedTuple):
    start_ms: int
    end_ms: int
    title: str


def chapters(timeline: Timeline) -> list[Chapter]:
    """They tile the video: each runs from a step's start to the next one's."""
    end = milliseconds(timeline.video.duration)
    marks = sorted(
        # Whole seconds, as players and links have no finer ones.
        (min(whole(segment.start) * 1000, (end - 1) // 1000 * 1000), index, _title(step.text))
        for index, step in enumerate(timeline.steps)
        for segment in step.segments
    )
    if not marks:
        raise WsagError("no step is shown, so there are no chapters")
    titles = {
        start: " / ".join(mark[2] for mark in same)
        for start, same in groupby(marks, lambda mark: mark[0])
    }
    titles = {0: "Intro"} | titles
    return list(map(Chapter, titles, [*list(titles)[1:], end], titles.values()))


def youtube(timeline: Timeline) -> str:
    """YouTube wants a chapter at 0:00, three in all, and none under 10 s. Short ones are joined."""
    joined: list[Chapter] = []
    for chapter in chapters(timeline):
        if joined and joined[-1].end_ms - joined[-1].start_ms < _YOUTUBE_MIN_MS:
            chapter = _join(joined.pop(), chapter)
        joined.append(chapter)
    if len(joined) > 1 and joined[-1].end_ms - joined[-1].start_ms < _YOUTUBE_MIN_MS:
        joined[-2:] = [_join(*joined[-2:])]
    if len(joined) < _YOUTUBE_MIN_CHAPTERS:
        raise WsagError(
            f"YouTube needs 3 chapters of at least 10 s, and this video has {len(joined)}"
        )
    # A description may not hold angle brackets.
    lines = (f"{clock(start / 1000)} {title}\n" for start, _, title in joined)
    return "".join(lines).replace("<", "‹").replace(">", "›")


def vtt_chapters(timeline: Timeline) -> str:
    return webvtt(chapters(timeline))


def ffmetadata(timeline: Timeline) -> str:
    def escaped(text: str) -> str:
        # FFmpeg takes a line that ends in a backslash, even an escaped one, to go on.
        return re.sub(r"([=;#\\\n])", r"\\\1", text) + " " * text.endswith("\\")

    header = ";FFMETADATA1\n" + (f"title={escaped(timeline.title)}\n" if timeline.title else "")
    return header + "".join(
        f"\n[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={escaped(title)}\n"
        for start, end, title in chapters(timeline)
    )


def json_ld(timeline: Timeline) -> str:
    url = timeline.video.url
    clips = [
        {"@type": "Clip", "name": title, "startOffset": start // 1000, "endOffset": -(-end // 1000)}
        | ({"url": link_at(url, start / 1000)} if url else {})
        for start, end, title in chapters(timeline)
    ]
    video = {
        "@context": "https://schema.org",
        "@type": "VideoObject",
        "name": timeline.title or Path(timeline.video.path).stem,
        "duration": f"PT{round(timeline.video.duration)}S",
        **({"url": url} if url else {}),
        "hasPart": clips,
    }
    return script_safe(json.dumps(video, indent=2, ensure_ascii=False)) + "\n"


def script_safe(json_text: str) -> str:
    """The same JSON, which cannot end the <script> element that it is pasted into."""
    return json_text.replace("<", "\\u003c")


def _title(text: str) -> str:
    return " ".join(text.split()).removesuffix(".").removesuffix("。") or text


def _join(first: Chapter, second: Chapter) -> Chapter:
    is_intro = first.start_ms == 0 and first.title == "Intro"
    return Chapter(
        first.start_ms,
        second.end_ms,
        second.title if is_intro else f"{first.title} / {second.title}",
    )
