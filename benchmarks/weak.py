"""The papers' models and baselines on real data, trained without times and scored on dev.

The last epoch is scored, so no times pick the checkpoint either.

usage: python -m benchmarks.weak TRAIN DEV GLOVE SCRATCH [SETTING=VALUE | MODEL] ...
"""

import sys
from dataclasses import replace
from pathlib import Path

from wsag_cli import WsagError, load_model
from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.evaluation.scoring import predict_all, score_all
from wsag_cli.evaluation.summary import summarise
from wsag_cli.training.job import Job

UNTRAINED = ("random", "even-spans", "zero-shot-max", "zero-shot-mean")
TRAINED = ("dualmil", "mvtcl", "mil-xe", "wstan", "two-stage")
SMALL = "hidden=48 lstm_width=64 batch_size=8 learning_rate=3e-4 epochs=8"


def scored(model: str, pairs: list[Pair]) -> str:
    scores = summarise(score_all(pairs, predict_all(load_model(model), pairs)))
    return f"{scores['R@1']['0.5']:.1f} / {scores['mIoU']:.1f}"


def main(train_file: str, dev_file: str, glove: str, scratch: str, *choices: str) -> None:
    changes = dict(each.split("=") for each in (*SMALL.split(), *choices) if "=" in each)
    train, dev = read_dataset(Path(train_file), "train"), read_dataset(Path(dev_file), "test")
    if "time_weight" not in changes:
        train = [replace(pair, labels=(None,) * len(pair.labels)) for pair in train]
    Path(scratch).mkdir(parents=True, exist_ok=True)
    print("| Model | Text encoder | R@1 at IoU 0.5 / mIoU |\n|---|---|---|")
    for model in [each for each in choices if "=" not in each] or (*UNTRAINED, *TRAINED):
        encoders = {"frozen": None, "GloVe": f"glove:{glove}"} if model in TRAINED else {"": None}
        for name, encoder in encoders.items():
            output = Path(scratch, f"{model}-{name}.safetensors")
            try:
                if name:
                    list(
                        Job(train, output, model=model, changes=changes, text_encoder=encoder).run()
                    )
                result = scored(str(output) if name else model, dev)
            except WsagError as error:
                result = f"cannot run: {error}"
            print(f"| `{model}` | {name} | {result} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
