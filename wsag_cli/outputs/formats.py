"""The table of output formats, and where each output goes."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from wsag_cli.errors import WsagError, naming
from wsag_cli.files import write_file
from wsag_cli.outputs import chapters, markdown, spreadsheet, subtitles
from wsag_cli.timeline.timeline import Timeline


@dataclass(frozen=True)
class Format:
    extension: str
    render: Callable[[Timeline], str]


def as_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _report(timeline: Timeline) -> str:
    from wsag_cli.outputs.report.page import report

    return report(timeline, Path(timeline.video.path))


FORMATS = {
    "json": Format("json", lambda timeline: as_json(timeline.to_json())),
    "html": Format("html", _report),
    "srt": Format("srt", subtitles.srt),
    "vtt": Format("vtt", subtitles.vtt),
    "youtube": Format("txt", chapters.youtube),
    "vtt-chapters": Format("chapters.vtt", chapters.vtt_chapters),
    "ffmetadata": Format("ffmetadata", chapters.ffmetadata),
    "jsonld": Format("jsonld", chapters.json_ld),
    "csv": Format("csv", spreadsheet.timeline_csv),
    "markdown": Format("md", markdown.markdown),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise WsagError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
    return FORMATS[name]


@dataclass(frozen=True)
class Output:
    path: Path
    format: Format

    @classmethod
    def parse(cls, text: str) -> "Output":
        """FILE, whose extension picks the format, or NAME:FILE."""
        name, _, file = text.partition(":")
        if name in FORMATS and file:
            return cls(Path(file).expanduser(), FORMATS[name])
        fitting = [each for each in FORMATS.values() if text.lower().endswith(f".{each.extension}")]
        if not fitting:
            raise WsagError(
                f"{text}: its extension names no format; write NAME:FILE, with NAME one of "
                + ", ".join(FORMATS)
            )
        return cls(Path(text), max(fitting, key=lambda each: len(each.extension)))

    def write(self, timeline: Timeline) -> None:
        with naming(self.path):
            content = self.format.render(timeline)
        write_file(self.path, content)


def write_all(outputs: Iterable[Output], timeline: Timeline) -> None:
    """A format that this timeline does not fit is reported after the others are written."""
    problems = []
    for output in outputs:
        try:
            output.write(timeline)
        except WsagError as error:
            problems.append(str(error))
    if problems:
        raise WsagError("; ".join(problems))
