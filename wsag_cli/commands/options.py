"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def format_names() -> list[str]:
    from wsag_cli.outputs.formats import FORMATS

    return list(FORMATS)


def model_names() -> list[str]:
    from wsag_cli.models.registry import built_in

    return built_in()


Video = Annotated[Path, Argument(metavar="VIDEO", help="A video or audio file.")]
ArticleFile = Annotated[
    Path,
    Argument(
        metavar="ARTICLE",
        help="Markdown, text, HTML, DOCX, PDF, the JSON from `outline`, or - for standard input.",
    ),
]
Dataset = Annotated[
    Path,
    Argument(
        metavar="DATASET", help="A JSON Lines file, a folder of tasks, or a YouwikiHow folder."
    ),
]
Model = Annotated[
    str,
    Option(
        "--model",
        metavar="NAME|PATH",
        help="aligner, ordered, dualmil, mvtcl, a baseline, or a checkpoint from `train`.",
        autocompletion=model_names,
    ),
]
Subtitles = Annotated[
    Path | None,
    Option(metavar="FILE", help="Read the narration from this file, not from the sound."),
]
Use = Annotated[Literal["both", "picture", "speech"], Option(help="The evidence to go by.")]
Language = Annotated[
    str | None, Option(metavar="CODE", help="The spoken language, such as en or fr. Else detected.")
]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, cuda, cuda:N or mps.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write cached features.")]
Encoder = Annotated[
    str | None,
    Option(metavar="NAME", help="The picture encoder, by Hugging Face name or folder."),
]
SpeechModel = Annotated[
    str | None, Option(metavar="NAME", help="Another Whisper model, such as openai/whisper-small.")
]
Outputs = Annotated[
    list[str] | None,
    Option(
        "--output",
        "-o",
        metavar="[NAME:]FILE",
        help="Save in the format that the extension or NAME gives. May be repeated.",
    ),
]
Simplify = Annotated[
    bool, Option("--simplify", help="Match sentences without their amounts and asides.")
]
Exact = Annotated[
    bool, Option("--exact", help="Encode a frame of every second, in full precision. Slower.")
]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="The encoding of text files, if it is detected wrongly."),
]
TimelineFile = Annotated[
    Path, Argument(metavar="TIMELINE.json", help="Saved by `ground -o`, or from the report.")
]
VideoOption = Annotated[
    Path | None, Option("--video", metavar="FILE", help="Where the video is, if it has moved.")
]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Format = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Print json, html, srt, vtt, youtube, vtt-chapters, ffmetadata, jsonld, csv or "
        "markdown in place of the table.",
        autocompletion=format_names,
    ),
]
Url = Annotated[
    str | None,
    Option("--url", metavar="URL", help="The video's address, for links in markdown and jsonld."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")
]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Videos to work on at once here. Each needs about 2.2 GB."),
]
TimeLimit = Annotated[
    float, Option(min=1, metavar="SECONDS", help="Give up on a video that takes longer.")
]
