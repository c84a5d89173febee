"""The article as Markdown, with a timestamp for each sentence."""

import re

from wsag_cli.outputs.clock import clock, link_at, whole
from wsag_cli.timeline.timeline import GroundedSentence, Timeline

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#]|^[-+]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)]\s)")


def escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def markdown(timeline: Timeline) -> str:
    lines = [f"# {escaped(timeline.title)}", ""] if timeline.title else []
    section = None
    for number, sentence in timeline.numbered():
        if sentence.section and sentence.section != section:
            lines += [""] * bool(lines and lines[-1]) + [f"## {escaped(sentence.section)}", ""]
        section = sentence.section
        mark = f"{number}." if sentence.parent is None else " " * (number.index(".") + 2) + "-"
        lines.append(f"{mark} {escaped(sentence.text)} ({_times(sentence, timeline.video.url)})")
    return "\n".join(lines) + "\n"


def _times(sentence: GroundedSentence, url: str | None) -> str:
    starts = sorted(whole(segment.start) for segment in sentence.segments)
    stamps = (f"[{clock(each)}](<{link_at(url, each)}>)" if url else clock(each) for each in starts)
    return ", ".join(stamps) or "not shown"
