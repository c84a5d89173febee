"""The papers' models and baselines on real data, trained without times and scored on dev.

The last epoch is scored, so no times pick the checkpoint either. Checkpoints that are already in
SCRATCH are used again.

usage: python -m benchmarks.weak TRAIN DEV GLOVE SCRATCH [SETTING=VALUE | MODEL] ...
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from wsag_cli import Grounder, WsagError, load_model
from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.evaluation.scoring import predict_all, score_all
from wsag_cli.evaluation.summary import summarise
from wsag_cli.timeline.spans import Prediction
from wsag_cli.training.job import Job

UNTRAINED = ("random", "even-spans", "zero-shot-max", "zero-shot-mean")
TRAINED = ("dualmil", "mvtcl", "mil-xe", "wstan", "two-stage")
SMALL = "hidden=48 lstm_width=64 batch_size=8 learning_rate=3e-4 epochs=8"
MATCHED_VIDEOS = 40


def matches_own_article(grounder: Grounder, pairs: list[Pair]) -> float:
    """How often a video prefers its article to another task's, which is what training asks."""
    wins = []
    for index in range(0, len(pairs), max(1, len(pairs) // MATCHED_VIDEOS)):
        pair = pairs[index]
        other = next(each for each in pairs[index:] + pairs if each.task != pair.task)
        own, foreign = (grounder.predict(pair.id, p.article, pair.source) for p in (pair, other))
        wins.append(own.shown.mean() > foreign.shown.mean())
    return 100 * fmean(wins)


def in_corners(predictions: dict[str, Prediction], pairs: list[Pair], clips: int) -> float:
    """The share of best spans that are the first clip, the last clip or the whole video."""
    corners = ([0, 1], [clips - 1, clips], [0, clips])
    return 100 * fmean(
        (predictions[pair.id].spans[row, 1:3] / pair.source.duration * clips).round().tolist()
        in corners
        for pair in pairs
        for row in predictions[pair.id].best_rows().values()
    )


def cells(model: str, train: list[Pair], dev: list[Pair]) -> list[str]:
    grounder = load_model(model)
    predictions = predict_all(grounder, dev)
    scores = summarise(score_all(dev, predictions))
    placed = f"{scores['R@1']['0.5']:.1f} / {scores['mIoU']:.1f}"
    if model in UNTRAINED:
        return [placed, "", ""]
    matched = " / ".join(f"{matches_own_article(grounder, each):.0f}" for each in (train, dev))
    return [placed, matched, f"{in_corners(predictions, dev, grounder.model.shape.clips):.0f}"]


def main(train_file: str, dev_file: str, glove: str, scratch: str, *choices: str) -> None:
    changes = dict(each.split("=") for each in (*SMALL.split(), *choices) if "=" in each)
    train, dev = read_dataset(Path(train_file), "train"), read_dataset(Path(dev_file), "test")
    if "time_weight" not in changes:
        train = [replace(pair, labels=(None,) * len(pair.labels)) for pair in train]
    Path(scratch).mkdir(parents=True, exist_ok=True)
    print("| Model | Text | R@1 at IoU 0.5 / mIoU | Own article, train / dev | In corners |")
    print("|---" * 5 + "|")
    for model in [each for each in choices if "=" not in each] or (*UNTRAINED, *TRAINED):
        encoders = {"frozen": None, "GloVe": f"glove:{glove}"} if model in TRAINED else {"": None}
        for name, encoder in encoders.items():
            output = Path(scratch, f"{model}-{name}.safetensors")
            job = Job(train, output, model=model, changes=changes, text_encoder=encoder)
            try:
                if name and not output.exists():
                    list(job.run())
                result = cells(str(output) if name else model, train, dev)
            except WsagError as error:
                result = [f"cannot run: {error}", "", ""]
            print(f"| `{model}` | {name} | {' | '.join(result)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
