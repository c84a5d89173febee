"""What `wsag check` found, for people and as JSON."""

from rich.table import Column, Table

from wsag_cli.commands.terminal import emit, plain, show
from wsag_cli.outputs.clock import clock_range
from wsag_cli.outputs.formats import as_json
from wsag_cli.timeline.coverage import Coverage
from wsag_cli.timeline.timeline import Timeline

UNRELATED = "No step was found surely: the article may be unrelated to this video."


def print_findings(timeline: Timeline, coverage: Coverage, format: str) -> None:
    numbered = timeline.numbered()
    kinds = {
        "missing": coverage.missing,
        "out_of_order": coverage.out_of_order,
        "repeated": coverage.repeated,
    }
    if format == "json":
        steps = {
            kind: [
                {"sentence": i, "step": int(numbered[i][0]), "text": numbered[i][1].text}
                for i in found
            ]
            for kind, found in kinds.items()
        }
        gaps = [{"start": start, "end": end} for start, end in coverage.undescribed]
        verdict = {"passed": coverage.passed, "unrelated": coverage.unrelated}
        emit(as_json(verdict | steps | {"undescribed": gaps, "timeline": timeline.to_json()}))
        return
    table = Table.grid(
        Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2)
    )
    for kind, found in kinds.items():
        for number, step in (numbered[index] for index in found):
            when = ", ".join(clock_range(each.start, each.end) for each in step.segments)
            label = plain(kind.replace("_", " "), "red" if kind == "missing" else "yellow")
            table.add_row(
                label, when or f"{step.confidence:.0%} likely", plain(f"{number}. {step.text}")
            )
    for start, end in coverage.undescribed:
        table.add_row(
            plain("undescribed", "dim"), clock_range(start, end), "No step describes this."
        )
    count = (
        f"{len(coverage.steps) - len(coverage.missing)} of {len(coverage.steps)} steps are covered."
    )
    summary = (
        f"{'Passed' if coverage.passed else 'Failed'}: {count} {UNRELATED * coverage.unrelated}"
    )
    show(*[table][: table.row_count], plain(summary.strip(), "bold"))
