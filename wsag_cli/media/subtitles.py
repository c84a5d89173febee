"""Narration from subtitle files and embedded subtitle tracks."""

import glob
import json
import re
from pathlib import Path

import pysubs2
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from wsag_cli.errors import WsagError
from wsag_cli.files import read_text
from wsag_cli.media.container import Media, open_container, packets
from wsag_cli.media.cues import Cue, spoken_cues

SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
LIMIT_MB = 50

_LANGUAGE_TAG = re.compile(r"(?:\.[a-z]{2,3}(?:[-_]\w+)*)*", re.IGNORECASE)
_INLINE_TIME = re.compile(r"<[\d:.]+>")
_VTT_CUE = re.compile(r"^[\d:.]+\s+-->.*(?:\n.+)*", re.MULTILINE)
_NUMBERED_STEP = re.compile(r"\d+\.\d* ")


def read_subtitles(path: Path) -> list[Cue]:
    # The parser takes any line with two times for a cue's header, so inline times must go first.
    text = _INLINE_TIME.sub("", read_text(path, LIMIT_MB))
    if text.lstrip().startswith("{") and '"segments"' in text:
        return _whisper_cues(path, text)
    if text.startswith("WEBVTT"):  # It would also take notes and cue names for speech.
        text = "WEBVTT\n\n" + "\n\n".join(_VTT_CUE.findall(text))
    try:
        events = pysubs2.SSAFile.from_string(text)
    except (pysubs2.Pysubs2Error, ValueError, KeyError, TypeError, IndexError) as error:
        raise WsagError(
            f"{path}: not subtitles; expected SRT, WebVTT, ASS or Whisper's JSON"
        ) from error
    return spoken_cues(
        Cue(event.start / 1000, event.end / 1000, event.plaintext)
        for event in events
        if event.is_text
    )


def _whisper_cues(path: Path, text: str) -> list[Cue]:
    try:
        segments = json.loads(text)["segments"]
        return spoken_cues(Cue(float(s["start"]), float(s["end"]), s["text"]) for s in segments)
    except (ValueError, KeyError, TypeError) as error:
        raise WsagError(
            f'{path}: not Whisper\'s JSON, whose "segments" have "start", "end" and "text"'
        ) from error


def subtitles_beside(video: Path, language: str | None = None) -> list[Path]:
    """Files such as video.srt and video.en.vtt, except the step lists that we write ourselves.

    One in `language` comes first, then one without a language, then one in English.
    """
    preferred = (f".{language}", "", ".en")

    def rank(path: Path) -> tuple[list[bool], str]:
        tag = path.stem.removeprefix(video.stem)[:3]
        return [tag != each for each in preferred], path.name

    return sorted(filter(_is_narration, files_beside(video)), key=rank)


def files_beside(video: Path) -> list[Path]:
    return [
        path
        for path in sorted(video.parent.glob(f"{glob.escape(video.stem)}.*"))
        if path.suffix.lower() in SUFFIXES
        and _LANGUAGE_TAG.fullmatch(path.stem.removeprefix(video.stem))
    ]


def embedded_cues(media: Media) -> list[Cue]:
    """The first text track, preferring the default one. Forced tracks hold only a few lines."""
    with open_container(media.path) as container:
        tracks = [
            track
            for track in container.streams.subtitles
            if track.codec_context is not None
            and track.codec_context.codec.text_sub
            and not track.disposition & Disposition.forced
        ]
        if not tracks:
            return []
        track = max(tracks, key=lambda each: bool(each.disposition & Disposition.default))
        cues = []
        for packet in packets(container, [track]):
            if packet.pts is None:
                continue
            start = float(packet.pts * packet.time_base) - media.origin
            end = start + float((packet.duration or 0) * packet.time_base)
            parts = (part for part in packet.decode() if isinstance(part, AssSubtitle))
            text = b"\n".join(part.dialogue for part in parts).decode(errors="replace")
            cues.append(Cue(start, end, text))
    return [] if _is_step_list(cues) else spoken_cues(cues)


def _is_narration(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < len("WEBVTT\n\n\n"):
        return False
    return not _is_step_list(read_subtitles(path))


def _is_step_list(cues: list[Cue]) -> bool:
    return all(_NUMBERED_STEP.match(cue.text) for cue in cues if cue.text)
