"""CLIP models."""

from functools import cached_property
from typing import Any, ClassVar

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from wsag_cli.errors import WsagError
from wsag_cli.features.devices import fast_dtype, has_fast_int8
from wsag_cli.features.hub import pretrained
from wsag_cli.features.int8 import Int8Layers
from wsag_cli.features.layers import Layers
from wsag_cli.features.picture import JointEncoder


class Clip(JointEncoder):
    # A config.json leaves out the settings that are at transformers' defaults.
    defaults: ClassVar[dict[str, Any]] = {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5}
    text_heads = 8
    crop = True

    def __init__(self, name: str, device: torch.device, exact: bool) -> None:
        self.model, self.device = pretrained(name), device
        self.dtype = torch.float32 if exact else fast_dtype(device)
        self.in_int8 = not exact and has_fast_int8(device)
        self.fingerprint = self.model.fingerprint
        processor = self.model.settings("preprocessor_config.json") or self.model.settings(
            "processor_config.json"
        ).get("image_processor")
        if not processor:
            raise WsagError(f"{name}: has no preprocessor_config.json")
        self.mean, self.deviation = processor["image_mean"], processor["image_std"]
        vision = self.model.settings()["vision_config"]
        flexible = self.model.settings()["model_type"] == "siglip2"
        native = vision.get("patch_size", 16) * round(vision.get("num_patches", 256) ** 0.5)
        self.size = native if flexible else vision.get("image_size", 224)

    def _tower(self, config: str, heads: int, in_int8: bool = False) -> Layers:
        settings = {"num_attention_heads": heads} | self.defaults | self.model.settings()[config]
        if in_int8:
            return Int8Layers(self.model, settings)
        return Layers(self.model, settings, self.device, self.dtype)

    @cached_property
    def vision(self) -> Layers:
        return self._tower("vision_config", 12, self.in_int8)

    @cached_property
    def text(self) -> Layers:
        return self._tower("text_config", self.text_heads)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        file = self.model.folder / "tokenizer.json"
        if not file.exists():
            raise WsagError(f"{self.model.name}: has no tokenizer.json")
        tokenizer = Tokenizer.from_file(str(file))
        tokenizer.no_padding()
        tokenizer.enable_truncation(len(self.text_positions))
        return tokenizer

    @property
    def text_positions(self) -> Tensor:
        return self.text["text_model.embeddings.position_embedding.weight"]

    def release(self) -> None:
        for tower in ("vision", "text"):
            vars(self).pop(tower, None)

    def embed_patches(self, pixels: Tensor) -> Tensor:
        """Pixels [clips, 1, 3, size, size] to [clips, patches, width]."""
        name = "vision_model.embeddings.patch_embedding"
        kernel = self.vision[f"{name}.weight"]
        if kernel.dim() == 2:  # SigLIP 2's flexible models store it for flattened patches.
            side = round((kernel.shape[1] / 3) ** 0.5)
            kernel = kernel.unflatten(1, (side, side, 3)).movedim(-1, 1)
        bias = self.vision[f"{name}.bias"] if f"{name}.bias" in self.vision.stored else None
        patches = functional.conv2d(pixels[:, 0].to(kernel.dtype), kernel, bias, kernel.shape[-1])
        return patches.flatten(2).transpose(1, 2).contiguous()

    def embed_pixels(self, pixels: Tensor) -> Tensor:
        tower, patches = self.vision, self.embed_patches(pixels)
        summary = tower["vision_model.embeddings.class_embedding"].expand(len(patches), 1, -1)
        x = torch.cat([summary, patches], 1)
        x = x + tower["vision_model.embeddings.position_embedding.weight"]
        x = tower.clip_stack("vision_model", tower.norm("vision_model.pre_layrnorm", x))
        return tower.linear("visual_projection", tower.norm("vision_model.post_layernorm", x[:, 0]))

    def text_states(self, rows: list[list[int]], mask: Tensor | None = None) -> Tensor:
        x = self.text.look_up("text_model.embeddings.token_embedding", torch.tensor(rows))
        x = self.text.clip_stack("text_model", x + self.text_positions[: x.shape[1]], mask)
        return self.text.norm("text_model.final_layer_norm", x)

    def embed_texts(self, texts: list[str]) -> Tensor:
        rows = [each.ids for each in self.tokenizer.encode_batch(texts)]
        longest = max(map(len, rows))
        causal = torch.ones(longest, longest, dtype=torch.bool, device=self.device).tril()
        states = self.text_states([row + [0] * (longest - len(row)) for row in rows], causal)
        ends = torch.stack([each[len(row) - 1] for each, row in zip(states, rows, strict=True)])
        return self.text.linear("text_projection", ends)
