"""Models by name or path."""

from importlib import import_module
from pathlib import Path
from typing import Any

from wsag_cli.errors import WsagError
from wsag_cli.models.base import Model
from wsag_cli.models.checkpoint import Checkpoint

DEFAULT = "aligner"

# Each is a class in this package and its options, imported only when it is asked for.
UNTRAINED: dict[str, tuple[str, dict[str, Any]]] = {
    "ordered": ("ordered.Ordered", {}),
    "nearest-cue": ("nearest_cue.NearestCue", {}),
    "zero-shot-max": ("zero_shot.ZeroShot", {"pooling": "max"}),
    "zero-shot-mean": ("zero_shot.ZeroShot", {"pooling": "mean"}),
    "even-spans": ("blind.EvenSpans", {}),
    "even-clips": ("blind.EvenClips", {}),
    "even-clips-all": ("blind.EvenClips", {"levels_known": False}),
    "random": ("blind.RandomGuess", {}),
}
CHECKPOINT_KINDS = {"aligner": "aligner.Aligner", "tan": "tan.model.Tan"}


def shipped() -> dict[str, Path]:
    """The wheel carries weights/ inside the package; a checkout has it beside the package."""
    package = Path(__file__).parents[1]
    folder = package / "weights" if (package / "weights").is_dir() else package.parent / "weights"
    return {path.stem: path for path in sorted(folder.glob("*.safetensors"))}


def built_in() -> list[str]:
    return [*shipped(), *UNTRAINED]


def locate(name: str) -> Path | None:
    """A model's checkpoint, or None for one that has no weights."""
    path = shipped().get(name, Path(name))
    if name not in UNTRAINED and not path.exists():
        names = ", ".join(built_in())
        raise WsagError(f"{name}: no such model or file; the models are {names}")
    return None if name in UNTRAINED else path


def open_model(name: str) -> Model:
    path = locate(name)
    if path is None:
        where, options = UNTRAINED[name]
        return _class(where)(**options)
    checkpoint = Checkpoint.read(path)
    if checkpoint.kind not in CHECKPOINT_KINDS:
        raise WsagError(f"{name}: holds a {checkpoint.kind!r}, which is not a model that wsag has")
    try:
        return _class(CHECKPOINT_KINDS[checkpoint.kind]).from_checkpoint(checkpoint)
    except (WsagError, TypeError, KeyError) as error:
        raise WsagError(f"{name}: its weights do not fit its settings") from error


def _class(where: str) -> Any:
    module, _, name = where.rpartition(".")
    return getattr(import_module(f"wsag_cli.models.{module}"), name)
