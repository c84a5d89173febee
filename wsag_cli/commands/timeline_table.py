"""A Timeline as a table for the terminal."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from rich import box
from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wsag_cli.commands.terminal import plain
from wsag_cli.outputs.clock import clock, clock_range
from wsag_cli.timeline.timeline import GroundedSentence, Timeline


@dataclass
class _Bar:
    """The whole video from left to right, as wide as its column, marked where the sentence is."""

    sentence: GroundedSentence
    duration: float

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        width, is_step = options.max_width, self.sentence.parent is None
        mark = ("#" if is_step else "=") if options.ascii_only else ("█" if is_step else "▬")
        cells = [("." if options.ascii_only else "·", "dim")] * width
        for segment in self.sentence.segments:
            first = min(round(segment.start / self.duration * width), width - 1)
            last = max(round(segment.end / self.duration * width), first + 1)
            cells[first:last] = [(mark, "yellow" if self.sentence.is_doubtful else "green")] * (
                last - first
            )
        yield Text.assemble(*cells)


def timeline_view(timeline: Timeline) -> Iterator[RenderableType]:
    table = Table(
        Column("#", no_wrap=True),
        Column("Sentence", ratio=2, overflow="fold"),
        Column("When", no_wrap=True),
        Column("Shown", justify="right", no_wrap=True),
        Column(f"0:00 to {clock(timeline.video.duration)}", ratio=1, no_wrap=True),
        title=plain(timeline.title, "bold") if timeline.title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        expand=True,
    )
    section = None
    for number, sentence in timeline.numbered():
        if sentence.section and sentence.section != section:
            table.add_row("", plain(sentence.section, "bold cyan"))
        section = sentence.section
        bar = _Bar(sentence, timeline.video.duration)
        text = plain(sentence.text, "" if sentence.parent is None else "italic")
        cells = (number, text, _when(sentence), f"{math.floor(100 * sentence.confidence)}%", bar)
        table.add_row(*cells, style="" if sentence.shown else "dim")
    yield table
    yield plain(_summary(timeline), "dim")


def _when(sentence: GroundedSentence) -> str:
    spans = (clock_range(each.start, each.end) for each in sentence.segments)
    return "\n".join(span + " ?" * sentence.is_doubtful for span in spans) or "not shown"


def _summary(timeline: Timeline) -> str:
    sources = {"picture": "the picture", "speech": f"the speech from {timeline.narration}"}
    used = " and ".join(sources[kind] for kind in timeline.used) or "neither picture nor speech"
    shown = sum(step.shown for step in timeline.steps)
    doubt = ' A "?" marks a doubtful place.' * any(each.is_doubtful for each in timeline.sentences)
    return f"{shown} of {len(timeline.steps)} steps shown. Used {used}.{doubt}"
