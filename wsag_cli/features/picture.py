"""What every picture encoder offers, and the table of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.errors import WsagError
from wsag_cli.features.hub import pretrained

# By the `model_type` in a model's config.json, except for S3D, which has none.
ENCODERS = {
    "siglip": "siglip.Siglip",
    "siglip2": "siglip.Siglip",
    "clip": "clip.Clip",
    "xclip": "xclip.XClip",
    "s3d": "s3d.S3d",
}


class PictureEncoder(ABC):
    """Turns clips of `frames_per_clip` square frames into unit vectors."""

    fingerprint: str
    device: torch.device
    size: int
    crop: bool
    mean: list[float]
    deviation: list[float]
    frames_per_clip = 1

    @abstractmethod
    def embed_pixels(self, pixels: Tensor) -> Tensor:
        """Normalised pixels [clips, frames, 3, size, size] to vectors [clips, width]."""

    def release(self) -> None:  # noqa: B027
        """Free the weights. They are read again if they are needed."""

    @torch.inference_mode()
    def embed_clips(self, clips: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """A vector for each RGB clip [frames, size, size, 3]."""
        frames_at_once = 4 if self.device.type == "cpu" else 128
        mean, deviation = torch.tensor([self.mean, self.deviation], device=self.device)
        remaining = iter(clips)
        while batch := list(islice(remaining, max(1, frames_at_once // self.frames_per_clip))):
            rgb = torch.from_numpy(np.stack(batch)).to(self.device)
            pixels = ((rgb / 255 - mean) / deviation).movedim(-1, 2)
            yield from unit_rows(self.embed_pixels(pixels))


class JointEncoder(PictureEncoder):
    """A picture encoder whose vectors can be compared with those of sentences."""

    @abstractmethod
    def embed_texts(self, texts: list[str]) -> Tensor:
        """Vectors [texts, width], of which none depends on the other texts."""

    @torch.inference_mode()
    def embed_queries(self, texts: list[str]) -> np.ndarray:
        return unit_rows(self.embed_texts(texts))


def unit_rows(vectors: Tensor) -> np.ndarray:
    return functional.normalize(vectors.float(), dim=-1).cpu().numpy().astype(np.float16)


def load_picture_encoder(name: str, device: torch.device, exact: bool = False) -> PictureEncoder:
    """`name` is a Hugging Face name, a folder, "s3d" or "s3d:WEIGHTS". `exact` is float32."""
    is_s3d = name.partition(":")[0] == "s3d"
    kind = "s3d" if is_s3d else pretrained(name).settings().get("model_type")
    if kind not in ENCODERS:
        raise WsagError(f"{name}: is a {kind} model; picture encoders are {', '.join(ENCODERS)}")
    module, _, encoder = ENCODERS[kind].partition(".")
    return getattr(import_module(f"wsag_cli.features.{module}"), encoder)(name, device, exact)
