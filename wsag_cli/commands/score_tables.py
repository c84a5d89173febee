"""Scores as tables: a column for each model."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.table import Table

from wsag_cli.commands.terminal import emit, plain, show
from wsag_cli.evaluation.summary import Scores
from wsag_cli.outputs.formats import as_json
from wsag_cli.outputs.markdown import escaped
from wsag_cli.outputs.spreadsheet import as_csv

Path = tuple[str, ...]

_PAPERS_THRESHOLDS = ("0.1", "0.3", "0.5")
_MEASURES: dict[str, Path] = {
    "videos scored": ("videos",),
    "videos missing": ("missing",),
    **{f"R@1 IoU {each}": ("R@1", each) for each in ("0.3", "0.5", "0.7")},
    "mIoU": ("mIoU",),
    "shown: AUC": ("shown", "auc"),
    "shown: kept": ("shown", "kept"),
    "absent: flagged": ("shown", "flagged"),
    "calibration error": ("shown", "ece"),
    **{
        f"{name} IoU {each}": (name, each)
        for name in ("R@50", "R@100", "mAP", "RC@50", "RC@100")
        for each in _PAPERS_THRESHOLDS
    },
    "details in top 50": ("details@50",),
    "details in top 100": ("details@100",),
    "order agreement": ("order_agreement",),
}
_BY_TASK = (
    "videos scored",
    "R@1 IoU 0.5",
    "mIoU",
    "R@50 IoU 0.5",
    "mAP IoU 0.5",
    "order agreement",
)


def print_scores(scores: dict[str, Scores], format: str) -> None:
    if format == "json":
        emit(as_json(scores))
    elif format == "csv":
        emit(as_csv(_flat_rows(scores)))
    elif format == "markdown":
        emit("\n".join(map(_markdown, _tables(scores))))
    else:
        show(*map(_rich, _tables(scores)), plain("Percent, with 95% bootstrap intervals.", "dim"))


def _tables(scores: dict[str, Scores]) -> Iterator[list[list[str]]]:
    rows = [
        [name, *(_cell(each, path) for each in scores.values())] for name, path in _MEASURES.items()
    ]
    yield [["", *scores], *(row for row in rows if set(row[1:]) != {"-"})]
    tasks = sorted({task for each in scores.values() for task in each.get("tasks", ())})
    rows = [
        [task, model, *(_cell(each["tasks"][task], _MEASURES[name]) for name in _BY_TASK)]
        for task in tasks
        for model, each in scores.items()
    ]
    if rows:
        yield [["task", "model", *_BY_TASK], *rows]


def _flat_rows(scores: dict[str, Scores]) -> Iterator[list[Any]]:
    yield ["model", "task", "measure", "value", "low", "high"]
    for model, overall in scores.items():
        for task, each in [("", overall), *overall.get("tasks", {}).items()]:
            for name, path in _MEASURES.items():
                if (value := _find(each, path)) is not None:
                    yield [
                        model,
                        task,
                        name,
                        value,
                        *(_find(each, ("intervals", *path)) or ("", "")),
                    ]


def _find(scores: Any, path: Path) -> Any:
    for key in path:
        scores = (scores or {}).get(key)
    return scores


def _cell(scores: Scores, path: Path) -> str:
    value, interval = _find(scores, path), _find(scores, ("intervals", *path))
    if not isinstance(value, float):
        return "-" if value is None else str(value)
    has_spread = interval and interval[0] != interval[1]
    return f"{value:.1f}" + (" ({:.1f}-{:.1f})".format(*interval) if has_spread else "")


def _rich(rows: list[list[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for heading in rows[0]:
        table.add_column(plain(heading), overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(plain, row))
    return table


def _markdown(rows: list[list[str]]) -> str:
    cells = [[cell if cell == "-" else escaped(cell) for cell in row] for row in rows]
    return "".join(
        f"| {' | '.join(row)} |\n" for row in [cells[0], ["---"] * len(rows[0]), *cells[1:]]
    )
