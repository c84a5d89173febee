"""A model together with its encoders: the one way from a video and an article to a Timeline."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from wsag_cli.article.article import Article
from wsag_cli.article.methods import alternatives, excerpt
from wsag_cli.article.reader import read_article
from wsag_cli.errors import WsagError
from wsag_cli.features.cache import Cache
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording, Source, Use
from wsag_cli.models.base import Model
from wsag_cli.models.blind import EvenSpans
from wsag_cli.models.registry import DEFAULT, open_model
from wsag_cli.progress import log
from wsag_cli.timeline.assemble import ground_sentences, with_evidence
from wsag_cli.timeline.spans import Prediction, merge_predictions
from wsag_cli.timeline.timeline import Timeline, Video


@dataclass
class Grounder:
    """A loaded model. Its encoders load at first use and serve every later video."""

    name: str
    model: Model
    extractor: Extractor

    def ground(
        self,
        video: str | Path,
        article: str | Path | Article,
        *,
        subtitles: str | Path | None = None,
        use: Use = "both",
        language: str | None = None,
    ) -> Timeline:
        """Find when the video shows each sentence of the article."""
        article = article if isinstance(article, Article) else read_article(article)
        source = Source(Path(video), None if subtitles is None else Path(subtitles))
        return self.timeline(article, source, use, language)

    def timeline(
        self, article: Article, source: Source, use: Use = "both", language: str | None = None
    ) -> Timeline:
        path = str(source.video or source.features or source.subtitles or "")
        recording = self._record(article, source, use, language)
        if missing := self._missing(recording, use):
            raise WsagError(f"{path or 'the video'}: has no {missing} for {self.name} to go by")
        prediction = self._predict(self.model, article, recording)
        placed = ground_sentences(article, prediction, recording.duration)
        sentences = tuple(with_evidence(placed, prediction, recording))
        video = Video(path, recording.duration)
        return Timeline(
            video, article.title, sentences, self.name, recording.used, recording.narration
        )

    def predict(self, name: str, article: Article, source: Source, use: Use = "both") -> Prediction:
        """For scoring. A video without evidence gets the blind guess, so that it still counts."""
        recording, model = self._record(article, source, use, None), self.model
        if missing := self._missing(recording, use):
            log.warning("%s has no %s, so %s guesses blindly", name, missing, self.name)
            model = EvenSpans()
        return self._predict(model, article, recording)

    def _predict(self, model: Model, article: Article, recording: Recording) -> Prediction:
        """Alternative methods are placed one at a time, so that none forces an order on another."""
        article = self.model.recipe.as_read(article)
        parts = [
            (kept, model.predict(excerpt(article, kept), recording, self.extractor))
            for kept in alternatives(article)
        ]
        return merge_predictions(parts, len(article.sentences))

    def _record(
        self, article: Article, source: Source, use: Use, language: str | None
    ) -> Recording:
        if use not in get_args(Use):
            raise WsagError(f"cannot use {use!r}; choose {', '.join(get_args(Use))}")
        return self.extractor.record(source, " ".join(article.texts), use, language)

    def _missing(self, recording: Recording, use: Use) -> str | None:
        read = self.model.recipe.reads
        if read and use not in ("both", *read):
            raise WsagError(f"{self.name} reads only the {read[0]}, so it cannot use the {use}")
        return None if recording.used else " or ".join(k for k in read if use in ("both", k))


def load_model(
    model: str | Path = DEFAULT,
    *,
    device: str = "auto",
    cache: bool = True,
    encoder: str | None = None,
    speech_model: str | None = None,
    simplify: bool = False,
    exact: bool = False,
    keep_loaded: bool = True,
) -> Grounder:
    """Load a shipped model by name, or a checkpoint by path.

    `encoder` and `speech_model` replace the model's CLIP or SigLIP model and its Whisper model.
    Without `keep_loaded`, a single video takes less memory.
    """
    opened = open_model(str(model))
    recipe = replace(opened.recipe, simplify=simplify or opened.recipe.simplify)
    if encoder and encoder != recipe.picture_encoder:
        if not opened.takes_any_joint_encoder:
            raise WsagError(
                f"{model}: reads {recipe.picture_encoder or 'no'} features, not {encoder}"
            )
        recipe = replace(recipe, picture_encoder=encoder)
    if speech_model and recipe.speech_model:
        recipe = replace(recipe, speech_model=speech_model)
    extractor = Extractor(recipe, device, Cache(cache), exact, keep_loaded)
    if device != "auto":
        _ = extractor.device
    if recipe.picture_encoder != opened.recipe.picture_encoder and not extractor.picture_is_joint:
        raise WsagError(f"{encoder}: its vectors are in no text space; train a model on them")
    opened.recipe = recipe
    return Grounder(str(model), opened, extractor)


def ground(
    video: str | Path,
    article: str | Path | Article,
    *,
    model: str | Path | Grounder = DEFAULT,
    subtitles: str | Path | None = None,
    use: Use = "both",
    language: str | None = None,
    device: str = "auto",
    cache: bool = True,
) -> Timeline:
    """Find when the video shows each sentence of the article."""
    loaded = (
        model
        if isinstance(model, Grounder)
        else load_model(model, device=device, cache=cache, keep_loaded=False)
    )
    return loaded.ground(video, article, subtitles=subtitles, use=use, language=language)
