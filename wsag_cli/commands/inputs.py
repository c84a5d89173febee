"""Checks that refuse bad input before any model loads."""

from pathlib import Path

from wsag_cli.article.article import Article
from wsag_cli.article.reader import READERS, read_article
from wsag_cli.errors import WsagError
from wsag_cli.files import VIDEO_SUFFIXES, check_output, require_file
from wsag_cli.media.container import probe
from wsag_cli.media.subtitles import read_subtitles, subtitles_beside
from wsag_cli.outputs.formats import Output


def checked_article(video: Path, article: Path, subtitles: Path | None) -> Article:
    require_file(video)
    if (
        video.suffix
        and video.suffix.lower() in READERS
        and article.suffix.lower() in VIDEO_SUFFIXES
    ):
        raise WsagError(f"{video} is the article and {article} the video; give the video first")
    parsed = read_article(article)
    probe(video)
    if subtitles and not read_subtitles(subtitles):
        raise WsagError(f"{subtitles}: holds no spoken words")
    return parsed


def checked_outputs(names: list[str] | None, video: Path, *inputs: Path | None) -> list[Output]:
    outputs = [Output.parse(name) for name in names or []]
    protected = [video, *inputs, *(subtitles_beside(video) if outputs and video.exists() else [])]
    for index, output in enumerate(outputs):
        check_output(output.path, protected)
        if any(output.path.resolve() == earlier.path.resolve() for earlier in outputs[:index]):
            raise WsagError(f"{output.path}: is named as an output twice")
    return outputs
