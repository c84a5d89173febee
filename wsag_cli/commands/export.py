from dataclasses import replace

from wsag_cli.commands import options


def export(
    timeline: options.TimelineFile,
    output: options.Outputs = None,
    format: options.Format = None,
    video: options.VideoOption = None,
    url: options.Url = None,
    encoding: options.Encoding = None,
) -> None:
    """Write a saved or corrected timeline in other formats. No model is needed."""
    from wsag_cli.commands.inputs import checked_outputs
    from wsag_cli.commands.results import Results
    from wsag_cli.files import require_file
    from wsag_cli.timeline.reader import find_video, read_timeline

    saved = read_timeline(timeline)
    if video:
        require_file(video)
    video = video or find_video(saved, timeline)
    results = Results(checked_outputs(output, video, timeline), format, url)
    results.deliver(replace(saved, video=replace(saved.video, path=str(video))))
