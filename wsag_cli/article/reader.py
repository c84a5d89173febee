"""Reading an article file."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

from wsag_cli.article.article import Article
from wsag_cli.article.blocks import Block
from wsag_cli.article.documents import parse_docx, parse_pdf
from wsag_cli.article.markdown import parse_markdown
from wsag_cli.article.plain import parse_plain
from wsag_cli.article.structure import build_article
from wsag_cli.errors import WsagError, naming
from wsag_cli.files import decode, parse_json, read_bytes, read_limited, within_limit

STANDARD_INPUT = "-"
TEXT_LIMIT_MB, PAGE_LIMIT_MB, DOCUMENT_LIMIT_MB = 2, 20, 100
_SIGNS = {
    ".pdf": rb"\A%PDF",
    ".docx": rb"\APK\x03\x04",
    ".json": rb"\A\{",
    ".html": rb"(?i)\A<(!doctype|html|head|body|\?xml|!--\s*saved)",
    ".md": rb"(?m)^(#+ |```)|\]\(|\*\*\w",
    ".htm": rb"\A<\w+[\s>]",  # A fragment. Markdown may start with a tag too.
}


def _text(data: bytes) -> str:
    text = decode(data)
    if not text.strip():
        raise WsagError("the article is empty")
    return text


def _webpage(text: str) -> list[Block]:
    from wsag_cli.article.webpage import parse_webpage

    return parse_webpage(text)


def _outline(data: bytes) -> Article:
    return Article.from_json(parse_json(_text(data)))


def _unlabelled(data: bytes) -> Article:
    """Standard input, and files without an extension."""
    letters = data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")  # UTF-16 too.
    suffix = next((suffix for suffix, sign in _SIGNS.items() if re.search(sign, letters)), ".txt")
    read, limit_mb = READERS[suffix]
    return read(within_limit(data, limit_mb))


def _as_text(parse: Callable[[str], list[Block]]) -> Callable[[bytes], Article]:
    return lambda data: build_article(parse(_text(data)))


# By extension: how to read it, and its size limit.
READERS: dict[str, tuple[Callable[[bytes], Article], int]] = {
    **dict.fromkeys((".md", ".markdown"), (_as_text(parse_markdown), TEXT_LIMIT_MB)),
    ".txt": (_as_text(parse_plain), TEXT_LIMIT_MB),
    **dict.fromkeys((".html", ".htm"), (_as_text(_webpage), PAGE_LIMIT_MB)),
    ".docx": (lambda data: build_article(parse_docx(data)), DOCUMENT_LIMIT_MB),
    ".pdf": (lambda data: build_article(parse_pdf(data)), DOCUMENT_LIMIT_MB),
    ".json": (_outline, PAGE_LIMIT_MB),
    "": (_unlabelled, DOCUMENT_LIMIT_MB),
}


def read_article(path: str | Path) -> Article:
    """Read Markdown, text, HTML, DOCX, PDF or the JSON of `wsag outline`. "-" is standard input."""
    if str(path) == STANDARD_INPUT:
        with naming("standard input"):
            return _unlabelled(read_limited(sys.stdin.buffer, DOCUMENT_LIMIT_MB))
    path = Path(path)
    with naming(path):
        if path.suffix.lower() not in READERS:
            raise WsagError(f"not an article; expected {', '.join(filter(None, READERS))}")
        read, limit_mb = READERS[path.suffix.lower()]
        return read(read_bytes(path, limit_mb))
