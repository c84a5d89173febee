from typing import Annotated, Literal

from typer import Exit, Option

from wsag_cli.commands import options


def check(
    video: options.Video,
    article: options.ArticleFile,
    threshold: Annotated[
        float, Option(min=0, max=1, metavar="P", help="A step with less confidence is missing.")
    ] = 0.5,
    max_gap: Annotated[
        float,
        Option(min=0, metavar="SECONDS", help="List longer stretches that no step describes."),
    ] = 30,
    format: Annotated[
        Literal["table", "json"], Option(help="How to print the findings.")
    ] = "table",
    subtitles: options.Subtitles = None,
    model: options.Model = "aligner",
    use: options.Use = "both",
    language: options.Language = None,
    speech_model: options.SpeechModel = None,
    exact: options.Exact = False,
    encoding: options.Encoding = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Check that the video covers the article. Exits with 1 if a step is missing."""
    from wsag_cli.commands.findings import print_findings
    from wsag_cli.commands.inputs import checked_article
    from wsag_cli.grounder import load_model
    from wsag_cli.timeline.coverage import check_coverage

    parsed = checked_article(video, article, subtitles)
    grounder = load_model(
        model,
        device=device,
        cache=not no_cache,
        speech_model=speech_model,
        exact=exact,
        keep_loaded=False,
    )
    timeline = grounder.ground(video, parsed, subtitles=subtitles, use=use, language=language)
    coverage = check_coverage(timeline, threshold, max_gap)
    print_findings(timeline, coverage, format)
    raise Exit(0 if coverage.passed else 1)
