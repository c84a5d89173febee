"""The papers' losses, for one article's scores [sentences, proposals] at a time."""

import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.models.tan.calibration import proposals_at_scale
from wsag_cli.models.tan.triangle import clip_count, from_square, to_square


def sentence_similarity(scores: Tensor, top_proposals: int) -> Tensor:
    """DualMIL's Eq. 2 and MVTCL's Eq. 9: the mean of each sentence's best scores → [sentences].

    Proposals that `keep_peaks` has filtered out do not count, even where too few are left.
    """
    best = scores.topk(min(top_proposals, scores.shape[1])).values
    return best.sum(1) / (best > 0).sum(1).clamp(min=1)


def best_sentences(similarity: Tensor, top_sentences: float) -> Tensor:
    """sim(V, A)_i: the k1 best. Below 1, `top_sentences` is a share of the article."""
    count = top_sentences * len(similarity) if top_sentences < 1 else top_sentences
    return similarity.topk(min(max(1, round(count)), len(similarity))).values


def article_similarity(best: Tensor) -> Tensor:
    """MVTCL's Eq. 10: the mean over the best sentences → [1]."""
    return best.mean(0, keepdim=True)


def ranking_loss(
    matched: Tensor, other_video: Tensor, other_article: Tensor, margin: float
) -> Tensor:
    """DualMIL's Eq. 3 and MVTCL's Eq. 11: every matched similarity against every negative one."""
    return (margin - matched[:, None] + torch.cat([other_video, other_article])).relu().sum()


def keep_peaks(scores: Tensor, kernel: int, threshold: float) -> Tensor:
    """DualMIL's single-sentence constraint: zero all but local maxima near the sentence's best."""
    square = to_square(scores.detach())
    local_best = from_square(functional.max_pool2d(square, kernel, stride=1, padding=kernel // 2))
    return scores * ((scores >= local_best) & (scores >= threshold * scores.amax(1, keepdim=True)))


def cross_sentence_loss(scores: Tensor, step_of: list[int], margin: float) -> Tensor:
    """DualMIL's Eq. 4: where a detail scores well, its step must score better.

    The detail's score is only a weight. With a gradient through it, the cheapest way out is to
    give every sentence the same few proposals, and zero elsewhere.
    """
    details = [index for index, step in enumerate(step_of) if step != index]
    low, high = scores[details], scores[[step_of[index] for index in details]]
    return ((margin - high + low).relu() * low.detach()).sum()


def multi_scale_proposals(scores: Tensor, scales: tuple[int, ...]) -> Tensor:
    """MVTCL's Eq. 8: the scores of the proposals that tile the video, at all the scales."""
    return scores[
        :, torch.cat([proposals_at_scale(scores.shape[1], each) for each in scales]).unique()
    ]


def cross_entropy_loss(matched: Tensor, other_video: Tensor, other_article: Tensor) -> Tensor:
    """MIL-XE: a pair's score is its maximum over sentences and proposals."""
    best = torch.stack([matched.max(), other_video.max(), other_article.max()])
    return _binary_cross_entropy(best, best.new_tensor([1, 0, 0])).sum()


def self_discrimination_loss(scores: Tensor) -> Tensor:
    """WSTAN: each sentence's best proposal is its label, and counts as much as it scores."""
    confidence, best = scores.detach().max(1)
    bounds = _bounds(scores)
    return (
        confidence * _binary_cross_entropy(scores, _soft_labels(bounds[best], bounds)).mean(1)
    ).mean()


def supervised_loss(scores: Tensor, segments: list[Tensor]) -> Tensor:
    """2D-TAN's own loss, for sentences whose true segments [any, 2] are known, in clips."""
    bounds = _bounds(scores)
    labels = [functional.pad(_soft_labels(each, bounds), (0, 0, 0, 1)).amax(0) for each in segments]
    return _binary_cross_entropy(scores, torch.stack(labels)).sum(1).mean()


def _bounds(scores: Tensor) -> Tensor:
    clips = clip_count(scores.shape[1])
    first, last = torch.triu_indices(clips, clips, device=scores.device)
    return torch.stack([first, last + 1], 1).to(scores.dtype)


def _soft_labels(segments: Tensor, bounds: Tensor) -> Tensor:
    """[segments, proposals]: 0 up to an IoU of one half, then rising to 1."""
    starts, ends = segments[:, :1], segments[:, 1:]
    shared = torch.minimum(ends, bounds[:, 1]) - torch.maximum(starts, bounds[:, 0])
    return (
        2 * shared / (torch.maximum(ends, bounds[:, 1]) - torch.minimum(starts, bounds[:, 0])) - 1
    ).relu()


def _binary_cross_entropy(scores: Tensor, labels: Tensor) -> Tensor:
    # torch's own refuses to run under mixed precision.
    return -(labels * (scores + 1e-7).log() + (1 - labels) * (1 - scores + 1e-7).log())
