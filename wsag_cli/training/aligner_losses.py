"""The aligner's losses. Each is [videos]: a mean over each video's sentences."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.models.aligner_network import Scores
from wsag_cli.models.evidence import Evidence, bin_count, stack_padded
from wsag_cli.models.span_grid import span_bounds
from wsag_cli.training.example import Example

_SHARPNESS = 6  # A span's share of the target grows with this power of its IoU.


def aligner_losses(scores: Scores, examples: Sequence[Example]) -> dict[str, Tensor]:
    device, bins = scores.shown.device, scores.active.shape[-1]
    segments = stack_padded([_segments_in_bins(each) for each in examples]).to(device)
    known = [torch.tensor([label is not None for label in each.labels]) for each in examples]
    labelled = stack_padded(known).to(device).float()
    lengths = torch.tensor([bin_count(each.encoded) for each in examples], device=device)
    first, last = segments[..., None].unbind(-2)  # Each is [B, S, segments, 1].
    shown = (last > first).any(2)[..., 0].float()

    starts, ends = span_bounds(bins, device)
    inside = (torch.minimum(last, starts + 1) - torch.maximum(first, starts)).relu().amax(2)
    shared = (torch.minimum(last[..., None], ends) - torch.maximum(first[..., None], starts)).relu()
    overlap = (shared / ((last - first)[..., None] + ends - starts - shared)).amax(2)
    overlap = (overlap * (ends <= lengths[:, None, None, None])).flatten(2)
    log_spans = scores.spans.flatten(2).log_softmax(-1)

    is_real = torch.arange(bins, device=device) < lengths[:, None, None]
    active = functional.binary_cross_entropy_with_logits(scores.active, inside, reduction="none")
    places = _normalised(inside[..., ::2] + inside[..., 1::2])
    is_shown = functional.binary_cross_entropy_with_logits(scores.shown, shown, reduction="none")
    return {
        "span": _mean(-(_normalised(overlap**_SHARPNESS) * log_spans).sum(-1), shown),
        "overlap": _mean(1 - (overlap * log_spans.exp()).sum(-1), shown),
        "active": _mean((active * is_real).sum(-1) / 30, labelled),
        "place": 0.3 * _mean(-(places * scores.places).sum(-1).mean(0), shown),
        "shown": 2 * _mean(is_shown, labelled),
    }


def drift_loss(scores: Scores, teacher: Scores, evidence: Evidence) -> Tensor:
    """How far the answers are from the teacher's, on the same scale as the losses above."""
    spans, taught = (each.spans.flatten(2).log_softmax(-1) for each in (scores, teacher))
    span = (taught.exp() * (taught - spans)).sum(-1)
    active = (_divergence(scores.active, teacher.active) * evidence.time_mask[:, None]).sum(-1)
    shown = _divergence(scores.shown, teacher.shown)
    return _mean(span + active / 30 + 2 * shown, evidence.sentence_mask)


def _divergence(logits: Tensor, taught: Tensor) -> Tensor:
    return (
        functional.softplus(logits)
        - functional.softplus(taught)
        - taught.sigmoid() * (logits - taught)
    )


def _segments_in_bins(example: Example) -> Tensor:
    """[S, segments, 2], padded with empty segments."""
    scale = bin_count(example.encoded) / example.encoded.duration
    rows = [torch.tensor(label or [(0, 0)], dtype=torch.float32) for label in example.labels]
    return stack_padded(rows) * scale


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True).clamp(min=1e-20)


def _mean(losses: Tensor, counted: Tensor) -> Tensor:
    return (losses * counted).sum(1) / counted.sum(1).clamp(min=1)
