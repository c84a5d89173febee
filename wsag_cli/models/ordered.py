"""The untrained decoder: spans that hold a sentence's evidence, drawn into article order.

Its few constants were set on YouCook2's dev files.
"""

import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.models.base import Model
from wsag_cli.models.encoded import Encoded, encode
from wsag_cli.models.evidence import Evidence, gather_evidence, smooth, with_support
from wsag_cli.models.focus import focused
from wsag_cli.models.order import order_support
from wsag_cli.models.span_grid import choose_spans, span_bounds, span_sums
from wsag_cli.timeline.spans import Prediction

_LEAK = 0.003
_LENGTH_SPREAD = 0.6
_INSIDE_FROM = 0.5  # Standard deviations of the match above which a second is worth including.
_COVERAGE_WEIGHT = 6
_MAX_LAG = 3  # Seconds by which the action follows the words, in an unhurried video.


class Ordered(Model):
    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        return focused(decode_in_order, encode(article, recording, extractor))


def decode_in_order(encoded: Encoded) -> Prediction:
    evidence = gather_evidence(encoded)
    bins = len(evidence.time_mask)
    share = bins / len(set(encoded.step_of))
    spans, shown = (
        _with_details(each, encoded.step_of) for each in _fuse(encoded, evidence, share)
    )
    starts, ends = span_bounds(bins)
    usual_length = min(1.15 * share**0.6, 0.7 * share)
    spans = spans - ((ends[:, :1] / usual_length).log() / _LENGTH_SPREAD) ** 2 / 2
    spans = (spans - 2 * (-starts / (0.4 * share)).exp()).masked_fill(ends > bins, -torch.inf)
    spans = spans + _order_logits(spans, (shown + 3).sigmoid())
    chosen = choose_spans(spans, shown.sigmoid(), None, encoded.step_of, encoded.duration)
    return with_support(chosen, evidence, encoded.duration)


def _fuse(encoded: Encoded, evidence: Evidence, share: float) -> tuple[Tensor, Tensor]:
    """Logits of each span [S, lengths, T], and of being shown [S]."""
    spans, verdicts, weights = [], [], []
    if encoded.speech is not None:
        importance = evidence.token_owner * evidence.token_facts[:, 0].sqrt()
        words = importance / importance.sum(1, keepdim=True)
        said = words @ evidence.token_curves[..., 2] + evidence.speech_curves[..., 0] / 2
        lag = round(min(_MAX_LAG, share / 14))
        mentions = _delayed(evidence.token_curves[..., 1] ** 1.5, lag)
        coverage = [
            torch.tensordot(weight[own], 1 - (-2 * span_sums(mentions[own])).exp(), 1)
            for weight, own in zip(words, evidence.token_owner, strict=True)
        ]
        spans.append(
            _contrast(_delayed(said, lag), share) + _COVERAGE_WEIGHT * torch.stack(coverage)
        )
        # An article in quite other words matches less well throughout.
        peaks = said.amax(1)
        verdicts.append(14 * (peaks - min(0.43, 0.7 * float(peaks.median()))))
        # A few words over music should not outvote the picture.
        weights.append(min(1.0, 3 * float(evidence.time_curves[:, 1].mean())))
    if encoded.picture is not None:
        seen = evidence.picture_curves[..., 3]
        spans.append(5 * _contrast(seen, share))
        peaks = smooth(seen, 3).amax(1)
        verdicts.append(4 * (peaks - max(0.5, 0.6 * float(peaks.median()))))
        weights.append(0.25)
    mix = torch.tensor(weights) / sum(weights)
    return torch.stack(spans, -1) @ mix, torch.stack(verdicts, -1) @ mix


def _contrast(match: Tensor, share: float) -> Tensor:
    """How far each span stands out from the rest of its curve."""
    standard = (match - match.mean(1, keepdim=True)) / (match.std() + 1e-6)
    lengths = span_bounds(match.shape[1])[1][:, :1]
    return span_sums(standard - _INSIDE_FROM) / (lengths * share).sqrt()


def _order_logits(spans: Tensor, present: Tensor) -> Tensor:
    """A span should start after the earlier sentences' middles, and end before the later ones'."""
    count, _, bins = spans.shape
    starts, ends = span_bounds(bins)
    middles = ((starts + ends) / 2).long().clamp(max=bins - 1).flatten()
    place = torch.zeros(count, bins).index_add_(1, middles, spans.flatten(1).softmax(1))
    forward, backward = (
        (each[0] + _LEAK).log() for each in order_support(place[None], present[None], _LEAK)
    )
    return forward[:, None] + backward[:, ends.long().clamp(max=bins - 1)]


def _delayed(curves: Tensor, lag: int) -> Tensor:
    return functional.pad(curves, (lag, -lag))


def _with_details(values: Tensor, step_of: list[int]) -> Tensor:
    """Evidence for a detail is evidence for its step too, though weaker."""
    raised = values.clone()
    for sentence, step in enumerate(step_of):
        raised[step] = torch.maximum(raised[step], (values[sentence] + values[step]) / 2)
    return raised
