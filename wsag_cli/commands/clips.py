from wsag_cli.commands import options


def clips(video: options.Video, timeline: options.TimelineFile, output: options.Folder) -> None:
    """Cut a still and a clip for each step, and copy the video with chapters and subtitles."""
    from wsag_cli.media.container import probe
    from wsag_cli.outputs.clips import write_clips
    from wsag_cli.timeline.reader import read_timeline

    for path in write_clips(probe(video), read_timeline(timeline), output):
        print(path, flush=True)
