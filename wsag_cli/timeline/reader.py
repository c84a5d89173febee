"""Reading a saved or corrected timeline."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsag_cli.article.article import Article, Sentence
from wsag_cli.errors import WsagError, naming
from wsag_cli.files import is_number, parse_json, read_text
from wsag_cli.timeline.timeline import VERSION, Evidence, GroundedSentence, Segment, Timeline, Video

LIMIT_MB = 50


def read_timeline(path: str | Path) -> Timeline:
    """Read what `wsag ground` or the report saved."""
    with naming(path):
        return _timeline(parse_json(read_text(Path(path), LIMIT_MB)))


def find_video(timeline: Timeline, saved_at: Path) -> Path:
    """The path was saved as it was typed, so it may now start here or beside the timeline."""
    path = Path(timeline.video.path)
    places = (saved_at.parent / path, path, saved_at.parent / path.name)
    return next((each for each in places if each.is_file()), path)


def _timeline(data: Any) -> Timeline:
    match data:
        case {"version": version} if str(version) != str(VERSION):
            raise WsagError(f"has format version {version}; upgrade wsag to read it")
        case {"video": {"path": str(path), "duration": duration}} if (
            is_number(duration) and duration > 0
        ):
            article = Article.from_json(data)
        case _:
            raise WsagError('not a timeline: it needs a "video" with a "path" and a "duration"')
    sentences: list[GroundedSentence] = []
    for number, sentence, row in zip(
        article.numbers(), article.sentences, data["sentences"], strict=True
    ):
        with naming(f"sentence {number}"):
            sentences.append(_sentence(sentence, row, duration))
    used = tuple(kind for kind in ("picture", "speech") if kind in str(data.get("used")))
    model, narration = (data.get(key) and str(data[key]) for key in ("model", "narration"))
    return Timeline(Video(path, duration), article.title, tuple(sentences), model, used, narration)


def _sentence(sentence: Sentence, row: dict[str, Any], duration: float) -> GroundedSentence:
    if not isinstance(row.get("segments"), list):
        raise WsagError('needs a list of "segments"')
    segments = tuple(_segment(each, duration) for each in row["segments"])
    shown = row.get("shown", bool(segments))
    if shown is not bool(segments):
        raise WsagError(f'"shown" is {json.dumps(shown)}, but it has {len(segments)} segments')
    confidence = row.get("confidence", float(shown))
    if not (is_number(confidence) and 0 <= confidence <= 1):
        raise WsagError(f'"confidence" is {confidence!r}, not a number from 0 to 1')
    grounded = GroundedSentence(
        sentence.text, sentence.parent, sentence.section, shown, confidence, segments
    )
    match row.get("evidence"):
        case {"seen": bool(seen), "said": bool(said), "words": str(words)}:
            return replace(grounded, evidence=Evidence(seen, said, words))
    return grounded


def _segment(row: Any, duration: float) -> Segment:
    values: list[Any] = (
        [row.get("start"), row.get("end"), row.get("score", 1.0)]
        if isinstance(row, dict)
        else [None]
    )
    if not (all(map(is_number, values)) and 0 <= values[0] < values[1] <= duration):
        raise WsagError(f'{json.dumps(row)} needs 0 ≤ "start" < "end" ≤ {duration}')
    return Segment(*values)
