"""Running models over a dataset, and scoring what they predict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wsag_cli.datasets.pair import Pair
from wsag_cli.errors import naming
from wsag_cli.evaluation.metrics import VideoScore, order_agreement, score_video
from wsag_cli.evaluation.summary import Scores, summarise
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recipe, Use
from wsag_cli.grounder import Grounder
from wsag_cli.models.blind import EvenClips, EvenSpans
from wsag_cli.progress import track
from wsag_cli.timeline.spans import Prediction

BLIND = "blind"


def predict_all(
    grounder: Grounder, pairs: Sequence[Pair], use: Use = "both"
) -> dict[str, Prediction]:
    predictions = {}
    for pair in track(f"Running {grounder.name}", pairs):
        with naming(pair.id):
            predictions[pair.id] = grounder.predict(pair.id, pair.article, pair.source, use)
    return predictions


def score_all(
    pairs: Sequence[Pair], predictions: Mapping[str, Prediction], only_groundable: bool = False
) -> list[VideoScore]:
    scored = ((pair, predictions[pair.id]) for pair in pairs if pair.id in predictions)
    return [score_video(pair, _groundable(pair, p) if only_groundable else p) for pair, p in scored]


def score_blind(pairs: Sequence[Pair], only_groundable: bool = False) -> list[VideoScore]:
    """The stronger blind guess for each measure: even spans for R@1 and mIoU, else even clips."""
    extractor, scores = Extractor(Recipe(None, None)), []
    for pair in pairs:
        with naming(pair.id):
            recording = extractor.record(pair.source)
        spans, clips = (
            m.predict(pair.article, recording, extractor) for m in (EvenSpans(), EvenClips())
        )
        ranked = _groundable(pair, clips) if only_groundable else clips
        scores.append(score_video(pair, ranked, spans))
    return scores


def report(videos: list[VideoScore], pairs: Sequence[Pair], by_task: bool) -> Scores:
    """`pairs` are all that could have been scored."""
    scores = summarise(videos, intervals=True) | {"missing": len(pairs) - len(videos)}
    scores["order_agreement"] = _agreement(pairs)
    if by_task:
        scores["tasks"] = {
            task: summarise([video for video in videos if video.task == task])
            | {"order_agreement": _agreement([pair for pair in pairs if pair.task == task])}
            for task in sorted({video.task for video in videos})
        }
    return scores


def _agreement(pairs: Sequence[Pair]) -> float | None:
    agreeing, total = np.sum([order_agreement(pair) for pair in pairs], axis=0).tolist()
    return round(100 * agreeing / total, 4) if total else None


def _groundable(pair: Pair, prediction: Prediction) -> Prediction:
    """Only the guesses for sentences that have true segments (DualMIL, Table 6)."""
    groundable = np.array([bool(label) for label in pair.labels])
    return replace(
        prediction,
        spans=prediction.spans[groundable[prediction.spans[:, 0].astype(int)]],
        repeats=None,
    )
