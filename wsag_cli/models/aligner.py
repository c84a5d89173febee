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
from wsag_cli.models.evidence import batch_of, gather_evidence, with_support
from wsag_cli.models.focus import focused
from wsag_cli.models.projection import Projection
from wsag_cli.models.span_grid import choose_spans
from wsag_cli.models.trained import load_weights, weights_of
from wsag_cli.timeline.spans import Prediction


@dataclass
class Aligner(TrainedModel):
    network: AlignerNetwork = field(kw_only=True)
    projection: Projection | None = None
    calibration: tuple[float, float] = (1, 0)  # Scale and shift of "shown", under a narration.

    @property
    def takes_any_joint_encoder(self) -> bool:
        return super().takes_any_joint_encoder and self.projection is None

    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        encoded = encode(article, recording, extractor)
        if self.projection:  # It was trained on videos like this one, however long they are.
            return self.align(self.projection.apply(encoded), extractor.device)
        return focused(lambda part: self.align(part, extractor.device), encoded)

    @torch.no_grad()
    def align(self, encoded: Encoded, device: torch.device) -> Prediction:
        evidence = gather_evidence(encoded)
        scores = self.network.to(device).eval()(batch_of([evidence]).to(device))
        spans, active, shown = (each[0].cpu() for each in scores[:3])
        scale, shift = (1, 0) if encoded.speech is None else self.calibration
        confidence = (scale * shown + shift).sigmoid()
        chosen = choose_spans(
            spans, confidence, active.sigmoid(), encoded.step_of, encoded.duration
        )
        return with_support(chosen, evidence, encoded.duration)

    def to_checkpoint(self) -> Checkpoint:
        arrays = weights_of(self.network) | (asdict(self.projection) if self.projection else {})
        settings = {"shape": asdict(self.network.shape), "calibration": self.calibration}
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
            checkpoint.recipe, projection, checkpoint.settings["calibration"], network=network
        )
