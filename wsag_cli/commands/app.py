"""The `wsag` command."""

import atexit
import gc
import io
import os
import sys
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


def main() -> None:
    # NumPy's products here are small, and its idle threads would spin against torch's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Imports and datasets make millions of lasting objects, which are not worth searching.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # For terminals that lack a character.
    app(prog_name="wsag")
