"""Dropping amounts and asides from English sentences (DualMIL, section 3.1.1), by plain rules."""

import re
from dataclasses import replace

from wsag_cli.article.article import Article

_NUMBER = r"(?:\d+(?:[.,/]\d+)?|[¼-¾⅐-⅞])"
_UNIT = (
    r"(?:(?:tea|table)spoon|cup|gram|ounce|pound|lit(?:er|re)|quart|pint|gallon|pinch(?:e)?"
    r"|tsp|tbsp|oz|lb|kg|ml|g|l)s?\b(?:\.(?=\s))?"
)
_CLUTTER = re.compile(
    r"\s*\([^()]*\)"
    rf"|(?:\b(?:about|around|roughly)\s+)?(?<![\w.])(?:{_NUMBER}\s*(?:-|–|to)?\s*){{1,3}}{_UNIT}"
    r"(?:\s*\([^()]*\))?\s*(?:of\s+)?"
    r"|\b(?:very|really|just|simply|carefully|gently|thoroughly|approximately)\s+",
    re.IGNORECASE,
)


def simplify(text: str) -> str:
    simple = " ".join(_CLUTTER.sub("", text).split())
    return simple if any(character.isalpha() for character in simple) else text


def simplified(article: Article) -> Article:
    sentences = (replace(each, text=simplify(each.text)) for each in article.sentences)
    return replace(article, sentences=tuple(sentences))
