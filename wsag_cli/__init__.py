"""Find when a video shows each sentence of a how-to article."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wsag_cli.article.article import Article, Sentence
    from wsag_cli.article.reader import read_article
    from wsag_cli.errors import WsagError
    from wsag_cli.grounder import Grounder, ground, load_model
    from wsag_cli.timeline.reader import read_timeline
    from wsag_cli.timeline.timeline import Evidence, GroundedSentence, Segment, Timeline

__all__ = [
    "Article",
    "Evidence",
    "GroundedSentence",
    "Grounder",
    "Segment",
    "Sentence",
    "Timeline",
    "WsagError",
    "ground",
    "load_model",
    "read_article",
    "read_timeline",
]

_MODULES = (
    "errors",
    "article.article",
    "timeline.timeline",
    "timeline.reader",
    "article.reader",
    "grounder",
)


def __getattr__(name: str) -> Any:
    """Import at first use, so that `wsag --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{each}") for each in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
