from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wsag_cli.commands import options


def extract(
    source: Annotated[Path, Argument(metavar="VIDEO|DATASET", help="One video, or a dataset.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME", help="A SigLIP, CLIP or X-CLIP name or folder, s3d, or s3d:WEIGHTS."
        ),
    ] = None,
    use: options.Use = "both",
    language: options.Language = None,
    speech_model: options.SpeechModel = None,
    every_frame: options.EveryFrame = False,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Write picture features and narration, as a dataset that needs the videos no more."""
    from wsag_cli.datasets.extracted import check_destination, extract_pairs, extract_video
    from wsag_cli.datasets.reader import INDEX, read_dataset, require_evidence
    from wsag_cli.features.cache import Cache
    from wsag_cli.features.extractor import Extractor
    from wsag_cli.features.recording import PICTURE_ENCODER, SPEECH_MODEL, Recipe
    from wsag_cli.media.container import probe

    recipe = Recipe(encoder or PICTURE_ENCODER, speech_model or SPEECH_MODEL)
    extractor = Extractor(recipe, device, Cache(not no_cache), every_frame)
    if source.is_dir() or source.suffix.lower() in (".jsonl", ".json", ".ndjson"):
        pairs = read_dataset(source, "test", require_evidence)
        check_destination(output, [p.source for p in pairs], [p.id for p in pairs], [source])
        extract_pairs(pairs, output, extractor, use, language)
    else:
        probe(source)
        extract_video(source, output, extractor, use, language)
    print(output / INDEX)
