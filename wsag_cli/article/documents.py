"""Word and PDF files as blocks."""

import io
import logging
import re
import zipfile

from wsag_cli.article.blocks import Block
from wsag_cli.article.plain import parse_plain
from wsag_cli.errors import WsagError
from wsag_cli.files import MEGABYTE

MAX_UNPACKED_MB = 20
MAX_PAGES = 200

_PAGE_NUMBER = re.compile(r"^\s*(?:page\s+)?-?\s*\d+\s*-?(?:\s*(?:of|/)\s*\d+)?\s*$", re.IGNORECASE)
# Only Word's Title is the article's title, so its headings move down a level.
_STYLES = "p[style-name='Title'] => h1:fresh\n" + "".join(
    f"p[style-name='Heading {level}'] => h{level + 1}:fresh\n" for level in range(1, 6)
)


def parse_docx(data: bytes) -> list[Block]:
    import mammoth

    from wsag_cli.article.webpage import parse_fragment

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(
                each.file_size for each in archive.infolist() if "/media/" not in each.filename
            )
        if size > MAX_UNPACKED_MB * MEGABYTE:
            raise WsagError(f"its text unpacks to more than the limit of {MAX_UNPACKED_MB} MB")
        page = mammoth.convert_to_html(
            io.BytesIO(data), style_map=_STYLES, convert_image=lambda _: []
        )
    except WsagError:
        raise
    except Exception as error:  # Damage surfaces as zip, XML, key and value errors.
        raise WsagError("not a Word document, or a damaged or protected one") from error
    return parse_fragment(page.value)


def parse_pdf(data: bytes) -> list[Block]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        if len(pages) > MAX_PAGES:
            raise WsagError(f"has {len(pages)} pages; the limit is {MAX_PAGES}")
        texts = [
            page.extract_text(extraction_mode="layout") for page in pages if "/Contents" in page
        ]
    except WsagError:
        raise
    except Exception as error:  # Damage surfaces as all kinds of errors.
        raise WsagError("not a PDF, or a damaged or protected one") from error
    if not "".join(texts).strip():
        raise WsagError("holds no text; a scanned page needs text recognition first")
    return parse_plain(
        "\n".join(_without_margins([text.strip("\n").split("\n") for text in texts]))
    )


def _without_margins(pages: list[list[str]]) -> list[str]:
    """Drop page numbers, and the first and last lines that every page repeats."""
    for side in (0, -1):
        edges = {re.sub(r"\d+|\s", "", lines[side]) for lines in pages if lines}
        for lines in pages:
            if lines and (_PAGE_NUMBER.match(lines[side]) or (len(pages) > 1 and len(edges) == 1)):
                del lines[side]
    return ["\n".join(lines).strip("\n") for lines in pages]
