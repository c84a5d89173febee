"""The `wsag` command."""

from collections.abc import Callable
from typing import Annotated

import typer

from wsag_cli.commands.batch import batch
from wsag_cli.commands.cache import cache
from wsag_cli.commands.check import check
from wsag_cli.commands.clips import clips
from wsag_cli.commands.download import download
from wsag_cli.commands.evaluate import evaluate
from wsag_cli.commands.export import export
from wsag_cli.commands.extract import extract
from wsag_cli.commands.ground import ground
from wsag_cli.commands.outline import outline
from wsag_cli.commands.terminal import reporting
from wsag_cli.commands.train import train

COMMANDS: dict[str, Callable[..., None]] = {
    "ground": ground,
    "check": check,
    "outline": outline,
    "export": export,
    "clips": clips,
    "batch": batch,
    "extract": extract,
    "train": train,
    "eval": evaluate,
    "download": download,
    "cache": cache,
}

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in COMMANDS.items():
    app.command(name)(reporting(command))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wsag {version('wsag')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find when a video shows each sentence of a how-to article."""
