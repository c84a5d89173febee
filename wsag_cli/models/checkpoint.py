"""Checkpoints: safetensors files that say what they are and which features they read."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from wsag_cli.errors import WsagError
from wsag_cli.features.recording import Recipe
from wsag_cli.files import require_file, write_file

VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    kind: str  # The family of models that can read it.
    recipe: Recipe
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]
    training: dict[str, Any] = field(default_factory=dict)  # How it was made.

    def write(self, path: Path) -> None:
        header = {
            "version": VERSION,
            "kind": self.kind,
            "recipe": asdict(self.recipe),
            "settings": self.settings,
            "training": self.training,
        }
        # The library writes an array's memory as it lies, whatever its strides.
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        write_file(path, save(arrays, {"wsag": json.dumps(header)}))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        require_file(path)
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads(file.metadata()["wsag"])
                if header["version"] != VERSION:
                    raise WsagError(
                        f"{path}: has format version {header['version']}; upgrade wsag to read it"
                    )
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            recipe = Recipe(**header["recipe"])
            return cls(header["kind"], recipe, header["settings"], arrays, header["training"])
        except (SafetensorError, OSError, LookupError, TypeError, ValueError) as error:
            raise WsagError(f"{path}: not a wsag checkpoint, or a damaged one") from error
