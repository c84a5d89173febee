from pathlib import Path
from typing import Annotated

from typer import Option

from wsag_cli.commands import options
from wsag_cli.commands.terminal import emit, show


def ground(
    video: options.Video,
    article: options.ArticleFile,
    output: options.Outputs = None,
    format: Annotated[str, Option(metavar="NAME", help="Print table, json, srt or vtt.")] = "table",
    subtitles: options.Subtitles = None,
    model: options.Model = "aligner",
    use: options.Use = "both",
    language: options.Language = None,
    encoder: options.Encoder = None,
    speech_model: options.SpeechModel = None,
    simplify: options.Simplify = False,
    every_frame: options.EveryFrame = False,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Find when the video shows each sentence of the article."""
    from wsag_cli.commands.inputs import checked_article, checked_outputs
    from wsag_cli.commands.timeline_table import timeline_view
    from wsag_cli.grounder import load_model
    from wsag_cli.outputs.formats import format_named

    printed = None if format == "table" else format_named(format)
    parsed = checked_article(video, article, subtitles)
    outputs = checked_outputs(output, video, article, subtitles, Path(model))
    grounder = load_model(
        model,
        device=device,
        cache=not no_cache,
        encoder=encoder,
        speech_model=speech_model,
        simplify=simplify,
        every_frame=every_frame,
    )
    timeline = grounder.ground(video, parsed, subtitles=subtitles, use=use, language=language)
    for each in outputs:
        each.write(timeline)
    if printed:
        emit(printed.render(timeline))
    else:
        show(*timeline_view(timeline))
