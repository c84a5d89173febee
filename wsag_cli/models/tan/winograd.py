"""Winograd's F(2 × 2, 3 × 3): four cells of a convolution from 16 products, in place of 36."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

_INPUT = torch.tensor([[1.0, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]])
_KERNEL = torch.tensor([[1.0, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])
_OUTPUT = torch.tensor([[1.0, 1, 1, 0], [0, 1, -1, -1]])
_PRODUCTS_AT_ONCE = {"cpu": 8192}  # More would not stay in the processor's cache.


class _Sums(NamedTuple):
    """A sparse matrix, in the form that torch multiplies fastest."""

    rows: Tensor
    starts: Tensor
    signs: Tensor

    @classmethod
    def of(cls, rows: Tensor, signs: Tensor) -> "_Sums":
        """Both are [sums, terms]. Row −1 is left out."""
        used = (rows >= 0) & (signs != 0)
        return cls(rows[used], used.sum(1).cumsum(0) - used.sum(1), signs[used])

    def __call__(self, x: Tensor) -> Tensor:
        signs = self.signs.to(x.dtype)
        return functional.embedding_bag(
            self.rows, x, self.starts, mode="sum", per_sample_weights=signs
        )


class Tiling:
    """A 3 × 3 convolution over those cells of a square that have a number; the others hold −1."""

    def __init__(self, numbers: Tensor) -> None:
        inputs, self.kernels, outputs = (
            torch.kron(each, each).to(numbers.device) for each in (_INPUT, _KERNEL, _OUTPUT)
        )
        around = functional.pad(numbers, (1, 2, 1, 2), value=-1).unfold(0, 4, 2).unfold(1, 4, 2)
        around = around[(around[..., 1:3, 1:3] >= 0).any((2, 3))]
        inside, tiles = around[:, 1:3, 1:3].flatten(), len(around)
        self.split = _Sums.of(around.flatten(1).repeat(16, 1), inputs.repeat_interleave(tiles, 0))
        place = inside.argsort()[(inside < 0).sum() :]
        products = place[:, None] // 4 + tiles * torch.arange(16, device=numbers.device)
        self.join = _Sums.of(products, outputs[place % 4])

    def convolve(self, x: Tensor, weight: Tensor) -> Tensor:
        """Cells [cells, maps, channels] by a kernel [9, channels, channels]."""
        kernels, channels = torch.tensordot(self.kernels.to(x.dtype), weight, 1), x.shape[-1]
        at_once = max(1, _PRODUCTS_AT_ONCE.get(x.device.type, 2**19) // len(self.split.starts))
        parts = []
        for maps in x.split(at_once, 1):
            patches = self.split(maps.flatten(1).contiguous())
            products = patches.view(16, -1, channels) @ kernels
            parts.append(self.join(products.view_as(patches)).view(maps.shape))
        return torch.cat(parts, 1)
