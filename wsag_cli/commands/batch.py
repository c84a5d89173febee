from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from wsag_cli.commands import options


def batch(
    dataset: options.Dataset,
    output: options.Folder,
    format: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A format to write, as for `export`. May be repeated. The default is json.",
            autocompletion=options.format_names,
        ),
    ] = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    time_limit: options.TimeLimit = 3600,
    model: options.Model = "aligner",
    use: options.Use = "both",
    language: options.Language = None,
    speech_model: options.SpeechModel = None,
    exact: options.Exact = False,
    encoding: options.Encoding = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Ground every pair of a dataset. Run it again to do only what is missing or changed."""
    from wsag_cli.batch.order import Order
    from wsag_cli.batch.pool import Pool
    from wsag_cli.batch.run import SUMMARIES, run_batch
    from wsag_cli.datasets.reader import read_dataset
    from wsag_cli.features.recording import anchored
    from wsag_cli.models.registry import locate
    from wsag_cli.outputs.formats import format_named

    formats = tuple(dict.fromkeys(format or ["json"]))
    for name in formats:
        format_named(name)
    unread: dict[str, str] = {}
    pairs = read_dataset(dataset.absolute(), "test", unread=unread)
    model = model if locate(model) != Path(model) else str(Path(model).absolute())
    speech_model = speech_model and anchored(speech_model)
    order = Order(
        output.absolute(),
        formats,
        model,
        use,
        language,
        encoding,
        device,
        not no_cache,
        speech_model,
        exact,
    )
    rows = run_batch(order, pairs, unread, Pool(scheduler, workers, time_limit), dataset)
    failed = sum(row["status"] == "failed" for row in rows)
    print(f"{len(rows) - failed} done, {failed} failed. See {output / SUMMARIES[0]}")
    raise Exit(1 if failed else 0)
