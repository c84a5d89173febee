"""Transformer layers in 8-bit integers, for x86 processors that lack bfloat16.

Rounded as they are, a few huge channels drown the others. Inputs and weights are therefore first
turned by the same orthogonal matrix, which keeps their product and spreads those channels out.
"""

import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from wsag_cli.features.hub import Pretrained
from wsag_cli.features.layers import Layers

_TURNED_TOGETHER = 32
_MAX_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which a full byte would overflow.
_MAX_INPUT, _INPUT_ZERO = 127, 128


class Int8Linear:
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        levels, scales = _scaled_rows(weight, _MAX_WEIGHT)
        self.weight = torch.ops.onednn.qlinear_prepack(levels.round_().to(torch.int8), None)
        self.scales, self.bias = scales.flatten(), bias
        self.zeros = torch.zeros(len(weight), dtype=torch.int64)

    def __call__(self, x: Tensor) -> Tensor:
        """Each token has its own scale, so no frame's vector depends on the rest of its batch."""
        levels, scales = _scaled_rows(x, _MAX_INPUT)
        inputs = (levels.add_(_INPUT_ZERO + 0.5).to(torch.uint8), 1.0, _INPUT_ZERO)
        weights = (self.weight, self.scales, self.zeros, None)
        plain_floats = (1.0, 0, torch.float32, "none", (), "")
        product = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, *plain_floats)
        return torch.addcmul(self.bias, product, scales, out=product)


class Int8Layers(Layers):
    """The large products of a CLIP stack are in integers, and all else is in float32."""

    def __init__(self, model: Pretrained, settings: dict) -> None:
        if settings["hidden_act"] == "gelu_pytorch_tanh":
            settings = settings | {"hidden_act": "gelu"}  # Within 0.0005, and five times as fast.
        super().__init__(model, settings, torch.device("cpu"), torch.float32)
        self._linears: dict[tuple[str, ...], Int8Linear] = {}

    def stack_linears(self, x: Tensor, *names: str) -> Sequence[Tensor]:
        if names not in self._linears:
            weights = torch.cat([self[f"{name}.weight"] for name in names])
            biases = torch.cat([self[f"{name}.bias"] for name in names])
            self._linears[names] = Int8Linear(weights, biases)
        return self._linears[names](x).chunk(len(names), -1)

    def clip_stack(self, prefix: str, x: Tensor, mask: Tensor | None = None) -> Tensor:
        is_first = not self._linears
        x = super().clip_stack(prefix, x, mask)
        if is_first:
            self.map_weights()
        return x


def _scaled_rows(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """The turned rows, each stretched to reach ±`limit`, and the scales that undo the stretch."""
    turn = _hadamard(math.gcd(rows.shape[-1], _TURNED_TOGETHER))
    turned = (rows.reshape(-1, len(turn)) @ turn).view(rows.shape)
    largest = torch.maximum(turned.amax(-1, keepdim=True), -turned.amin(-1, keepdim=True))
    scales = largest.clamp_(min=1e-12) / limit
    return turned.div_(scales), scales


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2), _hadamard(size // 2))
