"""A DualMIL training step at the paper's size, against a plain dense float32 build.

usage: python -m benchmarks.training_step [DEVICE [PAIRS]]
"""

import copy
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from benchmarks.dense_dualmil import DenseNetwork
from wsag_cli.features.devices import choose_device, has_bfloat16
from wsag_cli.models.tan.network import TanNetwork, Text
from wsag_cli.models.tan.text import GloveLstm
from wsag_cli.training.presets import PRESETS
from wsag_cli.training.tan_learner import TanSettings

SENTENCES, DETAILS_PER_STEP, WORDS, FEATURES, ROUNDS = 20, 2.5, 12, 1024, 5


def main(device_name: str = "auto", count: str = "1") -> None:
    device, pairs, settings = choose_device(device_name), int(count), PRESETS["dualmil"]
    assert isinstance(settings, TanSettings)
    torch.manual_seed(0)
    random, words = np.random.default_rng(0), [f"w{number}" for number in range(1000)]
    glove = GloveLstm(settings.shape, words, random.normal(0, 0.4, (1000, 300)).astype(np.float16))
    fast = TanNetwork(settings.shape, FEATURES, glove)
    dense = DenseNetwork(copy.deepcopy(fast)).to(device)
    fast.to(device)
    family = DETAILS_PER_STEP + 1
    step_of = [int(np.ceil(index // family * family)) for index in range(SENTENCES)]
    sentences = ([" ".join(random.choice(words, WORDS)) for _ in step_of] for _ in range(2 * pairs))
    texts = [Text(each, step_of) for each in sentences]
    clips = torch.randn(2 * pairs, settings.shape.clips, FEATURES, device=device)
    pairings = [(2 * p + v, 2 * p + t) for p in range(pairs) for v, t in ((0, 0), (1, 0), (0, 1))]

    def step(network: torch.nn.Module, warm: bool, mixed: bool = False) -> float:
        network.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
            if network is fast:
                scores = list(fast(clips, texts, pairings).scores)
            else:
                scores = [dense(clips[video], texts[text]) for video, text in pairings]
            each_pair = (scores[first : first + 3] for first in range(0, len(scores), 3))
            losses = [
                v
                for own in each_pair
                for v in settings.objective.losses(own, step_of, warm).values()
            ]
        total = torch.stack(losses).sum()
        total.backward()
        return total.item()

    print("| Stage | Build | Seconds a pair | Speed-up | Loss |\n|---|---|---|---|---|")
    for stage, warm in (("warm-up", False), ("with the cross-sentence loss", True)):
        builds = {"dense float32": partial(step, dense, warm), "float32": partial(step, fast, warm)}
        if has_bfloat16(device):
            builds["mixed precision"] = partial(step, fast, warm, mixed=True)
        losses = {name: build() for name, build in builds.items()}
        rounds = [[_seconds(build) for build in builds.values()] for _ in range(ROUNDS)]
        medians = [statistics.median(times) / pairs for times in zip(*rounds, strict=True)]
        for name, seconds in zip(builds, medians, strict=True):
            print(
                f"| {stage} | {name} | {seconds:.4f} "
                f"| {medians[0] / seconds:.1f} | {losses[name]:.4f} |"
            )


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    main(*sys.argv[1:])
