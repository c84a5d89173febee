"""SRT and WebVTT, with one cue on screen at a time."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wsag_cli.outputs.clock import milliseconds, timestamp
from wsag_cli.timeline.timeline import Timeline

# SRT has no escapes. An invisible word joiner stops players from reading these as markup.
_SRT_MARKUP = re.compile(r"<(?=[/\w!])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)")
_WORD_JOINER = "\u2060"


def srt(timeline: Timeline) -> str:
    return "".join(
        f"{number}\n{timestamp(start, ',')} --> {timestamp(end, ',')}\n"
        + _SRT_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", text)
        + "\n\n"
        for number, (start, end, text) in enumerate(_cues(timeline), 1)
    )


def vtt(timeline: Timeline) -> str:
    return webvtt(_cues(timeline))


def webvtt(cues: Iterable[tuple[int, int, str]]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{timestamp(start, '.')} --> {timestamp(end, '.')}\n{html.escape(text, quote=False)}\n\n"
        for start, end, text in cues
    )


def _cues(timeline: Timeline) -> Iterator[tuple[int, int, str]]:
    """A cue for each stretch over which the same sentences hold, with a line for each.

    The step's number in front is also how we tell our own subtitles from a narration.
    """
    spans = [
        (
            milliseconds(segment.start),
            milliseconds(segment.end),
            f"{number}{'.' * (sentence.parent is None)} {' '.join(sentence.text.split())}",
        )
        for number, sentence in timeline.numbered()
        for segment in sentence.segments
    ]
    for start, end in pairwise(sorted({time for span in spans for time in span[:2]})):
        if lines := [line for first, last, line in spans if first <= start < last]:
            yield start, end, "\n".join(dict.fromkeys(lines))
