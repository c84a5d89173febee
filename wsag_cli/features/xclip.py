"""X-CLIP models, which see eight frames at a time."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from wsag_cli.features.clip import Clip
from wsag_cli.features.hub import quiet_transformers


class XClip(Clip):
    """Sentences go through the plain text tower: the full model would redo them for each clip."""

    def __init__(self, name: str, device: torch.device, exact: bool) -> None:
        super().__init__(name, device, exact)
        self.frames_per_clip = self.model.settings()["vision_config"].get("num_frames", 8)

    @cached_property
    def network(self) -> Any:
        with quiet_transformers():
            from transformers import XCLIPModel

            network: Any = XCLIPModel.from_pretrained(self.model.folder)
        return network.to(self.device, self.dtype)

    def embed_pixels(self, pixels: Tensor) -> Tensor:
        network = self.network
        frames = network.vision_model(pixels.flatten(0, 1).to(network.dtype)).pooler_output
        return network.mit(network.visual_projection(frames).unflatten(0, pixels.shape[:2]))[1]
