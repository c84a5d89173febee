"""What the training loop needs from a family of models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from wsag_cli.datasets.pair import Pair
from wsag_cli.features.recording import Recording
from wsag_cli.models.base import TrainedModel
from wsag_cli.training.settings import Schedule

Observed = tuple[Pair, Recording]


@dataclass(frozen=True)
class Extras:
    """Files that some models learn from besides the dataset."""

    stills: Path | None = None
    glove: str | None = None


class Learner(ABC):
    network: nn.Module
    schedule: Schedule
    size: int  # The number of training pairs.
    pairs_at_once = 1  # On a processor, where padding costs as much as real work.

    def begin_epoch(self, epoch: int, network: nn.Module) -> None:  # noqa: B027
        """`network` has the weights that would be saved now."""

    def rate_of(self, name: str) -> float:
        """The share of the learning rate that the weight with this name gets."""
        return 1

    def stage(self, epoch: int) -> int:
        """Losses of different stages cannot be compared."""
        return 0

    @abstractmethod
    def losses(self, draws: Sequence[tuple[int, Generator]], epoch: int) -> dict[str, Tensor]:
        """Named losses, summed over the pairs with these numbers. Each pair has its own chance."""

    @abstractmethod
    def model(self, network: nn.Module) -> TrainedModel: ...

    def calibrated(self, model: TrainedModel, verdicts: list[tuple[float, bool]]) -> TrainedModel:
        """The model to save, given its confidence in each dev sentence and the truth."""
        return model

    def state(self) -> dict[str, np.ndarray]:
        """What else must be kept for a run to resume exactly."""
        return {}

    def restore(self, state: dict[str, np.ndarray]) -> None:  # noqa: B027
        """Take back what `state` gave."""
