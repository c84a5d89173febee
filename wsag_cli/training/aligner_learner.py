"""Teaching the aligner: from times where there are any, and from its own guesses elsewhere."""

import copy
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wsag_cli.datasets.pair import Segments
from wsag_cli.errors import WsagError, require_positive
from wsag_cli.features.extractor import Extractor
from wsag_cli.models.aligner import Aligner
from wsag_cli.models.aligner_network import AlignerNetwork, AlignerShape
from wsag_cli.models.base import TrainedModel
from wsag_cli.models.encoded import encode, encode_sentences
from wsag_cli.models.evidence import batch_of, gather_evidence
from wsag_cli.models.ordered import decode_in_order
from wsag_cli.progress import track
from wsag_cli.timeline.spans import Prediction
from wsag_cli.training.aligner_losses import aligner_losses, drift_loss
from wsag_cli.training.edits import Edits, add_noise, edit, find_rewordings
from wsag_cli.training.example import Example
from wsag_cli.training.fit_projection import project_examples
from wsag_cli.training.learner import Extras, Learner, Observed
from wsag_cli.training.settings import Schedule
from wsag_cli.training.slideshows import Slideshows
from wsag_cli.training.stills import read_stills

_SURE = 0.35  # A guess with less confidence than this is not learnt from.


@dataclass(frozen=True)
class AlignerSettings:
    schedule: Schedule = field(
        default_factory=lambda: Schedule(batch_size=4, learning_rate=4e-3, mixed_precision=False)
    )
    shape: AlignerShape = field(default_factory=AlignerShape)
    edits: Edits = field(default_factory=Edits)
    speech_alone: float = 0.5  # How often a video with both kinds of evidence is shown with one.
    picture_alone: float = 0.22
    projection_noise: float = 0.6  # Against learning a few videos' projected features by heart.
    kept_on_dev: float = 0  # Shift the confidences until this share of shown sentences is kept.
    relabel_every: int = 15  # Epochs between guesses at the times of unlabelled pairs.
    trust_in_guesses: float = 0.15  # In fine-tuning; the rest holds on to the starting model.

    def __post_init__(self) -> None:
        require_positive(self, "relabel_every")
        for name in ("kept_on_dev", "trust_in_guesses"):
            if not 0 <= (share := getattr(self, name)) <= 1:
                raise WsagError(f"the setting {name} must be from 0 to 1, not {share}")


class AlignerLearner(Learner):
    def __init__(
        self,
        settings: AlignerSettings,
        observed: Iterable[Observed],
        extractor: Extractor,
        start: Aligner | None,
        extras: Extras,
    ) -> None:
        if extras.glove:
            raise WsagError(
                "the aligner needs a Hugging Face text encoder; GloVe is for the papers' models"
            )
        if extras.stills and not extractor.picture_is_joint:
            raise WsagError(f"{extras.stills}: stills need a CLIP or SigLIP encoder")
        stills = extras.stills and read_stills(extras.stills, extractor)
        observed = list(observed)
        if not observed:
            raise WsagError("no video has picture or speech to learn from")
        self.settings, self.extractor = settings, extractor
        self.schedule = settings.schedule.for_size(len(observed))
        self.size, self.is_new = len(observed), start is None
        self.originals = [
            Example(pair.task, encode(pair.article, recording, extractor), list(pair.labels))
            for pair, recording in track("Encoding", observed)
        ]
        self.unlabelled = [
            index for index, (pair, _) in enumerate(observed) if not pair.is_labelled
        ]
        self.slideshows = stills and Slideshows.from_stills(stills, extractor)
        if stills:
            for (pair, _), example in zip(observed, self.originals, strict=True):
                example.encoded.sentences[:] = encode_sentences(pair.article.texts, extractor, True)
        find_rewordings(self.originals)
        widths = {
            e.encoded.picture.shape[1] for e in self.originals if e.encoded.picture is not None
        }
        if len(widths) > 1:
            raise WsagError(f"the features have different widths: {sorted(widths)}")
        self.needs_projection = bool(widths) and not extractor.picture_is_joint

        self.projection = start.projection if start and self.needs_projection else None
        shape = replace(
            settings.shape, text_width=self.originals[0].encoded.sentences[0].vectors.shape[1]
        )
        self.network = start.network if start else AlignerNetwork(shape)
        self.teacher = start and copy.deepcopy(start.network).to(extractor.device).eval()
        self.calibration = start.calibration if start else (1.0, 0.0)
        self.examples: list[Example] = []

    def begin_epoch(self, epoch: int, network: nn.Module) -> None:
        # A model that was trained on times stays its own teacher: guesses of guesses drift.
        due = epoch == 0 or (self.is_new and epoch % self.settings.relabel_every == 0)
        if due and self.unlabelled:
            self._guess_times(None if self.is_new and epoch == 0 else self.model(network))
            self.examples = []
        if not self.examples:
            self.examples = self.originals
            if self.needs_projection:
                self.projection, self.examples = project_examples(self.originals)

    def _guess_times(self, teacher: Aligner | None) -> None:
        """The untrained decoder makes the first guesses; noisy edits let the student pass it."""
        examples = self.examples or self.originals
        if self.needs_projection and not self.examples:
            examples = self._first_projection()
        for index in track("Guessing times", self.unlabelled):
            encoded = examples[index].encoded
            guess = (
                teacher.align(encoded, self.extractor.device)
                if teacher
                else decode_in_order(encoded)
            )
            self.originals[index].labels[:] = _labels(guess)

    def _first_projection(self) -> list[Example]:
        if projection := self.projection:
            return [
                replace(each, encoded=projection.apply(each.encoded)) for each in self.originals
            ]
        if any(each.shown for each in self.originals):
            return project_examples(self.originals)[1]
        return project_examples(
            [replace(each, labels=_even_labels(each)) for each in self.originals]
        )[1]

    def losses(self, draws: Sequence[tuple[int, Generator]], epoch: int) -> dict[str, Tensor]:
        batch = [self._draw(self.examples[index], random) for index, random in draws]
        evidence = batch_of([gather_evidence(example.encoded) for example in batch])
        evidence = evidence.to(self.extractor.device)
        scores = self.network(evidence)
        losses = aligner_losses(scores, batch)
        if self.teacher and self.unlabelled:
            # A third of the guesses are wrong, and alone they would undo what times have taught.
            guessed = scores.shown.new_tensor([index in self.unlabelled for index, _ in draws])
            doubt = guessed * (1 - self.settings.trust_in_guesses)
            with torch.no_grad():
                taught = self.teacher(evidence)
            losses = {name: (1 - doubt) * loss for name, loss in losses.items()}
            losses["drift"] = doubt * drift_loss(scores, taught, evidence)
        return {name: loss.sum() for name, loss in losses.items()}

    def _draw(self, example: Example, random: Generator) -> Example:
        others = [self.examples[index] for index in random.integers(self.size, size=16)]
        # A borrowed sentence must have a vector in the picture's space if this video's do.
        has_query = example.encoded.sentences[0].query is not None
        others = [
            each for each in others if not has_query or each.encoded.sentences[0].query is not None
        ]
        example = edit(example, others, self.settings.edits, random)
        if self.needs_projection:
            example = add_noise(example, self.settings.projection_noise, random)
        chance = random.random()
        if example.encoded.speech is not None and chance < self.settings.speech_alone:
            return replace(example, encoded=replace(example.encoded, picture=None))
        can_see = example.encoded.picture is not None or self.slideshows
        if can_see and chance > 1 - self.settings.picture_alone:
            example = replace(example, encoded=replace(example.encoded, speech=None))
        if example.encoded.picture is None and self.slideshows:
            return self.slideshows.add_picture(example, random)
        return example

    def model(self, network: nn.Module) -> Aligner:
        assert isinstance(network, AlignerNetwork)
        return Aligner(self.extractor.recipe, self.projection, self.calibration, network=network)

    def calibrated(self, model: TrainedModel, verdicts: list[tuple[float, bool]]) -> TrainedModel:
        """Put one half where the wanted share of shown sentences is kept; then fit the slope."""
        assert isinstance(model, Aligner)
        if not self.settings.kept_on_dev:
            return model
        confidence, shown = np.array(verdicts).T
        logits = np.log(confidence.clip(1e-6)) - np.log((1 - confidence).clip(1e-6))
        middle = float(np.quantile(logits[shown > 0], 1 - self.settings.kept_on_dev))
        slopes = np.linspace(0.5, 2, 31)
        losses = np.logaddexp(0, slopes[:, None] * (logits - middle) * (1 - 2 * shown)).sum(1)
        slope, (scale, shift) = float(slopes[losses.argmin()]), model.calibration
        return replace(model, calibration=(slope * scale, slope * (shift - middle)))

    def state(self) -> dict[str, np.ndarray]:
        guesses = json.dumps([self.originals[index].labels for index in self.unlabelled])
        return {"guesses": np.frombuffer(guesses.encode(), np.uint8)}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for index, labels in zip(
            self.unlabelled, json.loads(state["guesses"].tobytes()), strict=True
        ):
            self.originals[index].labels[:] = [each and tuple(map(tuple, each)) for each in labels]
        self.examples = self.originals
        if self.needs_projection:
            self.projection, self.examples = project_examples(self.originals)


def _labels(guess: Prediction) -> list[Segments | None]:
    assert guess.shown is not None
    spans = (guess.spans[row, 1:3].tolist() for row in guess.best_rows().values())
    return [
        ((start, end),) if sure >= _SURE else None
        for (start, end), sure in zip(spans, guess.shown, strict=True)
    ]


def _even_labels(example: Example) -> list[Segments | None]:
    share = example.encoded.duration / len(example.labels)
    return [((index * share, (index + 1) * share),) for index in range(len(example.labels))]
