"""Reading an article file."""

import json
from collections.abc import Callable
from pathlib import Path

from wsag_cli.article.article import Article
from wsag_cli.article.markdown import parse_markdown
from wsag_cli.article.plain import parse_plain
from wsag_cli.article.structure import build_article
from wsag_cli.errors import WsagError
from wsag_cli.files import read_text

LIMIT_MB = 2


def _from_markdown(text: str) -> Article:
    return build_article(parse_markdown(text))


def _from_plain(text: str) -> Article:
    return build_article(parse_plain(text))


def _from_outline(text: str) -> Article:
    try:
        return Article.from_json(json.loads(text))
    except json.JSONDecodeError as error:
        raise WsagError(f"line {error.lineno} is not valid JSON: {error.msg}") from error


READERS: dict[str, Callable[[str], Article]] = {
    ".md": _from_markdown,
    ".markdown": _from_markdown,
    ".txt": _from_plain,
    "": _from_plain,
    ".json": _from_outline,
}


def read_article(path: str | Path) -> Article:
    """Read Markdown, plain text, or the JSON that `wsag outline` prints."""
    path = Path(path)
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise WsagError(f"{path}: not an article; expected {', '.join(filter(None, READERS))}")
    text = read_text(path, LIMIT_MB)
    if not text.strip():
        raise WsagError(f"{path}: the article is empty")
    try:
        return reader(text)
    except RecursionError as error:
        raise WsagError(f"{path}: is nested too deeply") from error
    except WsagError as error:
        raise WsagError(f"{path}: {error}") from error
