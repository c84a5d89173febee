"""SigLIP and SigLIP 2 models: CLIP's layers with other pooling."""

from functools import cached_property
from typing import Any, ClassVar

from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn import functional

from wsag_cli.features.clip import Clip


class Siglip(Clip):
    defaults: ClassVar[dict[str, Any]] = {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6}
    text_heads = 12
    crop = False

    def embed_pixels(self, pixels: Tensor) -> Tensor:
        tower, head = self.vision, "vision_model.head"
        x = self.embed_patches(pixels) + tower["vision_model.embeddings.position_embedding.weight"]
        x = tower.norm("vision_model.post_layernorm", tower.clip_stack("vision_model", x))
        weights = tower[f"{head}.attention.in_proj_weight"].chunk(3)
        biases = tower[f"{head}.attention.in_proj_bias"].chunk(3)
        probe = tower[f"{head}.probe"].expand(len(x), 1, -1)
        query, key, value = map(functional.linear, (probe, x, x), weights, biases)
        pooled = tower.linear(f"{head}.attention.out_proj", tower.attend(query, key, value))[:, 0]
        normed = tower.norm(f"{head}.layernorm", pooled)
        return pooled + tower.feed_forward(f"{head}.mlp.fc1", f"{head}.mlp.fc2", normed)

    def embed_texts(self, texts: list[str]) -> Tensor:
        # It was trained on lower case, and pools the last position of the full, padded length.
        rows = [self._padded_ids(text.lower()) for text in texts]
        return self.text.linear("text_model.head", self.text_states(rows)[:, -1])

    @cached_property
    def _pieces(self) -> SentencePieceProcessor | None:
        """SigLIP 2's vocabulary loads 15 times as fast from this file as from tokenizer.json."""
        file = self.model.folder / "tokenizer.model"
        return SentencePieceProcessor(str(file)) if file.exists() else None

    def _padded_ids(self, text: str) -> list[int]:
        length = len(self.text_positions)
        if self._pieces is not None:
            ids = [*self._pieces.encode(text)[: length - 1], self._pieces.eos_id()]
            padding = self._pieces.pad_id()
        else:
            ids = self.tokenizer.encode(text).ids
            token = self.model.settings("tokenizer_config.json")["pad_token"]
            padding = (
                self.tokenizer.token_to_id(token["content"] if isinstance(token, dict) else token)
                or 0
            )
        return ids + [padding] * (length - len(ids))
