"""torchvision's S3D, trained on Kinetics. Its vectors are in no text space."""

import io
import pickle
from contextlib import redirect_stdout
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torchvision.models.video import S3D_Weights, s3d

from wsag_cli.errors import WsagError
from wsag_cli.features.cache import file_digest
from wsag_cli.features.picture import PictureEncoder
from wsag_cli.files import require_file
from wsag_cli.progress import task

_WEIGHTS = S3D_Weights.KINETICS400_V1


class S3d(PictureEncoder):
    size = 224
    crop = True
    frames_per_clip = 16

    def __init__(self, name: str, device: torch.device, exact: bool) -> None:
        file = name.partition(":")[2]
        network = s3d()
        try:
            network.load_state_dict(_read(Path(file)) if file else _download())
        except (RuntimeError, TypeError, EOFError, pickle.PickleError, SafetensorError) as error:
            raise WsagError(f"{file or name}: not weights for torchvision's S3D") from error
        self.fingerprint = file_digest(Path(file)) if file else _WEIGHTS.url
        self.mean, self.deviation = _WEIGHTS.transforms().mean, _WEIGHTS.transforms().std
        self.device = device
        self.dtype = torch.float16 if device.type == "cuda" and not exact else torch.float32
        self.body = network.features.eval().to(device, self.dtype)

    def embed_pixels(self, pixels: Tensor) -> Tensor:
        return self.body(pixels.transpose(1, 2).to(self.dtype)).mean((2, 3, 4))


def _read(path: Path) -> dict[str, Tensor]:
    require_file(path)
    return load_file(path) if path.suffix == ".safetensors" else torch.load(path, weights_only=True)


def _download() -> dict[str, Tensor]:
    try:
        with task("Downloading S3D"), redirect_stdout(io.StringIO()):  # torch prints the address.
            return _WEIGHTS.get_state_dict(progress=False, check_hash=True, weights_only=True)
    except OSError as error:
        raise WsagError(
            f"s3d: could not download {_WEIGHTS.url}; save that file and pass --encoder s3d:FILE"
        ) from error
