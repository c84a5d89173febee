"""A batch: what is left to do, and the summary of what was done."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from wsag_cli.batch.order import Order, Row
from wsag_cli.batch.pool import Pool
from wsag_cli.datasets.pair import Pair
from wsag_cli.errors import WsagError
from wsag_cli.files import check_output, make_folder, safe_name, write_file
from wsag_cli.media.subtitles import subtitles_beside
from wsag_cli.outputs.formats import as_json
from wsag_cli.outputs.spreadsheet import as_csv
from wsag_cli.progress import log

COLUMNS = ("id", "status", "certainty", "steps", "missing", "doubtful", "unrelated", "reason")
SUMMARIES = ("summary.csv", "summary.json")
_RECEIPTS = ".done"


def run_batch(
    order: Order, pairs: Sequence[Pair], unread: dict[str, str], pool: Pool, dataset: Path
) -> list[Row]:
    """Rows for all pairs: the failed ones, then the least certain. `unread` have failed already."""
    make_folder(order.folder / _RECEIPTS)
    for name in SUMMARIES:
        check_output(order.folder / name, [dataset])
    inputs = {file.resolve() for pair in pairs for file in pair.files} | {dataset.resolve()}
    rows = [_failed(name, reason) for name, reason in unread.items()]
    fingerprints, waiting, taken = {}, [], set(SUMMARIES)
    for pair in pairs:
        try:
            _claim_outputs(order, pair, inputs, taken)
            fingerprints[pair.id] = order.fingerprint(pair)
        except WsagError as error:
            rows.append(_failed(pair.id, str(error)))
            continue
        if row := _earlier_row(order, pair, fingerprints[pair.id]):
            rows.append(row)
        else:
            _receipt(order, pair).unlink(missing_ok=True)
            waiting.append(pair)
    log.info("%d of %d pairs to do", len(waiting), len(pairs) + len(unread))
    for pair, result, reason in pool.run("Grounding", order, waiting):
        if reason:
            rows.append(_failed(pair.id, reason))
            continue
        rows.append(dict.fromkeys(COLUMNS) | {"id": pair.id, "status": "done"} | result)
        receipt = {"fingerprint": fingerprints[pair.id], "formats": order.formats, "row": rows[-1]}
        write_file(_receipt(order, pair), json.dumps(receipt))
    rows.sort(key=lambda row: (row["status"] == "done", row["certainty"] or 0, row["id"]))
    write_file(order.folder / SUMMARIES[0], as_csv([COLUMNS, *(row.values() for row in rows)]))
    write_file(order.folder / SUMMARIES[1], as_json(rows))
    return rows


def _failed(name: str, reason: str) -> Row:
    log.warning("%s failed: %s", name, reason)
    return dict.fromkeys(COLUMNS) | {"id": name, "status": "failed", "reason": reason}


def _claim_outputs(order: Order, pair: Pair, inputs: set[Path], taken: set[str]) -> None:
    video = pair.source.video
    narration = subtitles_beside(video) if video and video.parent == order.folder else []
    for output in order.outputs(pair.id):
        if output.path.resolve() in inputs or output.path in narration:
            raise WsagError(f"{output.path}: is one of the inputs, and would be overwritten")
        # Some file systems ignore case.
        if output.path.name.casefold() in taken:
            raise WsagError(f"{output.path}: is the name of another output; change this id")
        taken.add(output.path.name.casefold())


def _receipt(order: Order, pair: Pair) -> Path:
    return order.folder / _RECEIPTS / f"{safe_name(pair.id)}.json"


def _earlier_row(order: Order, pair: Pair, fingerprint: str) -> Row | None:
    with suppress(OSError, ValueError, KeyError):
        receipt = json.loads(_receipt(order, pair).read_bytes())
        is_current = receipt["fingerprint"] == fingerprint and set(order.formats) <= set(
            receipt["formats"]
        )
        if is_current and all(output.path.exists() for output in order.outputs(pair.id)):
            return receipt["row"]
    return None
