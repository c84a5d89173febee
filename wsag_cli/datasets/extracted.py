"""Writing a dataset's features to a folder that is itself a dataset."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wsag_cli.datasets.jsonl import VERSION, read_rows, to_row
from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.reader import INDEX
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Source, Use
from wsag_cli.files import check_output, make_folder, safe_name, write_file
from wsag_cli.progress import track


def extract_video(
    video: Path, folder: Path, extractor: Extractor, use: Use, language: str | None
) -> None:
    """The line has no article yet, unless an earlier line with this id had one."""
    check_destination(folder, [Source(video)], [video.stem], [])
    row = {"version": VERSION, "id": video.stem}
    _add_rows(folder, [_extract(row, Source(video), folder, extractor, use, language)])


def extract_pairs(
    pairs: Sequence[Pair], folder: Path, extractor: Extractor, use: Use, language: str | None
) -> None:
    rows = [
        _extract(to_row(p), p.source, folder, extractor, use, language)
        for p in track("Extracting", pairs)
    ]
    _add_rows(folder, rows)


def check_destination(
    folder: Path, sources: list[Source], ids: list[str], inputs: list[Path]
) -> None:
    make_folder(folder)
    check_output(folder / INDEX, inputs)
    for source, name in zip(sources, ids, strict=True):
        check_output(folder / f"{safe_name(name)}.npy", [source.features])


def _extract(
    row: dict[str, Any],
    source: Source,
    folder: Path,
    extractor: Extractor,
    use: Use,
    language: str | None,
) -> dict[str, Any]:
    text = " ".join(each["text"] for each in row.get("sentences", []))
    recording = extractor.record(source, text, use, language)
    row = row | {"duration": recording.duration}
    if use != "picture":
        row["cues"] = recording.cues
    if recording.picture is not None:
        buffer, file = io.BytesIO(), f"{safe_name(row['id'])}.npy"
        np.save(buffer, recording.picture)
        write_file(folder / file, buffer.getvalue())
        row |= {"features": file, "encoder": extractor.recipe.picture_encoder}
    return row


def _add_rows(folder: Path, rows: list[dict[str, Any]]) -> None:
    index = folder / INDEX
    kept = read_rows(index, lambda _, row: row) if index.exists() else {}
    for row in rows:
        kept[row["id"]] = kept.get(row["id"], {}) | row
    write_file(index, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in kept.values()))
