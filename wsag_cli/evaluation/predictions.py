"""Predictions as JSON Lines."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wsag_cli.datasets.jsonl import VERSION, read_rows
from wsag_cli.datasets.pair import Pair
from wsag_cli.errors import WsagError
from wsag_cli.files import is_number, write_file
from wsag_cli.progress import log
from wsag_cli.timeline.spans import Prediction


def write_predictions(path: Path, predictions: Mapping[str, Prediction]) -> None:
    lines = []
    for name, prediction in predictions.items():
        assert prediction.shown is not None
        spans = [[int(sentence), *rest] for sentence, *rest in prediction.spans.tolist()]
        row = {
            "version": VERSION,
            "id": name,
            "predictions": spans,
            "shown": prediction.shown.tolist(),
        }
        lines.append(json.dumps(row) + "\n")
    write_file(path, "".join(lines))


def read_predictions(path: Path, pairs: list[Pair]) -> dict[str, Prediction]:
    counts = {pair.id: len(pair.labels) for pair in pairs}
    rows = read_rows(
        path, lambda name, row: _prediction(row, counts[name]) if name in counts else None
    )
    known = {name: prediction for name, prediction in rows.items() if prediction}
    if not known:
        raise WsagError(f"{path}: none of its ids is in the dataset")
    if len(known) < len(rows):
        log.warning("%s: %d of its ids are not in the dataset", path, len(rows) - len(known))
    return known


def _prediction(row: dict[str, Any], sentences: int) -> Prediction:
    try:
        spans = np.array(row["predictions"], float).reshape(len(row["predictions"]), 4)
    except (KeyError, ValueError, TypeError) as error:
        raise WsagError('"predictions" must be [[sentence, start, end, score], ...]') from error
    valid = np.isfinite(spans).all(1) & (spans[:, 1] <= spans[:, 2])
    valid &= (spans[:, 0] >= 0) & (spans[:, 0] < sentences) & (spans[:, 0] == spans[:, 0].round())
    if not valid.all():
        raise WsagError(
            f"the prediction {row['predictions'][valid.argmin()]} needs a sentence from 0 to "
            f"{sentences - 1}, and finite numbers with start ≤ end"
        )
    shown = row.get("shown")
    if shown is None:
        return Prediction(spans)
    if not (
        isinstance(shown, list)
        and len(shown) == sentences
        and all(is_number(each) and 0 <= each <= 1 for each in shown)
    ):
        raise WsagError(f'"shown" must be {sentences} probabilities, one for each sentence')
    return Prediction(spans, np.array(shown, float))
