"""Curves over time of how well the picture and the narration match each sentence.

Models that read these curves, not the vectors behind them, carry over to new subjects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wsag_cli.models.encoded import Encoded, Speech
from wsag_cli.timeline.spans import Prediction

TOKEN_CURVES, TOKEN_FACTS, SPEECH_CURVES, PICTURE_CURVES, TIME_CURVES = 8, 5, 8, 7, 9
_SEEN_FROM, _SAID_FROM = 0.3, 0.3
_MAX_CELLS = 400_000  # Sentences × bins. Past it, bins grow longer to bound the memory.


@dataclass(frozen=True)
class Evidence:
    """For S sentences of N tokens in all, over T bins of a second. Batches add a first axis."""

    token_curves: Tensor  # [N, T, TOKEN_CURVES]: how well each token matches what is said.
    token_facts: Tensor  # [N, TOKEN_FACTS]: hints of how much the token matters.
    token_vectors: Tensor  # [N, width]
    token_owner: Tensor  # [S, N]: true for the tokens of each sentence.
    speech_curves: Tensor  # [S, T, SPEECH_CURVES]
    picture_curves: Tensor  # [S, T, PICTURE_CURVES]
    time_curves: Tensor  # [T, TIME_CURVES]: the same for every sentence.
    time_vectors: Tensor  # [T, width]: what is said.
    step_of: Tensor  # [S]
    sentence_mask: Tensor  # [S]
    time_mask: Tensor  # [T]

    def to(self, device: torch.device) -> "Evidence":
        return Evidence(*(getattr(self, column.name).to(device) for column in fields(self)))


def stack_padded(tensors: Sequence[Tensor]) -> Tensor:
    if len(tensors) == 1:
        return tensors[0][None]
    shape = np.max([each.shape for each in tensors], axis=0).tolist()
    stacked = tensors[0].new_zeros(len(tensors), *shape)
    for row, each in zip(stacked, tensors, strict=True):
        row[tuple(map(slice, each.shape))] = each
    return stacked


def batch_of(evidence: Sequence[Evidence]) -> Evidence:
    columns = ([getattr(each, column.name) for each in evidence] for column in fields(Evidence))
    return Evidence(*map(stack_padded, columns))


def bin_count(encoded: Encoded) -> int:
    """An even number, since the aligner reads bins in pairs."""
    bins = min(encoded.duration, _MAX_CELLS / len(encoded.sentences))
    if encoded.speech is None and encoded.picture is not None:
        bins = min(bins, 2 * len(encoded.picture))  # Sparse features have no finer detail.
    return 2 * max(1, round(bins / 2))


def gather_evidence(encoded: Encoded) -> Evidence:
    count, bins = len(encoded.sentences), bin_count(encoded)
    vectors = torch.as_tensor(np.concatenate([each.vectors for each in encoded.sentences])).float()
    lengths = [len(each.ids) for each in encoded.sentences]
    owner = torch.arange(count)[:, None] == torch.as_tensor(np.repeat(range(count), lengths))
    place = torch.as_tensor(np.concatenate([np.arange(n) / n for n in lengths])).float()
    token_curves = torch.zeros(len(vectors), bins, TOKEN_CURVES)
    speech_curves = torch.zeros(count, bins, SPEECH_CURVES)
    said, voice = torch.zeros(bins, vectors.shape[1]), torch.zeros(bins, 6)
    if encoded.speech is not None:
        ids = torch.as_tensor(np.concatenate([each.ids for each in encoded.sentences]))
        heard = Heard(encoded.speech, encoded.duration, bins)
        token_curves = heard.token_curves(vectors, ids)
        speech_curves = heard.sentence_curves(owner.float() @ vectors, owner, token_curves)
        said, voice = _unit(smooth(heard.sums.T, 3).T), heard.voice_curves()
    match = token_curves[..., 0]
    rarity = 1 / (1 + token_curves[..., 1].sum(1) / 3)
    facts = [rarity, match.amax(1), match.mean(1), place, (place == 0).float()]
    progress = (torch.arange(bins) + 0.5) / bins
    edges = [progress, (-progress * bins / 15).exp(), ((progress - 1) * bins / 15).exp()]
    return Evidence(
        token_curves,
        torch.stack(facts, -1),
        _unit(vectors),
        owner,
        speech_curves,
        _picture_curves(encoded, bins),
        torch.cat([voice, torch.stack(edges, -1)], -1),
        said,
        torch.tensor(encoded.step_of),
        torch.ones(count, dtype=torch.bool),
        torch.ones(bins, dtype=torch.bool),
    )


class Heard:
    """The narration's tokens sorted into bins."""

    def __init__(self, speech: Speech, duration: float, bins: int) -> None:
        self.bins = bins
        self.vectors = torch.as_tensor(speech.vectors).float()
        self.ids, self.cues = torch.as_tensor(speech.ids), torch.as_tensor(speech.cues)
        self.bin = torch.as_tensor(speech.times / duration * bins).long().clamp(0, bins - 1)
        # What all the narration has in common says nothing about when.
        self.common = self.vectors.sum(0) / (len(self.vectors) + 20)
        self.sums = self._sum_by(self.bin, bins)

    def _sum_by(self, groups: Tensor, count: int) -> Tensor:
        sums = torch.zeros(count, self.vectors.shape[1])
        return sums.index_put_((groups,), self.vectors, accumulate=True)

    def _best_in_bin(self, scores: Tensor) -> Tensor:
        """Scores [rows, spoken tokens] to [rows, bins], which are 0 in silence."""
        empty = torch.zeros(len(scores), self.bins)
        return empty.scatter_reduce_(1, self.bin.expand_as(scores), scores, "amax")

    def token_curves(self, vectors: Tensor, ids: Tensor) -> Tensor:
        spoken = _unit(self.vectors - self.common).T
        match = torch.cat(
            [self._best_in_bin(_unit(v - self.common) @ spoken) for v in vectors.split(256)]
        )
        same = torch.cat(
            [self._best_in_bin((i[:, None] == self.ids).float()) for i in ids.split(256)]
        )
        near, around = _widen(match, 5), _widen(match, 13)
        strong = [(each - 0.4).relu() / 0.6 for each in (match, near, around, _widen(match, 31))]
        return torch.stack([match, *strong, near, around, _widen(same, 3)], -1)

    def window_match(self, meanings: Tensor, width: int) -> Tensor:
        """The cosine [S, bins] of unit vectors with what is said in `width` bins around each."""
        return meanings @ _unit(smooth(self.sums.T, width).T).T

    def sentence_curves(self, meanings: Tensor, owner: Tensor, token_curves: Tensor) -> Tensor:
        meanings = _unit(meanings)
        windows = [self.window_match(meanings, width) for width in (3, 9, 21)]
        by_cue = meanings @ _unit(self._sum_by(self.cues, int(self.cues.max()) + 1)).T
        cue = self._best_in_bin(by_cue[:, self.cues])
        rows = owner.long().argmax(0)[:, None].expand(-1, self.bins)
        any_token = torch.zeros_like(cue).scatter_reduce_(0, rows, token_curves[..., 0], "amax")
        below_best = cue - cue.amax(1, keepdim=True)
        ranks = [below_best, (15 * below_best).exp() / 2, cue - cue.amax(0)]
        return torch.stack([*windows, cue, *ranks, any_token], -1)

    def voice_curves(self) -> Tensor:
        change = (self.cues[1:] != self.cues[:-1]).float()
        one = torch.ones(1)
        marks = [torch.ones(len(self.cues)), torch.cat([one, change]), torch.cat([change, one])]
        speaking, cue_starts, cue_ends = self._best_in_bin(torch.stack(marks))
        centred = (
            self.sums - torch.bincount(self.bin, minlength=self.bins)[:, None] * self.common
        ).T
        same_topic = []
        for width in (7, 21):
            window = functional.pad(
                _unit(smooth(centred, width).T), (0, 0, width // 2 + 1, width // 2)
            )
            same_topic.append((window[: self.bins] * window[-self.bins :]).sum(1))
        return torch.stack([torch.ones(self.bins), speaking, cue_starts, cue_ends, *same_topic], -1)


def _picture_curves(encoded: Encoded, bins: int) -> Tensor:
    count = len(encoded.sentences)
    if encoded.picture is None:
        return torch.zeros(count, bins, PICTURE_CURVES)
    queries = torch.as_tensor(np.stack([each.query for each in encoded.sentences])).float()  # type: ignore[misc]
    logits = resample(queries @ torch.as_tensor(encoded.picture).float().T, bins)
    # Some sentences suit every frame, and some frames suit every sentence.
    own = logits - logits.mean(1, keepdim=True)
    lead = own - own.sum(0) / (count + 1)
    share = torch.cat([lead, torch.zeros(1, bins)]).softmax(0)[:-1]
    below_peak = smooth(lead, 3) - smooth(lead, 3).amax(1, keepdim=True)
    change = lead.diff(prepend=lead[:, :1]).square().mean(0).sqrt().expand_as(own)
    # Squashed, since a learnt projection can be far surer than a pretrained encoder.
    levels = [(each / 2).asinh() for each in (own, lead, below_peak, lead - lead.amax(0), change)]
    return torch.stack([torch.ones_like(own), share, *levels], -1)


def with_support(prediction: Prediction, evidence: Evidence, duration: float) -> Prediction:
    """Note whether the picture, and the speech, would each point to a sentence's best span."""
    lead, said = evidence.picture_curves[..., 3], evidence.speech_curves[..., 3]
    support = []
    for sentence, row in prediction.best_rows().items():
        start, end = prediction.spans[row, 1:3] / duration * lead.shape[1]
        start, end = math.floor(start + 0.01), math.ceil(end - 0.01)
        support.append(
            [
                lead[sentence, start:end].mean() > _SEEN_FROM,
                said[sentence, start:end].max() > _SAID_FROM,
            ]
        )
    return replace(prediction, support=np.array(support))


def resample(curves: Tensor, bins: int) -> Tensor:
    """Evenly spaced values [rows, any length] to [rows, bins]."""
    mode = "linear" if curves.shape[1] < 1.5 * bins else "area"
    return functional.interpolate(curves[None], bins, mode=mode)[0]


def smooth(curves: Tensor, width: int) -> Tensor:
    """The moving average of [rows, bins] over an odd `width`, with zeros beyond the ends."""
    total = functional.pad(curves, (math.ceil(width / 2), width // 2)).cumsum(1)
    return (total[:, width:] - total[:, :-width]) / width


def _widen(curves: Tensor, width: int) -> Tensor:
    return functional.max_pool1d(curves, width, stride=1, padding=width // 2)


def _unit(vectors: Tensor) -> Tensor:
    # The floor keeps the rounding errors of a silent stretch from becoming a direction.
    return functional.normalize(vectors, dim=-1, eps=0.05)
