"""A trained backbone as a model: DualMIL, MVTCL, WSTAN, MIL-XE or the two-stage method."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from wsag_cli.article.article import Article
from wsag_cli.errors import WsagError
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.models.base import TrainedModel
from wsag_cli.models.checkpoint import Checkpoint
from wsag_cli.models.encoded import unit
from wsag_cli.models.proposals import clip_features, joint_vectors, select_proposals
from wsag_cli.models.tan.network import TanNetwork, Text
from wsag_cli.models.tan.shape import TanShape
from wsag_cli.models.tan.text import FineTuned, Frozen, GloveLstm, SentenceEncoder
from wsag_cli.models.trained import load_weights, weights_of
from wsag_cli.models.zero_shot import groundable
from wsag_cli.timeline.spans import Prediction
from wsag_cli.timeline.structure_nms import structure_nms

_CELLS_AT_ONCE = 40_000_000  # Sentences × proposals × channels.


@dataclass(kw_only=True)
class Tan(TrainedModel):
    shape: TanShape
    widths: dict[str, int]  # Of the "picture" and "speech" features, in the order they are joined.
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    network: TanNetwork | None = None  # Built from `arrays` at first use, as it may need encoders.
    foreign: tuple[float, float] = (0, 1)  # Mean and deviation of unrelated sentences' best logit.

    @property
    def takes_any_joint_encoder(self) -> bool:
        return False

    def built(self, extractor: Extractor) -> TanNetwork:
        if self.network is None:
            glove = None
            if "words" in self.arrays:
                glove = json.loads(self.arrays["words"].tobytes()), self.arrays["vectors"]
            text = sentence_encoder(self.shape, extractor, glove)
            network = TanNetwork(self.shape, sum(self.widths.values()), text)
            load_weights(network, self.arrays)
            self.network = network
        return self.network.to(extractor.device)

    @torch.no_grad()
    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        network, shape = self.built(extractor).eval(), self.shape
        features = clip_features(recording, extractor, shape.clips)
        clips = torch.from_numpy(join_features(features, self.widths, shape)).to(extractor.device)
        whole = Text(article.texts, article.step_of)
        scores, best = [], []
        at_once = max(1, _CELLS_AT_ONCE // (shape.clips**2 * shape.hidden // 2))
        for first in range(0, len(whole.sentences), at_once):
            own = list(range(len(whole.sentences)))[first : first + at_once]
            steps = sorted({whole.step_of[each] for each in own} - set(own))
            maps = network(clips[None], [whole.take(steps + own)], [(0, 0)])
            scores.append(maps.scores[0][len(steps) :])
            best.append(maps.logits[0][len(steps) :].amax(1))
        spans = select_proposals(torch.cat(scores).cpu().numpy(), shape.clips, recording.duration)
        mean, deviation = self.foreign
        shown = (2 * (torch.cat(best) - mean) / deviation - 1).sigmoid().cpu().double().numpy()
        if shape.first_stage:
            kept = groundable(joint_vectors(article.texts, features, extractor), shape.first_stage)
            spans = spans[np.isin(spans[:, 0], kept)]
            shown *= np.isin(range(len(shown)), kept)
        return Prediction(
            structure_nms(spans, shape.structure_nms) if shape.structure_nms else spans, shown
        )

    def to_checkpoint(self) -> Checkpoint:
        assert self.network
        arrays = weights_of(self.network)
        if isinstance(text := self.network.text, GloveLstm):
            words = np.frombuffer(json.dumps(text.words).encode(), np.uint8)
            arrays |= {"words": words, "vectors": text.vectors}
        settings = {"shape": asdict(self.shape), "widths": self.widths, "foreign": self.foreign}
        return Checkpoint("tan", self.recipe, settings, arrays)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> "Tan":
        settings: dict[str, Any] = checkpoint.settings | {
            "shape": TanShape(**checkpoint.settings["shape"])
        }
        return cls(checkpoint.recipe, arrays=checkpoint.arrays, **settings)


def sentence_encoder(
    shape: TanShape, extractor: Extractor, glove: tuple[list[str], np.ndarray] | None
) -> SentenceEncoder:
    if glove:
        return GloveLstm(shape, *glove)
    return FineTuned(extractor) if shape.fine_tune_text else Frozen(extractor)


def join_features(
    features: dict[str, np.ndarray], widths: dict[str, int], shape: TanShape
) -> np.ndarray:
    """The kinds of evidence side by side [clips, width], with zeros for one that is missing."""
    parts = []
    for kind, width in widths.items():
        part = features.get(kind, np.zeros((shape.clips, width), np.float32))
        if part.shape[1] != width:
            raise WsagError(f"its features are {part.shape[1]} wide, and the model's are {width}")
        parts.append(
            unit(part - part.mean(0)) if kind == "picture" and shape.centre_picture else part
        )
    return np.hstack(parts, dtype=np.float32)
