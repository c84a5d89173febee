"""The aligner's network: convolutions over time, between which the sentences compare places."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wsag_cli.models.evidence import (
    PICTURE_CURVES,
    SPEECH_CURVES,
    TIME_CURVES,
    TOKEN_CURVES,
    TOKEN_FACTS,
    Evidence,
)
from wsag_cli.models.order import order_support
from wsag_cli.models.span_grid import at_ends, span_bounds, span_sums

NEVER = -1e4  # The logit of what cannot be. It is finite, so that it can be multiplied by zero.
_TOKEN_HEADS = 4
_TOPICS = 6
_SHARED = 12  # Channels that a sentence shows to the others.
_LENGTH_KNOTS = 10


@dataclass(frozen=True)
class AlignerShape:
    text_width: int = 384
    width: int = 48
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1, 3)
    dropout: float = 0.1
    topic_dropout: float = 0.5


class Scores(NamedTuple):
    """Logits, for B videos of S sentences and T bins."""

    spans: Tensor  # [B, S, lengths, T]
    active: Tensor  # [B, S, T]: the sentence is happening at this time.
    shown: Tensor  # [B, S]
    places: Tensor  # [blocks, B, S, T / 2]: each block's log-probability of where it happens.


class _Layout:
    """The masks and relations among a batch's sentences, at the network's two-bin stride."""

    def __init__(self, evidence: Evidence) -> None:
        self.sentences = evidence.sentence_mask.float()
        self.times = evidence.time_mask[:, None, ::2]
        self.cells = (self.times & evidence.sentence_mask[..., None])[..., None].float()
        self.count = self.sentences.sum(1)[:, None, None]
        self.bins = evidence.time_mask.sum(1)[:, None, None].float()
        index = torch.arange(self.sentences.shape[1], device=self.sentences.device)
        real = evidence.sentence_mask[:, None]
        self.is_detail = (evidence.step_of != index).float() * self.sentences
        others = (index[:, None] != index) & real
        family = (evidence.step_of[..., None] == evidence.step_of[:, None]) & others
        self.parent = (family & (evidence.step_of[..., None] == index)).float()
        self.children = self.parent.transpose(1, 2) * self.sentences[:, None]
        self.strangers = (others & ~family).float()
        self.earlier = _mean_rows(self.strangers * (index[:, None] > index))
        self.later = _mean_rows(self.strangers * (index[:, None] < index))
        self.steps = (self.sentences - self.is_detail).sum(1)[:, None, None]
        self.rank = (index + 0.5)[None, :, None] / self.count

    def log_place(self, logits: Tensor) -> Tensor:
        return logits.float().masked_fill(~self.times, NEVER).log_softmax(-1)


class _Reader(nn.Module):
    """Evidence to the network's first state [B, S, T / 2, width]."""

    def __init__(self, shape: AlignerShape) -> None:
        super().__init__()
        self.weigh_facts = nn.Linear(TOKEN_FACTS, _TOKEN_HEADS)
        self.weigh_word = nn.Linear(shape.text_width, _TOKEN_HEADS, bias=False)
        self.sentence_topic = nn.Linear(shape.text_width, _TOPICS, bias=False)
        self.speech_topic = nn.Linear(shape.text_width, _TOPICS, bias=False)
        self.forget = nn.Dropout(shape.topic_dropout)
        matches = _TOKEN_HEADS * TOKEN_CURVES
        self.cell = nn.Linear(2 * (matches + SPEECH_CURVES + PICTURE_CURVES + 2), shape.width)
        self.time = nn.Linear(2 * (TIME_CURVES + _TOPICS), shape.width, bias=False)
        self.sentence = nn.Linear(matches + _TOPICS + 6, shape.width, bias=False)
        with torch.no_grad():  # Begin with rare, early, late and all tokens.
            self.weigh_facts.weight.zero_()
            self.weigh_facts.weight[[0, 1, 2], [0, 3, 3]] = torch.tensor([1.0, -1.0, 1.0])

    def forward(self, evidence: Evidence, layout: _Layout) -> Tensor:
        owner = evidence.token_owner
        importance = 3 * (
            self.weigh_facts(evidence.token_facts) + self.weigh_word(evidence.token_vectors)
        )
        weights = (
            importance.transpose(1, 2)[:, None].masked_fill(~owner[:, :, None], NEVER).softmax(-1)
        )
        matches = 3 * torch.einsum("bshn,bntk->bsthk", weights, evidence.token_curves).flatten(3)
        offset = evidence.time_curves[:, None, :, -3] - layout.rank
        offsets = torch.stack([offset, offset.abs()], -1)
        cells = torch.cat(
            [matches, 3 * evidence.speech_curves, evidence.picture_curves, offsets], -1
        )
        said = self.speech_topic(self.forget(evidence.time_vectors))
        times = torch.cat([evidence.time_curves, 3 * said], -1)
        meaning = functional.normalize(owner.float() @ evidence.token_vectors, dim=-1)
        facts = torch.broadcast_tensors(
            layout.is_detail[..., None],
            layout.children.sum(-1, keepdim=True).log1p(),
            (owner.sum(-1, keepdim=True) / 10).log1p(),
            (layout.bins / layout.steps / 30).log().clamp(max=2),
            (layout.steps / 7).log().clamp(max=1.5),
            layout.rank,
        )
        topic = 3 * self.sentence_topic(self.forget(meaning))
        sentences = torch.cat([matches.amax(2), topic, *facts], -1)
        state = self.cell(_paired(cells)) + self.time(_paired(times))[:, None]
        return state + self.sentence(sentences)[:, :, None]


class _Block(nn.Module):
    def __init__(self, shape: AlignerShape, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(shape.width)
        self.place = nn.Linear(shape.width, 1)
        self.present = nn.Linear(shape.width, 1)
        self.local = nn.Linear(3 * shape.width + 3 * _SHARED + 10, shape.width)
        self.overall = nn.Linear(2 * shape.width, shape.width, bias=False)
        self.out = nn.Sequential(nn.GELU(), nn.Linear(shape.width, shape.width))
        self.drop = nn.Dropout(shape.dropout)

    def forward(self, state: Tensor, layout: _Layout) -> tuple[Tensor, Tensor]:
        x = self.norm(state) * layout.cells
        log_place = layout.log_place(self.place(x)[..., 0])
        place = log_place.exp()
        summary = (place[:, :, None] @ x)[:, :, 0]
        present = self.present(summary)[..., 0].float().add(2).sigmoid() * layout.sentences
        shared = x[..., :_SHARED]
        strongest = (shared + (layout.cells - 1) * 10).amax(1, keepdim=True)
        local = [
            x,
            *_neighbours(x, self.dilation, axis=2),
            *_neighbours(shared, 1, axis=1),
            (strongest - shared) * layout.cells,
            _messages(place, present, layout),
        ]
        everyone = summary.sum(1, keepdim=True) / layout.count
        overall = self.overall(torch.cat(torch.broadcast_tensors(summary, everyone), -1))
        update = self.out(self.local(torch.cat(local, -1)) + overall[:, :, None])
        return state + update * self.drop(torch.ones_like(overall))[:, :, None], log_place


def _messages(place: Tensor, present: Tensor, layout: _Layout) -> Tensor:
    """Where the other sentences now put themselves, as seen from each one: [B, S, T, 10]."""
    forward, backward = order_support(place, present, leak=0.02)
    ordered = place * (forward + 0.02) * (backward + 0.02)
    ordered = ordered / ordered.sum(-1, keepdim=True).clamp(min=1e-9)
    passed = ordered.cumsum(-1)
    # In units of a step's share of the video, so that its length does not matter.
    density = ordered * (layout.bins / 2 / layout.steps)
    claimed = density * present[..., None]
    curves = [
        (forward + 0.02).log() / 2,
        (backward + 0.02).log() / 2,
        layout.earlier @ passed,
        layout.later @ passed,
        passed,
        density.log1p(),
        (place * layout.bins / 2 / layout.steps).log1p(),
        (layout.strangers @ claimed).log1p(),
        (layout.parent @ claimed).log1p(),
        (layout.children @ claimed).log1p(),
    ]
    return torch.stack(curves, -1)


class AlignerNetwork(nn.Module):
    def __init__(self, shape: AlignerShape) -> None:
        super().__init__()
        self.shape = shape
        self.reader = _Reader(shape)
        self.blocks = nn.ModuleList(_Block(shape, dilation) for dilation in shape.dilations)
        self.norm = nn.LayerNorm(shape.width)
        self.curves = nn.Linear(shape.width, 2 * 5)
        self.length = nn.Linear(shape.width, 2 * _LENGTH_KNOTS)
        self.shown = nn.Sequential(
            nn.Linear(2 * shape.width, shape.width), nn.GELU(), nn.Linear(shape.width, 1)
        )

    def forward(self, evidence: Evidence) -> Scores:
        layout = _Layout(evidence)
        state, places = self.reader(evidence, layout), []
        for block in self.blocks:
            state, log_place = block(state, layout)
            places.append(log_place)
        x = self.norm(state) * layout.cells
        start, end, level, gain, active = (
            self.curves(x).float().unflatten(-1, (2, 5)).flatten(2, 3).unbind(-1)
        )
        summary = (layout.log_place(active[..., ::2]).exp()[:, :, None] @ x)[:, :, 0]
        peaks = (x + (layout.cells - 1) * 10).amax(2)
        shown = self.shown(torch.cat([summary, peaks], -1))[..., 0].float()

        bins = start.shape[-1]
        _, ends = span_bounds(bins, x.device)
        lengths = ends[:, :1]
        spans = start[:, :, None] + at_ends(functional.pad(end, (1, 0)), bins)
        spans = spans + span_sums(level) / lengths + span_sums(gain) / 8
        share = (layout.bins / layout.steps)[:, 0]
        knots = torch.cat(
            [_knots(lengths.T.expand(len(share), -1) / 20), _knots(lengths.T / share * 2)], 1
        )
        spans = spans + (self.length(summary).float() @ knots)[..., None]
        spans = spans.masked_fill(ends > layout.bins[..., None], NEVER)
        return Scores(spans, active, shown, torch.stack(places))


def _knots(ratios: Tensor) -> Tensor:
    """Overlapping bumps [B, knots, lengths] over the logarithm of ratios [B, lengths]."""
    centres = torch.linspace(-3, 3, _LENGTH_KNOTS, device=ratios.device)[:, None]
    return (-(((ratios.log().clamp(-3.5, 3.5)[:, None] - centres) / 0.8) ** 2)).exp()


def _paired(curves: Tensor) -> Tensor:
    """[..., T, channels] to [..., T / 2, 2 × channels]."""
    return curves.unflatten(-2, (-1, 2)).flatten(-2)


def _neighbours(x: Tensor, distance: int, axis: int) -> tuple[Tensor, Tensor]:
    padded = functional.pad(x, (0, 0) * (x.dim() - 1 - axis) + (distance, distance))
    return padded.narrow(axis, 0, x.shape[axis]), padded.narrow(axis, 2 * distance, x.shape[axis])


def _mean_rows(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True).clamp(min=1)
