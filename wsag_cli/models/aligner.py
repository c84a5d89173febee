"""The default model."""

from dataclasses import asdict, dataclass, field

import torch

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.models.aligner_network import AlignerNetwork, AlignerShape
from wsag_cli.models.base import TrainedModel
from wsag_cli.models.checkpoint import Checkpoint
from wsag_cli.models.encoded import Encoded, encode
from wsag_cli.models.evidence import batch_of, gather_evidence
from wsag_cli.models.projection import Projection
from wsag_cli.models.span_grid import choose_spans
from wsag_cli.models.trained import load_weights, weights_of
from wsag_cli.timeline.spans import Prediction


@dataclass
class Aligner(TrainedModel):
    network: AlignerNetwork = field(kw_only=True)
    projection: Projection | None = None
    shown_shift: float = 0.0  # Added to the logit of being shown.

    @property
    def takes_any_joint_encoder(self) -> bool:
        return super().takes_any_joint_encoder and self.projection is None

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        encoded = encode(article, recording, extractor)
        return self.align(
            self.projection.apply(encoded) if self.projection else encoded, extractor.device
        )

    @torch.no_grad()
    def align(self, encoded: Encoded, device: torch.device) -> Prediction:
        scores = self.network.to(device).eval()(batch_of([gather_evidence(encoded)]).to(device))
        spans, active, shown = (each[0].cpu() for each in scores[:3])
        return choose_spans(
            spans,
            (shown + self.shown_shift).sigmoid(),
            active.sigmoid(),
            encoded.step_of,
            encoded.duration,
        )

    def to_checkpoint(self) -> Checkpoint:
        arrays = weights_of(self.network) | (asdict(self.projection) if self.projection else {})
        settings = {"shape": asdict(self.network.shape), "shown_shift": self.shown_shift}
        return Checkpoint("aligner", self.recipe, settings, arrays)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> "Aligner":
        arrays, network = (
            checkpoint.arrays,
            AlignerNetwork(AlignerShape(**checkpoint.settings["shape"])),
        )
        load_weights(network, arrays)
        projection = Projection(arrays["picture"], arrays["text"]) if "text" in arrays else None
        return cls(
            checkpoint.recipe, projection, checkpoint.settings["shown_shift"], network=network
        )
