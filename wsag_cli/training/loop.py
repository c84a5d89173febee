"""The training loop, for every family of models."""

import copy
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wsag_cli.errors import WsagError
from wsag_cli.evaluation.metrics import VideoScore
from wsag_cli.evaluation.summary import summarise
from wsag_cli.features.devices import has_bfloat16
from wsag_cli.features.recording import Recipe
from wsag_cli.files import write_file
from wsag_cli.models.base import Model
from wsag_cli.models.checkpoint import Checkpoint
from wsag_cli.models.trained import load_weights, weights_of
from wsag_cli.progress import SetDone, log, task
from wsag_cli.training.learner import Learner
from wsag_cli.training.processes import Processes

_MAX_GRADIENT_NORM = 2.0
_WARM_UP_STEPS = 40
_PLATEAU_EPOCHS = 5

Report = dict[str, Any]


def log_path(output: Path) -> Path:
    return output.with_suffix(".log.jsonl")


def resume_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.resume")


@dataclass
class _Progress:
    reports: list[Report] = field(default_factory=list)
    best_dev: float = -1.0
    lowest_loss: float = math.inf
    epochs_since_lowest: int = 0
    plateau_factor: float = 1.0


@dataclass
class Run:
    """All chance is drawn from the seed, the epoch and the pair's number.

    A resumed run, or one that is spread over processes, therefore sees the very same batches.
    """

    learner: Learner
    output: Path
    seed: int
    device: torch.device
    record: dict[str, Any]  # What identifies this run; it goes into the checkpoint.
    score_on_dev: Callable[[Model], list[VideoScore]] | None = None
    processes: Processes = field(default_factory=Processes)

    def __post_init__(self) -> None:
        self.schedule, self.progress = self.learner.schedule, _Progress()
        self.network = self.learner.network.to(self.device)
        self.kept = copy.deepcopy(self.network) if self.schedule.average_weights else self.network
        self.weights = list(self.network.parameters())
        groups: dict[float, list[torch.Tensor]] = {}
        for name, weight in self.network.named_parameters():
            groups.setdefault(self.learner.rate_of(name), []).append(weight)
        self.optimiser = torch.optim.AdamW(
            [{"params": weights, "share": share} for share, weights in groups.items()],
            weight_decay=self.schedule.weight_decay,
            fused=True,
        )
        self.batches = math.ceil(self.learner.size / self.schedule.batch_size)

    def epochs(self) -> Iterator[Report]:
        """Train, and report on each epoch. Only the first process writes and reports."""
        if resume_path(self.output).exists():
            self._resume()
        with task("Training", self.schedule.epochs * self.batches) as set_done:
            for epoch in range(len(self.progress.reports), self.schedule.epochs):
                self.learner.begin_epoch(epoch, self.kept)
                report = {"epoch": epoch + 1, **self._train_epoch(epoch, set_done)}
                self._watch_plateau(epoch, report["loss"])
                self.progress.reports.append(report)
                if self.processes.rank == 0:
                    self._keep_if_best(report)
                    self._save_progress()
                    yield report
        if self.processes.rank == 0:
            resume_path(self.output).unlink(missing_ok=True)

    def _train_epoch(self, epoch: int, set_done: SetDone) -> Report:
        self.network.train()
        order = np.random.default_rng([self.seed, epoch]).permutation(self.learner.size)
        totals: Counter[str] = Counter()
        for step, batch in enumerate(np.array_split(order, self.batches), epoch * self.batches):
            totals.update(self._accumulate_gradients(batch.tolist(), epoch))
            self._update_weights(step)
            set_done(step + 1)
        means = {name: round(float(total) / len(order), 5) for name, total in totals.items()}
        if not math.isfinite(means["loss"]):
            raise WsagError(
                f"the loss is {means['loss']} in epoch {epoch + 1}; lower learning_rate"
            )
        return means

    def _accumulate_gradients(self, batch: list[int], epoch: int) -> dict[str, Any]:
        self.optimiser.zero_grad()
        at_once = self.learner.pairs_at_once if self.device.type == "cpu" else len(batch)
        own = batch[self.processes.rank :: self.processes.count]
        mixed = self.schedule.mixed_precision and has_bfloat16(self.device)
        totals: dict[str, Any] = {"loss": torch.zeros((), device=self.device)}
        for first in range(0, len(own), at_once):
            draws = [
                (i, np.random.default_rng([self.seed, epoch, i + 1])) for i in own[first:][:at_once]
            ]
            # Every pair draws a seed, so that its chance does not depend on its place in the batch.
            seeds = [random.integers(2**63) for _, random in draws]
            torch.manual_seed(seeds[0])
            with torch.autocast(self.device.type, torch.bfloat16, enabled=mixed):
                losses = self.learner.losses(draws, epoch)
            loss = torch.stack(list(losses.values())).sum()
            (loss / len(batch)).backward()
            for name, value in {"loss": loss, **losses}.items():
                totals[name] = totals.get(name, 0) + value.detach()
        for weight in self.weights:
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        self.processes.add_up([totals["loss"], *gradients])
        # The parts of the loss are this process's alone, scaled up to the whole batch.
        return {k: v if k == "loss" else v * len(batch) / len(own) for k, v in totals.items()}

    @torch.no_grad()
    def _update_weights(self, step: int) -> None:
        steps, factor = self.schedule.epochs * self.batches, self.progress.plateau_factor
        if self.schedule.decay == "cosine":
            warm = min(1, (step + 1) / min(_WARM_UP_STEPS, steps / 5))
            factor = warm * (1 + math.cos(math.pi * step / steps)) / 2
        for group in self.optimiser.param_groups:
            group["lr"] = self.schedule.learning_rate * factor * group["share"]
        torch.nn.utils.clip_grad_norm_(self.weights, _MAX_GRADIENT_NORM)
        self.optimiser.step()
        if self.kept is not self.network:
            for average, weight in zip(
                self.kept.parameters(), self.network.parameters(), strict=True
            ):
                average.lerp_(weight, max(0.01, 1 / (1 + step / 8)))

    def _watch_plateau(self, epoch: int, loss: float) -> None:
        progress = self.progress
        progress.epochs_since_lowest += 1
        if loss < progress.lowest_loss or self.learner.stage(epoch) != self.learner.stage(
            epoch - 1
        ):
            progress.lowest_loss, progress.epochs_since_lowest = loss, 0
        elif self.schedule.decay == "plateau" and progress.epochs_since_lowest > _PLATEAU_EPOCHS:
            progress.plateau_factor, progress.epochs_since_lowest = progress.plateau_factor / 2, 0

    def _keep_if_best(self, report: Report) -> None:
        """Without dev data, the last epoch is the best."""
        is_last = report["epoch"] == self.schedule.epochs
        if not (is_last or (self.score_on_dev and report["epoch"] % self.schedule.dev_every == 0)):
            return
        model = self.learner.model(self.kept)
        if self.score_on_dev:
            videos = self.score_on_dev(model)
            scores = summarise(videos)
            report["dev"] = {"R@1": scores["R@1"]["0.5"], "mIoU": scores["mIoU"]}
            if report["dev"]["mIoU"] <= self.progress.best_dev:
                return
            self.progress.best_dev = report["dev"]["mIoU"]
            model = self.learner.calibrated(model, [v for each in videos for v in each.verdicts])
        report["saved"] = True
        replace(model.to_checkpoint(), training=self.record | {"kept": report}).write(self.output)

    def _save_progress(self) -> None:
        arrays = weights_of(self.network) | weights_of(self.kept, "kept.") | self.learner.state()
        for number, moments in self.optimiser.state_dict()["state"].items():
            arrays |= {f"optimiser.{number}.{k}": v.cpu().numpy() for k, v in moments.items()}
        state = Checkpoint("unfinished run", Recipe(), asdict(self.progress), arrays, self.record)
        write_file(
            log_path(self.output), "".join(json.dumps(r) + "\n" for r in self.progress.reports)
        )
        state.write(resume_path(self.output))

    def _resume(self) -> None:
        path = resume_path(self.output)
        state = Checkpoint.read(path)
        if state.training != json.loads(json.dumps(self.record)):
            raise WsagError(
                f"{path}: is an unfinished run with other data or settings; delete it to start anew"
            )
        self.progress = _Progress(**state.settings)
        load_weights(self.network, state.arrays)
        load_weights(self.kept, state.arrays, "kept.")
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for name, array in state.arrays.items():
            if name.startswith("optimiser."):
                _, number, moment = name.split(".")
                moments.setdefault(int(number), {})[moment] = torch.tensor(array)
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        self.learner.restore(state.arrays)
        log.info("Resuming after epoch %d", len(self.progress.reports))
