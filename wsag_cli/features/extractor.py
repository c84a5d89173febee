"""Everything that a model needs of a video and an article, computed once and cached."""

import ctypes
import json
import platform
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wsag_cli.errors import WsagError
from wsag_cli.features.cache import Arrays, Cache, digest
from wsag_cli.features.hub import pretrained
from wsag_cli.features.language import check_language, choose_language
from wsag_cli.features.recording import UNNAMED, Recipe, Recording, Source, Use
from wsag_cli.files import require_file
from wsag_cli.media.cues import Cue
from wsag_cli.progress import log

if TYPE_CHECKING:
    import torch

    from wsag_cli.features.picture import PictureEncoder
    from wsag_cli.features.speech import Transcriber
    from wsag_cli.features.text import TextEncoder
    from wsag_cli.features.video import VideoFile

# Features that other programs make, and that no encoder here can.
FOREIGN_ENCODERS = (UNNAMED, "mil-nce-s3d")
_TEXTS_AT_ONCE = 16
_MOSTLY_NARRATED = 0.4
_SECONDS_PER_LOOK = {False: 4, True: 10}  # Speech does most of the placing where there is plenty.


@dataclass
class Extractor:
    """Loads each encoder of a recipe when it is first needed, and keeps it."""

    recipe: Recipe = field(default_factory=Recipe)
    device_name: str = "auto"
    cache: Cache = field(default_factory=Cache)
    exact: bool = False  # Encode a frame of every second, in float32.
    keep_loaded: bool = True  # If not, each large encoder is freed as soon as it has done a video.

    @cached_property
    def device(self) -> "torch.device":
        from wsag_cli.features.devices import choose_device

        return choose_device(self.device_name)

    @cached_property
    def text_encoder(self) -> "TextEncoder":
        from wsag_cli.features.text import TextEncoder

        return TextEncoder(self.recipe.text_encoder, self.device)

    @cached_property
    def picture_encoder(self) -> "PictureEncoder":
        from wsag_cli.features.picture import load_picture_encoder

        assert self.recipe.picture_encoder
        return load_picture_encoder(self.recipe.picture_encoder, self.device, self.exact)

    @cached_property
    def transcriber(self) -> "Transcriber":
        from wsag_cli.features.speech import Transcriber

        assert self.recipe.speech_model
        return Transcriber(self.recipe.speech_model)

    @property
    def picture_is_joint(self) -> bool:
        """Whether the picture's vectors can be compared with sentences as they are."""
        from wsag_cli.features.picture import JointEncoder

        is_ours = self.recipe.picture_encoder not in (None, *FOREIGN_ENCODERS)
        return is_ours and isinstance(self.picture_encoder, JointEncoder)

    def record(
        self, source: Source, article_text: str = "", use: Use = "both", language: str | None = None
    ) -> Recording:
        """Gather the evidence that the source has, the recipe reads and `use` allows."""
        language = language and check_language(language)
        video = None
        if source.video:
            from wsag_cli.features.video import VideoFile

            video = VideoFile(source.video)
        cues, narration = list[Cue](), None
        if use != "picture" and self.recipe.speech_model:
            cues, narration = self._narration(source, video, article_text, language)
        duration = source.duration or (video and video.media.duration) or (cues and cues[-1].end)
        if not duration:
            raise WsagError('"duration" is needed where there is no video')
        if late := [cue for cue in cues if cue.start >= duration + 2]:
            log.warning("%s: %d cues start after the video's end", narration, len(late))
        cues = [cue for cue in cues if cue.start < duration]
        picture = None
        if use != "speech" and self.recipe.picture_encoder:
            picture = self._picture(source, video, sum(c.end - c.start for c in cues) / duration)
        return Recording(duration, picture, tuple(cues), narration if cues else None)

    def tokens(self, texts: list[str]) -> Arrays:
        """What `TextEncoder.encode` gives."""
        key = digest("tokens", self.text_encoder.fingerprint, texts)
        return self.cache.remember(key, lambda: self.text_encoder.encode(texts))

    def picture_queries(self, texts: list[str]) -> np.ndarray:
        """Each text's unit vector in the picture's space. An edit recomputes only what changed."""
        from wsag_cli.features.picture import JointEncoder

        encoder = self.picture_encoder
        assert isinstance(encoder, JointEncoder)
        keys = {text: digest("query", encoder.fingerprint, text) for text in texts}
        vectors = {text: entry["vector"] for text in keys if (entry := self.cache.get(keys[text]))}
        missing = [text for text in keys if text not in vectors]
        for first in range(0, len(missing), _TEXTS_AT_ONCE):
            batch = missing[first : first + _TEXTS_AT_ONCE]
            for text, vector in zip(batch, encoder.embed_queries(batch), strict=True):
                vectors[text] = vector
                self.cache.put(keys[text], {"vector": vector})
        self._release(encoder)
        return np.stack([vectors[text] for text in texts])

    def _release(self, encoder: "PictureEncoder") -> None:
        if not self.keep_loaded:
            encoder.release()
            _return_freed_memory()

    def _picture(
        self, source: Source, video: "VideoFile | None", narrated: float
    ) -> np.ndarray | None:
        """`narrated` is the share of the video in which something is said."""
        wanted = self.recipe.picture_encoder
        if source.features and source.encoder == wanted:
            return read_features(source.features)
        if video and wanted not in FOREIGN_ENCODERS:
            if video.media.picture_stream is None:
                return None
            encoder = self.picture_encoder
            pace = 0 if self.exact else _SECONDS_PER_LOOK[narrated > _MOSTLY_NARRATED]
            key = digest("picture", video.digest, encoder.fingerprint, pace)
            rows = self.cache.remember(key, lambda: {"rows": video.embed(encoder, pace)})["rows"]
            self._release(encoder)
            return rows
        if source.features and not narrated:
            raise WsagError(
                f"{source.features}: holds {source.encoder} features, and the model reads {wanted}"
            )
        if video and not narrated:
            raise WsagError(
                f"{video.path}: the model was trained on {wanted} features, which wsag cannot "
                "compute from a video; train on videos, or on what `wsag extract` writes"
            )
        return None

    def _narration(
        self, source: Source, video: "VideoFile | None", article_text: str, language: str | None
    ) -> tuple[list[Cue], str | None]:
        if source.cues is not None:
            return list(source.cues), "the dataset"
        if not (source.subtitles or video):
            return [], None
        from wsag_cli.media.subtitles import embedded_cues, read_subtitles, subtitles_beside

        if source.subtitles:
            return read_subtitles(source.subtitles), source.subtitles.name
        assert video
        for file in subtitles_beside(video.path, language):
            return read_subtitles(file), file.name
        if cues := embedded_cues(video.media):
            return cues, "the subtitle track"
        if video.media.audio_stream is None:
            return [], None
        return self._transcript(video, article_text, language)

    def _transcript(
        self, video: "VideoFile", article_text: str, language: str | None
    ) -> tuple[list[Cue], str]:
        assert self.recipe.speech_model
        key = digest("speech", video.digest, pretrained(self.recipe.speech_model).fingerprint)
        # Which languages were heard is kept apart, since another article may favour another.
        languages = self.cache.get(key)
        if languages and not language:
            language = choose_language(_from_json(languages), article_text)

        def choose(heard: dict[str, float]) -> str:
            nonlocal language
            self.cache.put(key, _to_json(heard))
            language = language or choose_language(heard, article_text)
            return language

        entry = self.cache.get(digest(key, language))
        if entry is None:
            entry = _to_json(self.transcriber.transcribe(video.media, choose))
            self.cache.put(digest(key, language), entry)
            if not self.keep_loaded:
                del self.transcriber
                _return_freed_memory()
        return [Cue(*cue) for cue in _from_json(entry)], f"Whisper ({language})"


def read_features(path: Path) -> np.ndarray:
    require_file(path)
    try:
        with path.open("rb") as file:
            rows = np.lib.format.read_array(file)
    except (ValueError, OSError) as error:
        raise WsagError(f"{path}: not a .npy file of numbers") from error
    if rows.ndim != 2 or rows.size == 0 or rows.dtype.kind not in "fiu":
        raise WsagError(
            f"{path}: holds {rows.dtype} of shape {rows.shape}, not a row for each time"
        )
    if not np.isfinite(rows).all():
        raise WsagError(f"{path}: holds values that are not finite")
    return rows


def _return_freed_memory() -> None:
    """glibc would keep it for threads that have ended, and the next encoder's would come on top."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _to_json(value: object) -> Arrays:
    return {"json": np.frombuffer(json.dumps(value).encode(), np.uint8)}


def _from_json(entry: Arrays) -> Any:
    return json.loads(entry["json"].tobytes())
