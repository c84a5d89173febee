"""Narration as timed text."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_NOT_SPOKEN = re.compile(r"</?[a-zA-Z][^<>]*>|\{\\[^}]*\}|\[[^\]]*\]|[♪♫]|>>")


class Cue(NamedTuple):
    start: float
    end: float
    text: str


def spoken_cues(cues: Iterable[Cue]) -> list[Cue]:
    """Cues in time order, without markup or sound effects, and with each spoken word once."""
    return [cue for cue in _without_rolled_lines(sorted(cues, key=lambda c: c.start)) if cue.text]


def _without_rolled_lines(cues: list[Cue]) -> Iterator[Cue]:
    """YouTube's automatic captions begin each cue with the lines that ended the one before."""
    previous: list[str] = []
    previous_end = -1.0
    for start, end, text in cues:
        plain = html.unescape(_NOT_SPOKEN.sub("", text))
        lines = [" ".join(line.split()) for line in plain.splitlines() if line.strip()]
        overlaps = (n for n in range(len(lines), 0, -1) if previous[-n:] == lines[:n])
        repeated = next(overlaps, 0) if start - previous_end < 0.05 else 0
        yield Cue(start, end, " ".join(lines[repeated:]))
        previous, previous_end = lines, end
