from pathlib import Path

from wsag_cli.commands import options


def ground(
    video: options.Video,
    article: options.ArticleFile,
    output: options.Outputs = None,
    format: options.Format = None,
    url: options.Url = None,
    subtitles: options.Subtitles = None,
    model: options.Model = "aligner",
    use: options.Use = "both",
    language: options.Language = None,
    encoder: options.Encoder = None,
    speech_model: options.SpeechModel = None,
    simplify: options.Simplify = False,
    exact: options.Exact = False,
    encoding: options.Encoding = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Find when the video shows each sentence of the article."""
    from wsag_cli.commands.findings import UNRELATED
    from wsag_cli.commands.inputs import checked_article, checked_outputs
    from wsag_cli.commands.results import Results
    from wsag_cli.grounder import load_model
    from wsag_cli.progress import log
    from wsag_cli.timeline.coverage import check_coverage

    parsed = checked_article(video, article, subtitles)
    results = Results(checked_outputs(output, video, article, subtitles, Path(model)), format, url)
    grounder = load_model(
        model,
        device=device,
        cache=not no_cache,
        encoder=encoder,
        speech_model=speech_model,
        simplify=simplify,
        exact=exact,
        keep_loaded=False,
    )
    timeline = grounder.ground(video, parsed, subtitles=subtitles, use=use, language=language)
    results.deliver(timeline)
    if check_coverage(timeline).unrelated:
        log.warning(UNRELATED)
