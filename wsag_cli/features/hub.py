"""Pretrained models by Hugging Face name or folder: fetched once, then used offline."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from wsag_cli.errors import WsagError
from wsag_cli.progress import task

_SMALL_FILES = ["*.json", "*.txt", "*.model"]
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


@dataclass(frozen=True)
class Pretrained:
    name: str
    folder: Path

    def settings(self, file: str = "config.json") -> dict[str, Any]:
        path = self.folder / file
        return json.loads(path.read_bytes()) if path.exists() else {}

    @property
    def weight_files(self) -> list[Path]:
        return next(filter(None, (sorted(self.folder.glob(each)) for each in _WEIGHT_FILES)), [])

    @property
    def fingerprint(self) -> str:
        """Changes whenever the weights do. The hub names its folders by commit."""
        if self.folder.parent.name == "snapshots":
            return self.folder.name
        stats = [(file.stat().st_size, file.stat().st_mtime_ns) for file in self.weight_files]
        return f"{self.folder.resolve()} {stats}"


def pretrained(name: str) -> Pretrained:
    if not Path(name).is_dir():
        return _from_hub(name)
    model = Pretrained(name, Path(name))
    if not (model.settings() and model.weight_files):
        raise WsagError(f"{name}: this folder has no config.json and model.safetensors")
    return model


@cache
def _from_hub(name: str) -> Pretrained:
    from huggingface_hub import snapshot_download

    for weights in _WEIGHT_FILES:
        # No request goes out once the model is on disk.
        with suppress(OSError, ValueError):
            folder = snapshot_download(name, local_files_only=True, **_patterns(weights))
            if (model := Pretrained(name, Path(folder))).weight_files:
                return model
    for weights in _WEIGHT_FILES:
        with downloading(name) as bar:
            folder = snapshot_download(name, tqdm_class=bar, **_patterns(weights))
        if (model := Pretrained(name, Path(folder))).weight_files:
            return model
    raise WsagError(f"{name}: holds no PyTorch weights")


def hub_file(address: str) -> Path:
    """One file, given as hf://OWNER/REPOSITORY/FILE."""
    from huggingface_hub import hf_hub_download

    parts = address.removeprefix("hf://").split("/", 2)
    repository, file = "/".join(parts[:2]), parts[-1]
    with suppress(OSError, ValueError):
        return Path(hf_hub_download(repository, file, local_files_only=True))
    with downloading(address) as bar:
        return Path(hf_hub_download(repository, file, tqdm_class=bar))


def _patterns(weights: str) -> dict[str, Any]:
    return {"allow_patterns": [*_SMALL_FILES, weights], "ignore_patterns": _OTHER_RUNTIMES}


@contextmanager
def downloading(name: str) -> Iterator[Any]:
    """Give the hub a progress bar that reports to ours, and explain a failed download."""
    import io

    from huggingface_hub.utils import logging
    from tqdm import tqdm

    logging.set_verbosity_error()
    with task(f"Downloading {name}", 1) as set_done:

        class Bar(tqdm):
            def __init__(self, *args: Any, name: str = "", **options: Any) -> None:
                super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

            def display(self, *args: Any, **options: Any) -> None:
                if self.unit == "B" and self.total:
                    set_done(self.n / self.total)

        try:
            yield Bar
        except Exception as error:  # The hub passes on its HTTP client's errors as they are.
            raise WsagError(
                f"{name}: is not on this computer and could not be downloaded from huggingface.co "
                f"({type(error).__name__}). Check the name; `wsag download` fetches the default "
                "models while you are online"
            ) from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Load through transformers without its reports and progress bars."""
    import warnings

    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with warnings.catch_warnings(action="ignore"):
        yield
