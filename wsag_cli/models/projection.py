"""A learnt bridge between sentences and picture features that are in no text space."""

from dataclasses import dataclass, replace

import numpy as np

from wsag_cli.errors import WsagError
from wsag_cli.models.encoded import Encoded, Words, unit

_REACH = 5
_CONTEXTS = (range(1), range(-1, 2), range(-_REACH, 0), range(1, _REACH + 1))


@dataclass(frozen=True)
class Projection:
    picture: np.ndarray  # [4 × feature width + 1, K + 1]
    text: np.ndarray  # [text width + 1, K]

    def apply(self, encoded: Encoded) -> Encoded:
        """Put the picture and the sentences into one space, as a joint encoder would."""
        if encoded.picture is None:
            return encoded
        width = len(self.picture) // len(_CONTEXTS)
        if encoded.picture.shape[1] != width:
            raise WsagError(
                f"its features are {encoded.picture.shape[1]} wide, and the model's are {width}"
            )
        queries = project_sentences(encoded.sentences, self.text)
        sentences = [replace(w, query=q) for w, q in zip(encoded.sentences, queries, strict=True)]
        return replace(
            encoded, sentences=sentences, picture=describe(encoded.picture) @ self.picture
        )


def describe(features: np.ndarray) -> np.ndarray:
    """Each row as it differs from the video's usual look, with what comes before and after it."""
    rows = unit(features.astype(np.float32))
    rows = unit(rows - rows.mean(0))
    padded = np.pad(rows, ((_REACH, _REACH), (0, 0)), mode="edge")
    means = [
        np.mean([padded[_REACH + s :][: len(rows)] for s in each], axis=0) for each in _CONTEXTS
    ]
    return _with_ones(np.hstack(means))


def project_sentences(sentences: list[Words], text: np.ndarray) -> np.ndarray:
    """The last column carries what all sentences share: that some step is happening."""
    return _with_ones(_with_ones(np.stack([each.meaning for each in sentences])) @ text)


def _with_ones(rows: np.ndarray) -> np.ndarray:
    return np.pad(rows, ((0, 0), (0, 1)), constant_values=1)
