"""Transcribing with Whisper, behind voice detection."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens
from faster_whisper.vad import (
    SpeechTimestampsMap,
    VadOptions,
    collect_chunks,
    get_speech_timestamps,
)

from wsag_cli.errors import WsagError
from wsag_cli.features.cache import cache_folder, digest
from wsag_cli.features.hub import pretrained, quiet_transformers
from wsag_cli.files import make_folder
from wsag_cli.media.audio import SAMPLE_RATE, audio_blocks
from wsag_cli.media.container import Media
from wsag_cli.media.cues import Cue
from wsag_cli.progress import task

_WINDOW_SECONDS = 30
_WINDOWS_AT_ONCE = 2  # More are no faster on a processor, and each takes 100 MB.
_VOICE = VadOptions(max_speech_duration_s=_WINDOW_SECONDS, min_silence_duration_ms=160)
_LOOP_RATIO = 2.4  # Text that compresses better than this is Whisper repeating itself.
_LOOP_STRIDE = 16  # Tokens to drop at a time where the repeats are not exact.
_PAUSE_SECONDS = 0.7
_MAX_CUE_SECONDS = 10.0


@dataclass(frozen=True)
class _Window:
    """Up to 30 s of speech with the pauses cut out, and the way back to the video's clock."""

    samples: np.ndarray
    offset: float
    clock: Callable[[float], float]


class Transcriber:
    """Runs on the processor in int8: CTranslate2 and torch need different CUDA libraries."""

    def __init__(self, name: str) -> None:
        self.name = name

    def prepare(self) -> Path:
        """Convert the model for CTranslate2, once."""
        model = pretrained(self.name)
        folder = cache_folder() / "models" / f"whisper-{digest(model.fingerprint)}"
        if folder.exists():
            return folder
        if model.settings().get("model_type") != "whisper":
            raise WsagError(f"{self.name}: is not a Whisper model")
        make_folder(folder.parent)
        with (
            task(f"Preparing {self.name}"),
            quiet_transformers(),
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
        ):
            from ctranslate2.converters import TransformersConverter

            files = ["tokenizer.json", "preprocessor_config.json"]
            converter = TransformersConverter(str(model.folder), copy_files=files)
            converted = Path(converter.convert(f"{scratch}/model", quantization="int8"))
            try:
                converted.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another run finished first.
                    raise
        return folder

    @cached_property
    def whisper(self) -> WhisperModel:
        options = {"device": "cpu", "compute_type": "int8", "cpu_threads": torch.get_num_threads()}
        folder = self.prepare()
        try:
            return WhisperModel(str(folder), **options)
        except Exception:  # A damaged conversion fails in CTranslate2, tokenizers or json.
            shutil.rmtree(folder)
            return WhisperModel(str(self.prepare()), **options)

    def transcribe(self, media: Media, choose: Callable[[dict[str, float]], str]) -> list[Cue]:
        """`choose` gets the probability of each language once, if anything is said."""
        words: list[Cue] = []
        tokenizer = None
        with task("Transcribing", media.duration) as set_done:
            for windows in _speech_windows(media):
                whisper = self.whisper
                spectra = [whisper.feature_extractor(each.samples)[..., :-1] for each in windows]
                encoded = whisper.encode(np.stack([pad_or_trim(each) for each in spectra]))
                if tokenizer is None:
                    language = choose(self._languages(encoded, windows))
                    multilingual = whisper.model.is_multilingual
                    tokenizer = Tokenizer(
                        whisper.hf_tokenizer, multilingual, "transcribe", language
                    )
                texts = self._decode(encoded, tokenizer, len(windows))
                lengths = [each.shape[-1] for each in spectra]
                aligned = whisper.find_alignment(tokenizer, texts, encoded, lengths)
                for window, found in zip(windows, aligned, strict=True):
                    words += [_on_video_clock(word, window) for word in found]
                set_done(words[-1].end if words else 0)
        return list(_cues(words))

    def _languages(self, encoded: Any, windows: list[_Window]) -> dict[str, float]:
        if not self.whisper.model.is_multilingual:
            return {"en": 1.0}
        total = sum(len(window.samples) for window in windows)
        heard: dict[str, float] = {}
        for window, scores in zip(
            windows, self.whisper.model.detect_language(encoded), strict=True
        ):
            for token, probability in scores:
                code = token.strip("<|>")
                heard[code] = heard.get(code, 0) + probability * len(window.samples) / total
        return heard

    def _decode(self, encoded: Any, tokenizer: Tokenizer, count: int) -> list[list[int]]:
        """Greedy, so that it is repeatable, and without time tokens, which can be missing."""
        results = self.whisper.model.generate(
            encoded,
            [self.whisper.get_prompt(tokenizer, [], without_timestamps=True)] * count,
            beam_size=1,
            max_length=self.whisper.max_length,
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
        )
        texts = [[t for t in each.sequences_ids[0] if t < tokenizer.eot] for each in results]
        return [without_loop(tokens, tokenizer.decode) for tokens in texts]


def without_loop(tokens: list[int], decode: Callable[[list[int]], str]) -> list[int]:
    """A loop runs to the end of its window, and the speech before it is sound."""
    while tokens and get_compression_ratio(decode(tokens[-64:])) > _LOOP_RATIO:
        tokens = tokens[: -max(_LOOP_STRIDE, _repeated_tail(tokens))]
    return tokens


def _repeated_tail(tokens: list[int]) -> int:
    """How many of the last tokens only say again what came just before them."""
    backwards = np.array(tokens[::-1])
    periods = range(1, len(tokens) // 2)
    return max((int(np.cumprod(backwards[p:] == backwards[:-p]).sum()) for p in periods), default=0)


def _speech_windows(media: Media) -> Iterator[list[_Window]]:
    for block_start, samples in audio_blocks(media):
        voiced = get_speech_timestamps(samples, _VOICE)
        if not voiced:
            continue
        original = SpeechTimestampsMap(voiced, SAMPLE_RATE).get_original_time

        def clock(time: float, start: float = block_start, original: Any = original) -> float:
            return start + original(time)

        chunks, places = collect_chunks(samples, voiced, max_duration=_WINDOW_SECONDS)
        windows = [
            _Window(chunk, place["offset"], clock)
            for chunk, place in zip(chunks, places, strict=True)
            if len(chunk)
        ]
        for first in range(0, len(windows), _WINDOWS_AT_ONCE):
            yield windows[first : first + _WINDOWS_AT_ONCE]


def _on_video_clock(word: dict[str, Any], window: _Window) -> Cue:
    # A word after a pause is stretched back over it, so its end is the part to trust.
    length = min(float(word["end"] - word["start"]), 0.6)
    middle = window.clock(window.offset + float(word["end"]) - length / 2)
    return Cue(round(max(middle - length / 2, 0), 2), round(middle + length / 2, 2), word["word"])


def _cues(words: list[Cue]) -> Iterator[Cue]:
    groups: list[list[Cue]] = []
    for word in words:
        if not groups or _starts_cue(word, groups[-1]):
            groups.append([])
        groups[-1].append(word)
    for group in groups:
        text = "".join(word.text for word in group).strip()
        yield Cue(group[0].start, max(word.end for word in group), text)


def _starts_cue(word: Cue, cue: list[Cue]) -> bool:
    """Cues end at full stops. Whisper sometimes writes none, and then pauses have to do."""
    text, pause = word.text.strip(), word.start - cue[-1].end
    if not text[:1].isalnum() or (word.text[0] != " " and text.isascii()):
        return False
    finished = cue[-1].text.endswith((".", "?", "!", "。", "？", "！"))
    capital = text.istitle() and not text.startswith("I") and pause > 0.1
    return (
        finished or capital or pause > _PAUSE_SECONDS or word.end - cue[0].start > _MAX_CUE_SECONDS
    )
