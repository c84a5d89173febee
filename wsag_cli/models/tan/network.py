"""The backbone: a score for every pairing of a sentence with a proposal."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wsag_cli.models.tan import calibration
from wsag_cli.models.tan.shape import TanShape
from wsag_cli.models.tan.text import SentenceEncoder
from wsag_cli.models.tan.triangle import CENTRE_TAP, TriangleConv, proposal_means


class Text(NamedTuple):
    """An article's sentences, and the index of each one's step."""

    sentences: list[str]
    step_of: list[int]

    def take(self, kept: Sequence[int]) -> "Text":
        """A detail whose step is not kept becomes a step."""
        moved = {old: new for new, old in enumerate(kept)}
        steps = [moved.get(self.step_of[old], moved[old]) for old in kept]
        return Text([self.sentences[old] for old in kept], steps)


class Maps(NamedTuple):
    """For each pairing of a video with an article, scores [sentences, proposals]."""

    scores: Sequence[Tensor]
    logits: Sequence[Tensor]  # Before the sigmoid and MVTCL's calibration.


def fuse(proposals: Tensor, sentences: Tensor) -> Tensor:
    """DualMIL's Eq. 1 and MVTCL's Eq. 5: [proposals, R, D] ⊙ [R, D]."""
    return proposals * sentences


class TanNetwork(nn.Module):
    def __init__(self, shape: TanShape, feature_width: int, text: SentenceEncoder) -> None:
        super().__init__()
        self.shape, self.text = shape, text
        self.project_clips = nn.Linear(feature_width, shape.hidden)
        self.project_sentences = nn.Linear(text.width, shape.hidden)
        self.context = nn.ModuleList(
            TriangleConv(shape.hidden, 0.02) for _ in range(shape.proposal_layers)
        )
        self.matching = nn.ModuleList(
            TriangleConv(shape.hidden) for _ in range(shape.fusion_layers)
        )
        self.classify = nn.Linear(shape.hidden, 1)
        for projection in (self.project_clips, self.project_sentences):
            nn.init.zeros_(projection.bias)

    def encode_videos(self, clips: Tensor) -> Tensor:
        """Clips [videos, N, width] to proposals [proposals, videos, D]."""
        proposals = proposal_means(self.project_clips(clips).transpose(0, 1))
        proposals = _standardise(proposals)
        for convolve in self.context:
            proposals = proposals + convolve(proposals.relu())
        return _standardise(proposals)

    def encode_sentences(self, sentences: list[str]) -> Tensor:
        return _standardise(self.project_sentences(self.text(sentences)))

    def forward(
        self, clips: Tensor, texts: Sequence[Text], pairings: Sequence[tuple[int, int]]
    ) -> Maps:
        """`pairings` names a video and a text each. Every one of those is encoded only once."""
        videos = self.encode_videos(clips)
        sentences = self.encode_sentences([each for text in texts for each in text.sentences])
        text_starts = [0, *accumulate(len(text.sentences) for text in texts)]
        sizes = [len(texts[text].sentences) for _, text in pairings]
        rows = [
            (video, text_starts[text] + sentence, start + step)
            for (video, text), start in zip(pairings, accumulate([0, *sizes]), strict=False)
            for sentence, step in enumerate(texts[text].step_of)
        ]
        video_of, sentence_of, step_of = torch.tensor(rows, device=clips.device).T
        proposals, queries = videos.index_select(1, video_of), sentences[sentence_of]

        fused = fuse(proposals, queries)
        if self.shape.normalise_fusion:
            fused = _standardise(fused)
        for convolve in self.matching:
            fused = convolve(fused).relu_()
        logits = self.classify(fused)[..., 0].T.float()
        scores = logits.sigmoid()
        if self.shape.visual_scales:
            scores = calibration.calibrate(
                scores, self._attention(proposals, queries, step_of)
            ).float()
        return Maps(scores.split(sizes), logits.split(sizes))

    def _attention(self, proposals: Tensor, sentences: Tensor, step_of: Tensor) -> Tensor:
        by_scale = {
            scale: calibration.scale_attention(
                sentences, proposals[calibration.proposals_at_scale(len(proposals), scale)]
            )
            for scale in self.shape.visual_scales
        }
        attention = calibration.aggregate_scales(by_scale, self.shape.clips)
        return (
            calibration.suppress_details(attention, step_of)
            if self.shape.suppression
            else attention
        )

    @torch.no_grad()
    def start_from_cosine(self, sentences: Tensor) -> None:
        """Where clips end in the sentences' own space, begin by scoring the cosine of the two.

        Both are projected on the main axes of `sentences` [any, width], and channel 0 carries the
        sum of their product through the convolutions.
        """
        mean = sentences.mean(0)
        axes = torch.linalg.eigh((sentences - mean).T @ (sentences - mean)).eigenvectors.T.flip(0)
        shared = functional.pad(axes, (0, 0, 0, self.shape.hidden - len(axes)))
        self.project_sentences.weight.copy_(shared)
        self.project_sentences.bias.copy_(-shared @ mean)
        self.project_clips.weight[:, -len(mean) :] = shared
        for depth, convolve in enumerate(self.matching):
            assert isinstance(convolve, TriangleConv)
            convolve.weight[:, :, 0] = 0
            convolve.weight[CENTRE_TAP, : 1 if depth else None, 0] = (
                1 if depth else 6 / self.shape.hidden
            )
            convolve.bias[0] = 0 if depth else 3
        self.classify.weight.mul_(0.1)[0, 0] = 1
        self.classify.bias.fill_(-5.5)


def _standardise(vectors: Tensor) -> Tensor:
    """Unit mean square, so that the product's size depends on neither encoder's scale."""
    return functional.normalize(vectors, dim=-1, eps=1e-4) * math.sqrt(vectors.shape[-1])
