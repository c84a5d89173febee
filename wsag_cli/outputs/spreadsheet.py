"""CSV."""

import csv
import io
from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

from wsag_cli.timeline.timeline import Evidence, Timeline


def timeline_csv(timeline: Timeline) -> str:
    """A row for each segment, and one for each sentence that has none."""
    rows: list[list[Any]] = [
        [
            "step",
            "detail",
            "section",
            "text",
            "shown",
            "confidence",
            "start",
            "end",
            "score",
            "seen",
            "said",
            "words",
        ]
    ]
    for number, sentence in timeline.numbered():
        step, _, detail = number.partition(".")
        evidence = sentence.evidence or Evidence(False, False, "")
        about = [step, detail, sentence.section, sentence.text, sentence.shown, sentence.confidence]
        for times in [astuple(each) for each in sentence.segments] or [("", "", "")]:
            rows.append([*about, *times, *astuple(evidence)])
    return as_csv(rows)


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
