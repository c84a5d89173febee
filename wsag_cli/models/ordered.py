"""The untrained decoder: evidence peaks, drawn into article order, and widened into spans."""

import torch
from torch import Tensor

from wsag_cli.article.article import Article
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.models.base import Model
from wsag_cli.models.encoded import Encoded, encode
from wsag_cli.models.evidence import Evidence, gather_evidence, smooth, with_support
from wsag_cli.models.order import order_support
from wsag_cli.models.span_grid import choose_spans, span_bounds, span_sums
from wsag_cli.timeline.spans import Prediction

# Set by hand on YouCook2's dev files. Lengths are in shares of the video per step.
_SMOOTHING, _USUAL_LENGTH, _LENGTH_SPREAD = 0.08, 0.65, 0.8
_SHARPNESS, _INSIDE_FROM = 1.2, 0.5  # Per standard deviation of the match, and in those.
_LEAK = 0.01


class Ordered(Model):
    def predict(self, article: Article, recording: Recording, extractor: Extractor) -> Prediction:
        return decode_in_order(encode(article, recording, extractor))


def decode_in_order(encoded: Encoded) -> Prediction:
    evidence = gather_evidence(encoded)
    bins = len(evidence.time_mask)
    share = bins / len(set(encoded.step_of))
    match, shown = _fuse(encoded, evidence, window=2 * round(_SMOOTHING * share / 2) + 1)
    match, shown = (_with_details(each, evidence.step_of) for each in (match, shown))
    shown = shown.sigmoid()

    place = (_SHARPNESS * match).softmax(-1)
    forward, backward = order_support(place[None], (0.5 + shown / 2)[None], _LEAK)
    place = place * (forward[0] + _LEAK) * (backward[0] + _LEAK)

    lengths = span_bounds(bins)[1][:, :1]
    holds_peak = (span_sums(place.double()).clamp(min=1e-12) / lengths).log().float()
    usual_length = -(((lengths / (_USUAL_LENGTH * share)).log() / _LENGTH_SPREAD) ** 2) / 2
    contrast = span_sums(match - _INSIDE_FROM) / (_USUAL_LENGTH * share)
    logits = holds_peak + usual_length + contrast
    chosen = choose_spans(logits, shown, None, encoded.step_of, encoded.duration)
    return with_support(chosen, evidence, encoded.duration)


def _fuse(encoded: Encoded, evidence: Evidence, window: int) -> tuple[Tensor, Tensor]:
    """The match over time [S, T], in standard deviations, and the logit [S] of being shown."""
    matches, verdicts, weights = [], [], []
    if encoded.speech is not None:
        importance = evidence.token_owner * evidence.token_facts[:, 0].sqrt()
        words = importance / importance.sum(1, keepdim=True)
        said = words @ evidence.token_curves[..., 2] + evidence.speech_curves[..., 0] / 2
        matches.append(smooth(said, window))
        verdicts.append(14 * (said.amax(1) - 0.43))
        # A few words over music should not outvote the picture.
        weights.append(min(1.0, 3 * float(evidence.time_curves[:, 1].mean())))
    if encoded.picture is not None:
        seen = evidence.picture_curves[..., 3]
        matches.append(smooth(seen, window))
        verdicts.append(4 * (smooth(seen, 3).amax(1) - 0.5))
        weights.append(0.5)
    mix = torch.tensor(weights) / sum(weights)
    standard = [(each - each.mean(1, keepdim=True)) / (each.std() + 1e-6) for each in matches]
    return torch.stack(standard, -1) @ mix, torch.stack(verdicts, -1) @ mix


def _with_details(values: Tensor, step_of: Tensor) -> Tensor:
    """Evidence for a detail is evidence for its step too, though weaker."""
    raised = values.clone()
    for sentence, step in enumerate(step_of.tolist()):
        raised[step] = torch.maximum(raised[step], (values[sentence] + values[step]) / 2)
    return raised
