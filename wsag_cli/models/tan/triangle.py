"""Convolution over the valid half of the 2D proposal map.

Maps are packed as [proposals, maps, channels], in the order of `proposal_bounds`. The result is
that of a 3 × 3 convolution on the N × N square with its lower half masked to zero.
"""

import math
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from wsag_cli.models.tan.winograd import Tiling

CENTRE_TAP = 4


def clip_count(proposals: int) -> int:
    return math.isqrt(2 * proposals)


def to_square(scores: Tensor) -> Tensor:
    """[..., proposals] to [..., N, N], with zeros below the diagonal."""
    clips = clip_count(scores.shape[-1])
    square = scores.new_zeros(*scores.shape[:-1], clips, clips)
    square[..., *torch.triu_indices(clips, clips)] = scores
    return square


def from_square(square: Tensor) -> Tensor:
    return square[..., *torch.triu_indices(*square.shape[-2:])]


def proposal_means(clips: Tensor) -> Tensor:
    """Values [N, ...] to the mean over each proposal's clips [proposals, ...]."""
    first, last = torch.triu_indices(len(clips), len(clips), device=clips.device)[..., None]
    index = torch.arange(len(clips), device=clips.device)
    weights = ((index >= first) & (index <= last)) / (last - first + 1)
    return torch.tensordot(weights.to(clips.dtype), clips, dims=1)


def _numbered_square(proposals: int) -> Tensor:
    """Each cell's proposal number [N, N], with −1 below the diagonal."""
    return to_square(torch.arange(proposals) + 1) - 1


@cache
def _neighbours(proposals: int, device: torch.device) -> Tensor:
    """For each of the 9 taps, the number of the proposal that it reads, or −1: [9, proposals]."""
    clips = clip_count(proposals)
    numbers = nn.functional.pad(_numbered_square(proposals), (1, 1, 1, 1), value=-1)
    taps = [numbers[row:, column:][:clips, :clips] for row in range(3) for column in range(3)]
    return from_square(torch.stack(taps)).to(device)


@cache
def _tiling(proposals: int, device: torch.device) -> Tiling:
    return Tiling(_numbered_square(proposals).to(device))


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _tiling(len(x), x.device).convolve(x, weight).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Top-k losses leave most cells without a gradient, and those cost nothing here."""
        x, weight = context.saved_tensors
        maps, inputs = x.shape[1], x.flatten(0, 1)
        size = gradient.amax(-1).abs() + gradient.amin(-1).abs()
        proposal, map_index = torch.nonzero(size, as_tuple=True)
        live = gradient[proposal, map_index]
        to_inputs, to_weight = torch.zeros_like(inputs), torch.empty_like(weight)
        for tap, sources in enumerate(_neighbours(len(x), x.device)[:, proposal]):
            valid = torch.nonzero(sources >= 0)[:, 0]
            rows, reaching = (sources * maps + map_index)[valid], live.index_select(0, valid)
            torch.mm(inputs.index_select(0, rows).T, reaching, out=to_weight[tap])
            to_inputs.index_add_(0, rows, reaching @ weight[tap].T)
        return to_inputs.view_as(x), to_weight, live.sum(0)


class TriangleConv(nn.Module):
    def __init__(self, channels: int, gain: float = 2.0) -> None:
        super().__init__()
        deviation = math.sqrt(gain / (9 * channels))
        self.weight = nn.Parameter(deviation * torch.randn(9, channels, channels))  # Tap, in, out.
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, x: Tensor) -> Tensor:
        kind = x.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else x.dtype
        return _Convolve.apply(x.to(dtype).contiguous(), self.weight.to(dtype), self.bias.to(dtype))
