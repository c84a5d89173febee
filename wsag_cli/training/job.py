"""From a request to train to a run that is ready to start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from wsag_cli.datasets.jsonl import to_row
from wsag_cli.datasets.pair import Pair
from wsag_cli.errors import WsagError, naming
from wsag_cli.evaluation.metrics import VideoScore
from wsag_cli.evaluation.scoring import predict_all, score_all
from wsag_cli.features import glove
from wsag_cli.features.cache import Cache, digest
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import PICTURE_ENCODER, Recipe, Use
from wsag_cli.grounder import Grounder
from wsag_cli.models.base import Model, TrainedModel
from wsag_cli.models.registry import DEFAULT, open_model
from wsag_cli.progress import log, track
from wsag_cli.training.learner import Extras, Observed
from wsag_cli.training.loop import Report, Run
from wsag_cli.training.presets import for_fine_tuning, for_new_model
from wsag_cli.training.processes import joined, own_device
from wsag_cli.training.settings import flatten, override


@dataclass(frozen=True)
class Job:
    pairs: Sequence[Pair]
    output: Path
    dev: Sequence[Pair] = ()
    model: str | None = None
    init: str | None = None
    changes: dict[str, str] = field(default_factory=dict)
    encoder: str | None = None
    text_encoder: str | None = None
    stills: Path | None = None
    use: Use = "both"
    seed: int = 0
    device: str = "auto"
    cache: bool = True
    simplify: bool = False

    def run(self) -> Iterator[Report]:
        start = self._starting_model()
        family, settings = (
            for_fine_tuning(self.init, start)
            if self.init and start
            else for_new_model(self.model or DEFAULT)
        )
        settings = override(settings, self.changes)
        extractor = Extractor(
            self._recipe(start).anchored(), own_device(self.device), Cache(self.cache)
        )
        with joined(extractor.device) as processes:
            torch.manual_seed(self.seed)
            learner = family(
                settings,
                self._observe(extractor),
                extractor,
                start,
                Extras(self.stills, self._glove),
            )
            if (
                learner.size < processes.count
                or learner.schedule.batch_size < 2 * processes.count - 1
            ):
                raise WsagError(
                    f"{processes.count} processes need a larger batch_size, or more pairs"
                )

            def score_on_dev(model: Model) -> list[VideoScore]:
                grounder = Grounder("dev", model, extractor)
                return score_all(self.dev, predict_all(grounder, self.dev, self.use))

            scorer = score_on_dev if self.dev else None
            record = self._record(settings, extractor.recipe)
            yield from Run(
                learner, self.output, self.seed, extractor.device, record, scorer, processes
            ).epochs()

    @property
    def _glove(self) -> str | None:
        name = self.text_encoder or ""
        return name.removeprefix(glove.PREFIX) if name.startswith(glove.PREFIX) else None

    def _starting_model(self) -> TrainedModel | None:
        if not self.init:
            return None
        start = open_model(self.init)
        if not isinstance(start, TrainedModel):
            raise WsagError(f"{self.init}: has no weights to fine-tune")
        if self.text_encoder not in (None, start.recipe.text_encoder):
            raise WsagError(
                f"{self.init}: was trained with {start.recipe.text_encoder}, and must keep it"
            )
        return start

    def _recipe(self, start: TrainedModel | None) -> Recipe:
        """The features that the data has, or can give. A new model reads only those."""
        base = start.recipe if start else Recipe()
        sources = [pair.source for pair in self.pairs]
        ready = {source.encoder for source in sources if source.features}
        if len(ready) > 1 and not self.encoder:
            raise WsagError(f"the features come from several encoders: {', '.join(sorted(ready))}")
        sees = self.use != "speech" and (self.stills or ready or any(s.video for s in sources))
        hears = self.use != "picture" and any(s.cues or s.subtitles or s.video for s in sources)
        if not (sees or hears):
            raise WsagError(
                f"the dataset has no {self.use} to learn from".replace("both", "evidence")
            )
        picture = self.encoder or next(iter(ready), base.picture_encoder or PICTURE_ENCODER)
        return replace(
            base,
            picture_encoder=picture if sees else base.picture_encoder if start else None,
            speech_model=base.speech_model if hears or start else None,
            text_encoder=(not self._glove and self.text_encoder) or base.text_encoder,
            simplify=self.simplify or base.simplify,
        )

    def _observe(self, extractor: Extractor) -> Iterator[Observed]:
        for pair in track("Reading videos", self.pairs):
            with naming(pair.id):
                recording = extractor.record(pair.source, " ".join(pair.article.texts), self.use)
            if recording.used:
                yield replace(pair, article=extractor.recipe.as_read(pair.article)), recording
            else:
                log.warning("%s has no picture or speech to learn from, and is left out", pair.id)

    def _record(self, settings: Any, recipe: Recipe) -> dict[str, Any]:
        content = [
            (to_row(pair), pair.source.cues, pair.source.duration)
            for pair in (*self.pairs, *self.dev)
        ]
        return {
            "started_from": self.init and Path(self.init).name,
            "pairs": len(self.pairs),
            "data": digest(content, repr(recipe), self.use, bool(self.stills), self._glove),
            "seed": self.seed,
            "settings": flatten(settings),
        }
