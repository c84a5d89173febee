"""Teaching the backbone from nothing but which videos and articles share a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from wsag_cli.datasets.pair import Pair
from wsag_cli.errors import WsagError
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.glove import read_glove, words_of
from wsag_cli.models.proposals import clip_features, joint_vectors
from wsag_cli.models.tan.model import Tan, join_features, sentence_encoder
from wsag_cli.models.tan.network import TanNetwork, Text
from wsag_cli.models.tan.shape import TanShape
from wsag_cli.models.tan.text import Frozen
from wsag_cli.models.zero_shot import groundable
from wsag_cli.training.learner import Extras, Learner, Observed
from wsag_cli.training.settings import Schedule
from wsag_cli.training.tan_losses import supervised_loss
from wsag_cli.training.tan_objective import Objective

_CELLS_AT_ONCE = 1_000_000  # More at once no longer fits a processor's cache.
_FOREIGN_PAIRS = 32
_TEXT_RATE = 0.05  # Of the learning rate, for a pretrained encoder's layers.


@dataclass(frozen=True)
class TanSettings:
    schedule: Schedule = field(
        default_factory=lambda: Schedule(100, 32, 1e-4, 0, "none", average_weights=False)
    )
    shape: TanShape = field(default_factory=TanShape)
    objective: Objective = field(default_factory=Objective)
    cosine_start: bool = True  # Applies only to narration read by the sentences' own encoder.
    glove_words: int = 50_000  # The common words that a checkpoint carries, besides the dataset's.


@dataclass(frozen=True)
class _Item:
    pair: Pair
    duration: float
    features: dict[str, np.ndarray]
    sentences: np.ndarray  # The indices of those to learn from.


class TanLearner(Learner):
    def __init__(
        self,
        settings: TanSettings,
        observed: Iterable[Observed],
        extractor: Extractor,
        start: Tan | None,
        extras: Extras,
    ) -> None:
        if extras.stills:
            raise WsagError(f"{extras.stills}: only the aligner learns from stills")
        self.schedule, self.shape, self.objective = (
            settings.schedule,
            settings.shape,
            settings.objective,
        )
        self.extractor = extractor
        self.items = [self._item(each) for each in observed]
        self.size = len(self.items)
        self.schedule = self.schedule.for_size(self.size)
        if len({item.pair.task for item in self.items}) < 2:
            raise WsagError("these models learn by telling tasks apart, so they need at least two")
        found = {kind: rows.shape[1] for item in self.items for kind, rows in item.features.items()}
        self.widths = start.widths if start else dict(sorted(found.items()))
        self.network = (
            self._continued(start) if start else self._new_network(settings, extras.glove)
        )
        cells = 3 * self.objective.max_sentences * self.shape.clips**2 // 2 * self.shape.hidden
        self.pairs_at_once = max(1, _CELLS_AT_ONCE // cells)
        if isinstance(self.network.text, Frozen):
            self.network.text(self._all_sentences())

    def _item(self, observed: Observed) -> _Item:
        pair, recording = observed
        features = clip_features(recording, self.extractor, self.shape.clips)
        sentences = np.arange(len(pair.labels))
        if self.shape.first_stage:
            spaces = joint_vectors(pair.article.texts, features, self.extractor)
            sentences = groundable(spaces, self.shape.first_stage)
        compact = {kind: rows.astype(np.float16) for kind, rows in features.items()}
        return _Item(pair, recording.duration, compact, sentences)

    def _all_sentences(self) -> list[str]:
        return sorted({text for item in self.items for text in item.pair.article.texts})

    def _continued(self, start: Tan) -> TanNetwork:
        if self.extractor.recipe.picture_encoder != start.recipe.picture_encoder:
            raise WsagError(
                f"the model reads {start.recipe.picture_encoder or 'no'} picture features"
            )
        return replace(start, shape=self.shape).built(self.extractor)

    def _new_network(self, settings: TanSettings, glove_file: str | None) -> TanNetwork:
        glove = None
        if glove_file:
            needed = {word for text in self._all_sentences() for word in words_of(text)}
            glove = read_glove(glove_file, needed, settings.glove_words)
        text = sentence_encoder(self.shape, self.extractor, glove)
        network = TanNetwork(self.shape, sum(self.widths.values()), text)
        if settings.cosine_start and "speech" in self.widths and not glove:
            network.start_from_cosine(Frozen(self.extractor)(self._all_sentences()).cpu())
        return network

    def rate_of(self, name: str) -> float:
        return _TEXT_RATE if name.startswith("text.encoder.") else 1

    def stage(self, epoch: int) -> int:
        return int(epoch >= self.objective.warm_up * self.schedule.epochs)

    def losses(self, draws: Sequence[tuple[int, Generator]], epoch: int) -> dict[str, Tensor]:
        videos, texts, pairings, chosen = list[_Item](), [], [], []
        for index, random in draws:
            item, first = self.items[index], len(videos)
            other = self._other_task(item, random)
            chosen.append(self._sample(item, random))
            videos += [item, self._other_task(item, random)]
            texts += [_text(item, chosen[-1]), _text(other, self._sample(other, random))]
            pairings += [(first, first), (first + 1, first), (first, first + 1)]
        scores = list(self.network(self._clips(videos), texts, pairings).scores)
        totals: dict[str, Tensor] = {}
        for number, sentences in enumerate(chosen):
            own = scores[3 * number : 3 * number + 3]
            losses = self.objective.losses(own, texts[2 * number].step_of, bool(self.stage(epoch)))
            if self.objective.time_weight:
                losses["times"] = self._time_loss(videos[2 * number], sentences, own[0])
            totals = {name: totals.get(name, 0) + loss for name, loss in losses.items()}
        return totals

    def _time_loss(self, item: _Item, sentences: list[int], scores: Tensor) -> Tensor:
        labels = [item.pair.labels[index] for index in sentences]
        known = [row for row, label in enumerate(labels) if label is not None]
        if not known:
            return scores.new_zeros(())
        scale = self.shape.clips / item.duration
        segments = [scores.new_tensor(labels[row]).reshape(-1, 2) * scale for row in known]
        return self.objective.time_weight * supervised_loss(scores[known], segments)

    def _other_task(self, item: _Item, random: Generator) -> _Item:
        while (other := self.items[random.integers(self.size)]).pair.task == item.pair.task:
            pass
        return other

    def _sample(self, item: _Item, random: Generator) -> list[int]:
        """At most `max_sentences`, in article order, with every detail's step among them."""
        step_of = item.pair.article.step_of
        priority = random.random(len(step_of))
        np.minimum.at(priority, step_of, priority.copy())
        first = np.argsort(priority[item.sentences], kind="stable")[: self.objective.max_sentences]
        return sorted(item.sentences[first].tolist())

    def _clips(self, items: list[_Item]) -> Tensor:
        joined = [join_features(item.features, self.widths, self.shape) for item in items]
        return torch.from_numpy(np.stack(joined)).to(self.extractor.device)

    @torch.no_grad()
    def model(self, network: nn.Module) -> Tan:
        """Ranking losses fix no scale, so confidence is measured against unrelated sentences."""
        assert isinstance(network, TanNetwork)
        random, best = np.random.default_rng(0), []
        for index in random.integers(self.size, size=_FOREIGN_PAIRS):
            other = self._other_task(self.items[index], random)
            text = _text(other, self._sample(other, random))
            best.append(
                network.eval()(self._clips([self.items[index]]), [text], [(0, 0)]).logits[0].amax(1)
            )
        deviation, mean = torch.std_mean(torch.cat(best))
        foreign = (float(mean), float(deviation) + 1e-6)
        return Tan(
            self.extractor.recipe,
            shape=self.shape,
            widths=self.widths,
            network=network,
            foreign=foreign,
        )


def _text(item: _Item, sentences: list[int]) -> Text:
    return Text(item.pair.article.texts, item.pair.article.step_of).take(sentences)
