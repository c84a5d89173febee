from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from wsag_cli.commands import options


def extract(
    source: Annotated[Path, Argument(metavar="VIDEO|DATASET", help="One video, or a dataset.")],
    output: options.Folder,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME", help="A SigLIP, CLIP or X-CLIP name or folder, s3d, or s3d:WEIGHTS."
        ),
    ] = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    time_limit: options.TimeLimit = 3600,
    use: options.Use = "both",
    language: options.Language = None,
    speech_model: options.SpeechModel = None,
    exact: options.Exact = False,
    encoding: options.Encoding = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Write picture features and narration, as a dataset that needs the videos no more."""
    from wsag_cli.batch.pool import Pool
    from wsag_cli.datasets.extracted import Entry, Extraction
    from wsag_cli.datasets.jsonl import VERSION, to_row
    from wsag_cli.datasets.reader import INDEX, read_dataset, require_evidence
    from wsag_cli.features.recording import PICTURE_ENCODER, SPEECH_MODEL, Recipe, Source
    from wsag_cli.media.container import probe
    from wsag_cli.progress import log

    recipe = Recipe(encoder or PICTURE_ENCODER, speech_model or SPEECH_MODEL).anchored()
    extraction = Extraction(
        output.absolute(), recipe, use, language, encoding, device, not no_cache, exact
    )
    is_dataset = source.is_dir() or source.suffix.lower() in (".jsonl", ".json", ".ndjson")
    if is_dataset:
        pairs = read_dataset(source.absolute(), "test", require_evidence)
        entries = [Entry(to_row(pair), pair.source) for pair in pairs]
    else:
        probe(source)
        entries = [Entry({"version": VERSION, "id": source.stem}, Source(source.absolute()))]
    extraction.prepare(entries, source)
    rows = {}
    if is_dataset or scheduler:
        for entry, row, reason in Pool(scheduler, workers, time_limit).run(
            "Extracting", extraction, entries
        ):
            if reason:
                log.warning("%s failed: %s", entry.row["id"], reason)
            rows[entry.row["id"]] = row
    else:
        rows[source.stem] = extraction(entries[0])
    extraction.add_to_index(filter(None, (rows[entry.row["id"]] for entry in entries)))
    print(output / INDEX)
    raise Exit(0 if all(rows.values()) else 1)
