"""What every model offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recipe, Recording
from wsag_cli.models.checkpoint import Checkpoint
from wsag_cli.timeline.spans import Prediction


@dataclass
class Model(ABC):
    recipe: Recipe = field(default_factory=Recipe)

    @property
    def takes_any_joint_encoder(self) -> bool:
        """True if it reads only how well the picture matches the text, and not the vectors."""
        return self.recipe.picture_encoder is not None

    @abstractmethod
    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        """`extractor` follows this model's recipe, and made `recording`."""


@dataclass
class TrainedModel(Model):
    @abstractmethod
    def to_checkpoint(self) -> Checkpoint: ...
