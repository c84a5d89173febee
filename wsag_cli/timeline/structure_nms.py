"""Structure-NMS: lowering the spans that break the article's order."""

import numpy as np


def order_violation(chosen: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """IoU_bad of DualMIL's Eq. 5, as it was meant, for rows of [sentence, start, end, score].

    It is how far a later sentence starts before the chosen span, or an earlier one ends after
    it, as a share of the time that the two span together.
    """
    sentence, start, end, _ = chosen
    too_early = (spans[:, 0] > sentence) * (start - spans[:, 1]).clip(min=0)
    too_late = (spans[:, 0] < sentence) * (spans[:, 2] - end).clip(min=0)
    return (too_early + too_late) / (np.maximum(end, spans[:, 2]) - np.minimum(start, spans[:, 1]))


def structure_nms(spans: np.ndarray, constant: float) -> np.ndarray:
    """Take spans from the best down; each lowers the rest by exp(−IoU_bad² / constant)."""
    spans, waiting = spans.copy(), np.ones(len(spans), bool)
    for _ in range(len(spans)):
        best = np.where(waiting, spans[:, 3], -np.inf).argmax()
        waiting[best] = False
        spans[waiting, 3] *= np.exp(-(order_violation(spans[best], spans[waiting]) ** 2) / constant)
    return spans
