"""The papers' view of a video: N clips, and a proposal for each run of them."""

import numpy as np

from wsag_cli.errors import WsagError
from wsag_cli.features.extractor import Extractor
from wsag_cli.features.recording import Recording
from wsag_cli.models.encoded import encode_sentences, encode_speech, unit
from wsag_cli.timeline.spans import SPANS_PER_SENTENCE, suppress

CLIPS = 16
_LOWEST_SCORE = 0.01


def proposal_bounds(clips: int) -> np.ndarray:
    """The start and end [proposals, 2], in clips, of the upper triangle taken row by row."""
    return np.column_stack(np.triu_indices(clips)) + np.array([0, 1])


def select_proposals(scores: np.ndarray, clips: int, duration: float) -> np.ndarray:
    """Scores [sentences, proposals] to a Prediction's rows: the 20 best of each, after NMS."""
    spans = proposal_bounds(clips) / clips * duration
    rows = []
    for sentence, own in enumerate(scores):
        best = np.argsort(-own, kind="stable")[:SPANS_PER_SENTENCE]
        best = best[: max(1, (own[best] > _LOWEST_SCORE).sum())]
        rows += [(sentence, *spans[i], own[i]) for i in best[suppress(spans[best], own[best])]]
    return np.array(rows, float)


def pool_rows(rows: np.ndarray, clips: int) -> np.ndarray:
    """Evenly spaced rows to `clips` of them: each is the mean of what its stretch covers."""
    edges = np.linspace(0, len(rows), clips + 1)[:, None]
    starts = np.arange(len(rows))
    covered = (np.minimum(edges[1:], starts + 1) - np.maximum(edges[:-1], starts)).clip(min=0)
    return (covered / covered.sum(1, keepdims=True)).astype(np.float32) @ rows.astype(np.float32)


def clip_features(recording: Recording, extractor: Extractor, clips: int) -> dict[str, np.ndarray]:
    """A vector for each clip [clips, width], for each kind of evidence that the recording has."""
    features = {}
    if recording.picture is not None:
        features["picture"] = unit(pool_rows(recording.picture, clips))
    if speech := encode_speech(recording.cues, extractor):
        vectors = speech.vectors.astype(np.float32)
        clip = (speech.times / recording.duration * clips).astype(int).clip(0, clips - 1)
        # Without what the whole narration shares, a clip stands for what is said just then.
        features["speech"] = unit((np.arange(clips)[:, None] == clip) @ (vectors - vectors.mean(0)))
    return features


def joint_vectors(
    texts: list[str], features: dict[str, np.ndarray], extractor: Extractor
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The sentences' vectors and the clips', for each kind of evidence that has a text space."""
    spaces = []
    if "picture" in features and extractor.picture_is_joint:
        spaces.append((extractor.picture_queries(texts).astype(np.float32), features["picture"]))
    if "speech" in features:
        meanings = [each.meaning for each in encode_sentences(texts, extractor, False)]
        spaces.append((np.stack(meanings), features["speech"]))
    if not spaces:
        raise WsagError(f"{extractor.recipe.picture_encoder} features are in no text space")
    return spaces
