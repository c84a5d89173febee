"""Splitting text into sentences."""

import re
from functools import cache

from yasbd import BoundaryDetector

# "2 oz. Parmesan" looks like two sentences to a general splitter.
_ENDS_IN_MEASURE = re.compile(r"[\d¼-¾⅐-⅞]\s*(?:oz|lbs?|tbsps?|tbs|tsps?|pkg|qt|pt)\.$", re.I)


@cache
def _detector() -> BoundaryDetector:
    # Its English rules also split at the full stops of other scripts.
    return BoundaryDetector(lang="en")


def split_sentences(text: str) -> list[str]:
    sentences: list[str] = []
    for piece in _detector().segment(" ".join(text.split())):
        has_words = any(character.isalnum() for character in piece)
        if sentences and (not has_words or _ENDS_IN_MEASURE.search(sentences[-1])):
            sentences[-1] += f" {piece}"
        elif has_words:
            sentences.append(piece)
    return sentences
