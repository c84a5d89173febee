"""The papers' ablations on YouwikiHow's real articles and test times, with synthetic features.

While a step is shown, its clips point along a fixed projection of its sentence's vector, in
noise. Test videos show their steps at the true times. Training videos have no times, so theirs
are drawn at random, and the models never see them.

usage: python -m benchmarks.planted YOUWIKIHOW SCRATCH [ROW ...]
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from wsag_cli import load_model
from wsag_cli.datasets.pair import Pair, Segments
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.evaluation.scoring import predict_all, score_all
from wsag_cli.evaluation.summary import summarise
from wsag_cli.features.extractor import Extractor
from wsag_cli.files import write_file
from wsag_cli.models.encoded import encode_sentences, unit
from wsag_cli.training.job import Job

TRAIN_TASKS, VIDEOS_PER_TASK, TEST_STRIDE = 400, 8, 8
WIDTH, ROWS, NOISE = 24, 96, 0.12
SMALL = "hidden=32 epochs=2 batch_size=8 learning_rate=1e-3 decay=cosine warm_up=0.5"

_SCALES = ("1", "2", "4", "1,2", "1,4", "2,4")
MODELS = {
    "Random guess": "random",
    "Blind, levels unknown": "even-clips-all",
    "Blind, steps only": "even-clips",
    "Baseline": "mil",
    "DualMIL": "dualmil",
    "MVTCL": "mvtcl",
    "MIL-XE": "mil-xe",
    "WSTAN": "wstan",
    "+ Structure-NMS": "mil structure_nms=2",
    **{
        f"+ single-sentence, K={k}, δ={delta}": f"mil peak_kernel={k} peak_threshold={delta}"
        for k, delta in ((7, 0.9), (7, 0.7), (7, 0.5), (5, 0.5), (3, 0.5))
    },
    **{
        f"+ cross-sentence, α={a}": f"mil cross_weight=0.1 cross_margin={a}" for a in (0.1, 0, -0.1)
    },
    **{f"Baseline, N={clips}": f"mil clips={clips}" for clips in (8, 12, 24)},
    "MCL alone": "mvtcl visual_scales=",
    "MSC alone": "mvtcl loss_scales=",
    "MSC alone, no suppression": "mvtcl loss_scales= suppression=false",
    **{f"MSC alone, scales {each}": f"mvtcl loss_scales= visual_scales={each}" for each in _SCALES},
    **{f"MVTCL, loss scales {each}": f"mvtcl loss_scales={each}" for each in _SCALES},
}


def invented_times(pair: Pair, random: np.random.Generator) -> list[Segments | None]:
    """Three steps in five are shown, roughly in order."""
    steps, duration = pair.article.steps, pair.source.duration or 1
    times: list[Segments | None] = [None] * len(pair.labels)
    for rank, step in enumerate(steps):
        if random.random() < 0.6:
            start = np.clip((rank + random.normal(0.5, 1)) / len(steps), 0, 0.9) * duration
            times[step] = ((start, start + random.uniform(0.02, 0.1) * duration),)
    return times


def planted_pairs(youwikihow: Path, scratch: Path) -> tuple[list[Pair], list[Pair]]:
    random, by_task = np.random.default_rng(0), dict[str, list[Pair]]()
    for pair in read_dataset(youwikihow, "train"):
        by_task.setdefault(pair.task, []).append(pair)
    tasks = list(by_task.values())[:: len(by_task) // TRAIN_TASKS][:TRAIN_TASKS]
    train = [pair for pairs in tasks for pair in pairs[:VIDEOS_PER_TASK]]
    test = read_dataset(youwikihow, "test")[::TEST_STRIDE]

    texts = sorted(
        {pair.article.texts[step] for pair in train + test for step in pair.article.steps}
    )
    meanings = np.stack([each.meaning for each in encode_sentences(texts, Extractor(), False)])
    main_axes = np.linalg.svd(meanings - meanings.mean(0), full_matrices=False)[0][:, :WIDTH]
    signal = dict(zip(texts, unit(main_axes), strict=True))

    def plant(pair: Pair) -> Pair:
        path = scratch / f"{pair.id}.npy"
        rows, edges = (
            random.normal(0, NOISE, (ROWS, WIDTH)),
            np.linspace(0, pair.source.duration, ROWS + 1),
        )
        times = pair.labels if pair.is_labelled else invented_times(pair, random)
        for text, segments in zip(pair.article.texts, times, strict=True):
            for start, end in segments or ():
                rows[(edges[1:] > start) & (edges[:-1] < end)] += signal[text]
        if not path.exists():
            np.save(path, rows.astype(np.float16))
        return replace(pair, source=replace(pair.source, features=path, encoder="unnamed"))

    return list(map(plant, train)), list(map(plant, test))


def measure(row: str, train: list[Pair], test: list[Pair], scratch: Path) -> str:
    model, *settings = MODELS[row].split()
    if not model.startswith(("random", "even")):
        changes = dict(each.split("=") for each in (*SMALL.split(), *settings))
        job = Job(
            train, scratch / f"{list(MODELS).index(row)}.safetensors", model=model, changes=changes
        )
        if not job.output.exists():
            write_file(job.output.with_suffix(".json"), json.dumps(list(job.run())))
        model = str(job.output)
    predictions = predict_all(load_model(model), test)
    scores, groundable = (summarise(score_all(test, predictions, only)) for only in (False, True))
    recalls = [scores["R@50"], scores["R@100"], scores["RC@50"], groundable["R@50"]]
    cells = [" / ".join(f"{each[t]:.1f}" for t in ("0.1", "0.3", "0.5")) for each in recalls]
    return f"| {row} | `{MODELS[row]}` | {' | '.join(cells)} |"


def main(youwikihow: str, scratch: str, *rows: str) -> None:
    Path(scratch).mkdir(parents=True, exist_ok=True)
    train, test = planted_pairs(Path(youwikihow), Path(scratch))
    print("| Row | Model and settings | R@50 | R@100 | RC@50 | R@50, only groundable |")
    print("|---" * 6 + "|")
    for row in rows or MODELS:
        print(measure(row, train, test, Path(scratch)), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
