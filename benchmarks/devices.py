"""Whether a GPU gives the processor's results, and how much sooner.

The picture encoder is randomly initialised at SigLIP 2's size, and its frames are noise.

usage: python -m benchmarks.devices DEVICE DATASET
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import SiglipConfig, SiglipModel

from wsag_cli import load_model
from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.features.picture import load_picture_encoder
from wsag_cli.training.job import Job


def picture(folder: Path, device: str) -> Callable[[], np.ndarray]:
    encoder = load_picture_encoder(str(folder), torch.device(device))
    clips = np.random.default_rng(0).integers(256, size=(128, 1, 224, 224, 3), dtype=np.uint8)
    return lambda: np.stack(list(encoder.embed_clips(clips)))


def confidences(model: str, pairs: list[Pair], device: str) -> Callable[[], np.ndarray]:
    grounder = load_model(model, device=device, cache=False)
    return lambda: np.concatenate(
        [grounder.predict(p.id, p.article, p.source).shown for p in pairs]
    )


def training(model: str, pairs: list[Pair], folder: Path, device: str) -> Callable[[], np.ndarray]:
    changes = {"epochs": "2", "batch_size": "32"} | (
        {"dropout": "0", "topic_dropout": "0"} if model == "aligner" else {}
    )
    job = Job(pairs, folder / f"{model}.safetensors", model=model, changes=changes, device=device)
    return lambda: np.array([report["loss"] for report in job.run()])


def main(device: str, dataset: str) -> None:
    pairs, folder = read_dataset(Path(dataset), "train")[:32], Path(tempfile.mkdtemp())
    SiglipModel(SiglipConfig()).save_pretrained(folder)
    colours = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(colours))
    trained = {name: str(folder / f"{name}.safetensors") for name in ("aligner", "mvtcl")}
    cases = {
        "128 frames (unit vectors)": partial(picture, folder),
        **{f"train {m}, 64 pairs (losses)": partial(training, m, pairs, folder) for m in trained},
        **{
            f"{m}, 32 narrations (confidences)": partial(confidences, p, pairs)
            for m, p in trained.items()
        },
    }
    print(f"| Work | cpu, s | {device}, s | Speed-up | Largest difference |\n|---|---|---|---|---|")
    for name, prepare in cases.items():
        seconds, results = [], []
        for work in map(prepare, ("cpu", device)):
            work()
            start = time.perf_counter()
            results.append(work().astype(float))
            seconds.append(time.perf_counter() - start)
        difference = np.abs(results[0] - results[1]).max()
        print(
            f"| {name} | {seconds[0]:.2f} | {seconds[1]:.2f} "
            f"| {seconds[0] / seconds[1]:.1f} | {difference:.4f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
