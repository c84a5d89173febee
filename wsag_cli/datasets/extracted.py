"""Writing features to a folder that is itself a dataset."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wsag_cli.datasets.jsonl import read_rows
from wsag_cli.datasets.reader import INDEX
from wsag_cli.features.cache import Cache
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recipe, Source, Use
from wsag_cli.files import check_output, make_folder, safe_name, write_file

Row = dict[str, Any]


class Entry(NamedTuple):
    row: Row  # A dataset's line, without its source.
    source: Source


@dataclass(frozen=True)
class Extraction:
    folder: Path
    recipe: Recipe
    use: Use
    language: str | None
    encoding: str | None
    device: str
    cache: bool
    exact: bool

    def prepare(self, entries: Sequence[Entry], dataset: Path) -> None:
        make_folder(self.folder)
        check_output(self.folder / INDEX, [dataset, dataset / INDEX])
        for row, source in entries:
            check_output(self.folder / _file_name(row), [source.features])

    def __call__(self, entry: Entry) -> Row:
        """Write the picture's features, and return the line that names them."""
        text = " ".join(each["text"] for each in entry.row.get("sentences", []))
        recording = _extractor(self).record(entry.source, text, self.use, self.language)
        row = entry.row | {"duration": recording.duration}
        if self.use != "picture":
            row["cues"] = recording.cues
        if recording.picture is not None:
            buffer = io.BytesIO()
            np.save(buffer, recording.picture)
            write_file(self.folder / _file_name(row), buffer.getvalue())
            row |= {"features": _file_name(row), "encoder": self.recipe.picture_encoder}
        return row

    def add_to_index(self, rows: Iterable[Row]) -> None:
        """Earlier lines stay, and one with the same id keeps what the new one does not say."""
        index = self.folder / INDEX
        kept = read_rows(index, lambda _, row: row) if index.exists() else {}
        for row in rows:
            kept[row["id"]] = kept.get(row["id"], {}) | row
        if kept:
            write_file(
                index, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in kept.values())
            )


@cache
def _extractor(extraction: Extraction) -> Extractor:
    return Extractor(
        extraction.recipe, extraction.device, Cache(extraction.cache), extraction.exact
    )


def _file_name(row: Row) -> str:
    return f"{safe_name(row['id'])}.npy"
