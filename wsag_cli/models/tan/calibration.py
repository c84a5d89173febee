"""MVTCL's multi-scale semantic calibration. R is the number of sentence and video pairings."""

import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.models.tan.triangle import clip_count, proposal_means


def proposals_at_scale(proposals: int, scale: int) -> Tensor:
    """Eq. 1 and 8: the numbers of the proposals that tile the video in runs of `scale` clips.

    Where `scale` does not divide N, the last run is shorter.
    """
    clips = clip_count(proposals)
    first, last = torch.triu_indices(clips, clips)
    tiles = (first % scale == 0) & (last == (first + scale - 1).clamp(max=clips - 1))
    return tiles.nonzero()[:, 0]


def scale_attention(sentences: Tensor, tiles: Tensor) -> Tensor:
    """Eq. 2 and 3: sentences [R, D] attend to their video's tiles [tiles, R, D] → [R, tiles]."""
    return functional.cosine_similarity(sentences, tiles, dim=-1).T.softmax(-1)


def aggregate_scales(attention: dict[int, Tensor], clips: int) -> Tensor:
    """Each clip takes its tile's weight at each scale, and these are averaged: [R, N]."""
    spread = [each.repeat_interleave(scale, -1)[:, :clips] for scale, each in attention.items()]
    return torch.stack(spread).mean(0)


def suppress_details(attention: Tensor, step_of: Tensor) -> Tensor:
    """Eq. 4: a detail's attention [R, N] is multiplied by that of its step, row `step_of`."""
    is_detail = step_of != torch.arange(len(step_of), device=step_of.device)
    return torch.where(is_detail[:, None], attention * attention[step_of], attention)


def calibrate(scores: Tensor, attention: Tensor) -> Tensor:
    """Eq. 6 and 7: scores [R, proposals] times the mean attention [R, N] within each proposal."""
    return scores * proposal_means(attention.T).T
