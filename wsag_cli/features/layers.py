"""Transformer layers run straight from a checkpoint's memory-mapped weights.

Importing transformers takes longer than grounding a cached video does, and it reads a whole
vocabulary to look up a few words. The tests hold these layers to its results.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from wsag_cli.errors import WsagError
from wsag_cli.features.hub import Pretrained

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "gelu_pytorch_tanh": partial(functional.gelu, approximate="tanh"),
    "quick_gelu": lambda x: x * torch.sigmoid(1.702 * x),
}


class Layers:
    """One transformer's weights, by their names in the checkpoint, and the operations on them."""

    def __init__(
        self, model: Pretrained, settings: dict, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.model, self.device, self.dtype = model, device, dtype
        self.heads: int = settings["num_attention_heads"]
        self.epsilon: float = settings["layer_norm_eps"]
        if settings["hidden_act"] not in ACTIVATIONS:
            raise WsagError(
                f"{model.name}: its activation {settings['hidden_act']} is not supported"
            )
        self.activation = ACTIVATIONS[settings["hidden_act"]]
        self.map_weights()

    def map_weights(self) -> None:
        """Mapping them anew gives back the memory of those that were read so far."""
        self.stored: dict[str, Tensor] = {}
        self._ready: dict[str, Tensor] = {}
        for file in self.model.weight_files:
            is_safetensors = file.suffix == ".safetensors"
            self.stored |= (
                load_file(file) if is_safetensors else torch.load(file, weights_only=True)
            )

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._ready:
            self._ready[name] = self.stored[name].to(self.device, self.dtype)
        return self._ready[name]

    def numbered(self, prefix: str) -> list[str]:
        """The names `prefix`.0, `prefix`.1 and so on, of a stack of layers."""
        tails = (name.removeprefix(f"{prefix}.") for name in self.stored if name.startswith(prefix))
        return [f"{prefix}.{index}" for index in range(len({t.split(".")[0] for t in tails}))]

    def look_up(self, name: str, ids: Tensor) -> Tensor:
        """Rows of an embedding table, of which no others are read from disk."""
        return self.stored[f"{name}.weight"][ids].to(self.device, self.dtype)

    def linear(self, name: str, x: Tensor) -> Tensor:
        bias = self[f"{name}.bias"] if f"{name}.bias" in self.stored else None
        return functional.linear(x, self[f"{name}.weight"], bias)

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return functional.layer_norm(x, x.shape[-1:], weight, bias, self.epsilon)

    def attend(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        """Multi-head attention over [batch, tokens, width]."""
        split = (
            each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in (query, key, value)
        )
        query, key, value = split
        mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        return mixed.transpose(1, 2).flatten(2)

    def feed_forward(self, first: str, second: str, x: Tensor) -> Tensor:
        return self.linear(second, self.activation(self.linear(first, x)))

    def stack_linears(self, x: Tensor, *names: str) -> Sequence[Tensor]:
        """The products of `clip_stack` that share an input. They are nearly all of its work."""
        return [self.linear(name, x) for name in names]

    def clip_stack(self, prefix: str, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """The pre-norm layers that all CLIP and SigLIP towers share."""
        for layer in self.numbered(f"{prefix}.encoder.layers"):
            normed = self.norm(f"{layer}.layer_norm1", x)
            projections = (f"{layer}.self_attn.{part}_proj" for part in "qkv")
            query, key, value = self.stack_linears(normed, *projections)
            mixed = self.attend(query, key, value, mask)
            x = x + self.stack_linears(mixed, f"{layer}.self_attn.out_proj")[0]
            [wide] = self.stack_linears(self.norm(f"{layer}.layer_norm2", x), f"{layer}.mlp.fc1")
            x = x + self.stack_linears(self.activation(wide), f"{layer}.mlp.fc2")[0]
        return x

    def bert(self, ids: Tensor, mask: Tensor) -> Tensor:
        """BERT's last hidden states [batch, tokens, width]."""
        x = self.look_up("embeddings.word_embeddings", ids)
        x = x + self["embeddings.position_embeddings.weight"][: ids.shape[1]]
        x = self.norm(
            "embeddings.LayerNorm", x + self["embeddings.token_type_embeddings.weight"][0]
        )
        keys = mask.to(self.device, torch.bool)[:, None, None]
        for layer in self.numbered("encoder.layer"):
            parts = ("query", "key", "value")
            query, key, value = (self.linear(f"{layer}.attention.self.{p}", x) for p in parts)
            mixed = self.linear(
                f"{layer}.attention.output.dense", self.attend(query, key, value, keys)
            )
            x = self.norm(f"{layer}.attention.output.LayerNorm", x + mixed)
            fed = self.feed_forward(f"{layer}.intermediate.dense", f"{layer}.output.dense", x)
            x = self.norm(f"{layer}.output.LayerNorm", x + fed)
        return x
