"""Which of the papers' losses a model is trained with, and when."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor

from wsag_cli.errors import WsagError, require_positive
from wsag_cli.training import tan_losses


@dataclass(frozen=True)
class Objective:
    """The defaults are those of DualMIL's baseline."""

    loss: Literal["ranking", "cross-entropy"] = "ranking"
    margin: float = 0.3
    top_sentences: float = 0.3
    top_proposals: int = 5
    average_sentences: bool = False
    peak_kernel: int = 0  # The single-sentence constraint is on if this is not 0.
    peak_threshold: float = 0.5
    cross_weight: float = 0.0
    cross_margin: float = 0.0
    loss_scales: tuple[int, ...] = ()
    self_discrimination: float = 0.0
    warm_up: float = 0.3  # The share of the epochs before the second stage's losses join.
    time_weight: float = 0.0  # The papers never look at times.
    max_sentences: int = 20

    def __post_init__(self) -> None:
        require_positive(self, "top_sentences", "top_proposals", "max_sentences")
        if self.peak_kernel and self.peak_kernel % 2 == 0:
            raise WsagError(f"the setting peak_kernel must be odd or 0, not {self.peak_kernel}")

    def losses(self, scores: list[Tensor], step_of: list[int], warm: bool) -> dict[str, Tensor]:
        """`scores` are of the matched pair, then of another video, then of another article."""
        if self.loss == "cross-entropy":
            losses = {"match": tan_losses.cross_entropy_loss(*scores)}
        else:
            losses = {"match": self._ranking_loss(scores, warm)}
        if self.peak_kernel:
            peaks = [
                tan_losses.keep_peaks(s, self.peak_kernel, self.peak_threshold) for s in scores
            ]
            losses["single_sentence"] = self._ranking_loss(peaks, warm)
        if warm and self.cross_weight:
            cross = tan_losses.cross_sentence_loss(scores[0], step_of, self.cross_margin)
            losses["cross_sentence"] = self.cross_weight * cross
        if self.self_discrimination:
            losses["self"] = self.self_discrimination * tan_losses.self_discrimination_loss(
                scores[0]
            )
        return losses

    def _ranking_loss(self, scores: list[Tensor], warm: bool) -> Tensor:
        matched, other_video, other_article = (self._similarities(each, warm) for each in scores)
        return tan_losses.ranking_loss(matched, other_video, other_article, self.margin)

    def _similarities(self, scores: Tensor, warm: bool) -> Tensor:
        if warm and self.loss_scales:
            scores = tan_losses.multi_scale_proposals(scores, self.loss_scales)
        similarity = tan_losses.sentence_similarity(scores, self.top_proposals)
        best = tan_losses.best_sentences(similarity, self.top_sentences)
        return tan_losses.article_similarity(best) if self.average_sentences else best
