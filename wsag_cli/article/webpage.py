"""A saved web page as blocks: its schema.org steps if it has them, or else its main content."""

import re
from collections.abc import Iterator

from lxml import etree, html
from lxml.html import HtmlElement

from wsag_cli.article.blocks import LABEL_LEVEL, Block, Heading, ListItem, Paragraph
from wsag_cli.article.plain import parse_lines
from wsag_cli.article.schema_org import how_to_blocks
from wsag_cli.errors import WsagError

MAX_ELEMENTS = 100_000

_NOT_CONTENT = (
    "//script|//style|//noscript|//template|//nav|//aside|//footer|//button|//select|//svg|//pre"
    "|//figcaption|//blockquote|//dialog|//table[.//th]|//*[@hidden]|//sup[a]"
    "|//*[@role='navigation' or @role='complementary' or @role='contentinfo' or @role='note']"
)
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:nav|menu|breadcrumbs?|sidebar|footer|comments?|commentlist|toc|share|related"
    r"|cookies?|newsletter|editsection|references|visually-hidden|sr-only)(?:$|[\s_-])"
)
_MARKED_STEPS = "//*[@itemprop='recipeInstructions' or @itemprop='step']"
_LANDMARKS = ("//main|//*[@role='main']", "//article[.//h1]", "//article")
_MIN_LANDMARK_SHARE = 0.2
_INLINE = {
    *("a", "abbr", "b", "cite", "code", "em", "font", "i", "img", "kbd", "label", "mark", "q"),
    *("samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def parse_webpage(text: str) -> list[Block]:
    page = _parse(text)
    scripts = page.xpath("//script[@type='application/ld+json']/text()")
    title: list[Block] = [Heading(1, _text(each)) for each in page.xpath("//h1")[:1]]
    for element in page.xpath(_NOT_CONTENT):
        if element.find(".//main") is None:  # An unclosed <nav> takes in the rest of the page.
            element.drop_tree()
    if page.xpath("//b[@class='whb']"):
        return title + list(_wikihow(page))
    return how_to_blocks(scripts, parse_fragment) or title + list(_main_content(page))


def parse_fragment(text: str) -> list[Block]:
    """HTML that is all content."""
    return list(_blocks(_parse(f"<div>{text}</div>")))


def _parse(text: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        page = html.document_fromstring(text.encode(errors="replace"), parser)
    except etree.ParserError as error:
        raise WsagError("has no steps") from error
    if any("depth" in problem.message for problem in parser.error_log):  # It drops the rest.
        raise WsagError("is nested too deeply")
    if page.xpath("count(//*)") > MAX_ELEMENTS:
        raise WsagError(f"has more than the limit of {MAX_ELEMENTS:,} elements")
    return page


def _main_content(page: HtmlElement) -> Iterator[Block]:
    """Everything in the narrowest kind of landmark that the page has, less its furniture."""
    half = len(page.text_content()) / 2
    for element in page.xpath("//body//*[@class or @id] | //ol | //ul"):
        named = _FURNITURE.search(f"{element.get('class', '')} {element.get('id', '')}".lower())
        # A wrapper may be called "has-sidebar", and hold the whole article.
        is_wrapper = named and (
            element.xpath(".//h1")
            or (len(element.text_content()) > half > 0 and element.xpath(".//h2|.//h3"))
        )
        is_menu = element.tag in ("ol", "ul") and _is_links(element)
        if (named or is_menu) and not is_wrapper and element.find(".//main") is None:
            element.drop_tree()
    for element in page.xpath(_MARKED_STEPS) or [_landmark(page)]:
        yield from _blocks(element)


def _landmark(page: HtmlElement) -> HtmlElement:
    """Some sites mark only a banner or a teaser as the main content."""
    least = _MIN_LANDMARK_SHARE * len(_text(page))
    for landmarks in map(page.xpath, _LANDMARKS):
        largest = max(landmarks, key=lambda each: len(_text(each)), default=None)
        if largest is not None and len(_text(largest)) >= least:
            return largest
    return page


def _is_links(element: HtmlElement) -> bool:
    return sum(len(_text(link)) for link in element.iter("a")) > 0.7 * len(_text(element))


def _wikihow(page: HtmlElement) -> Iterator[Block]:
    for element in page.xpath("//h3[.//*[@class='mw-headline']]|//div[@class='step']"):
        if element.tag == "h3":
            name = _text(element.find_class("mw-headline")[0])
            method = re.match(
                r"(?!Part)\w+ \d+", " ".join(map(_text, element.find_class("altblock")))
            )
            yield Heading(2, f"{method[0]}: {name}" if method else name)
        else:
            for headline in element.find_class("whb"):
                headline.tag = "p"
            yield ListItem(True, list(_blocks(element, in_item=True)))


def _blocks(element: HtmlElement, in_item: bool = False) -> Iterator[Block]:
    lines = [element.text or ""]
    for child in element:
        if child.tag in _INLINE and not child.xpath(".//li|.//p|.//br"):
            lines[-1] += child.text_content()
        elif child.tag == "br":
            lines.append("")
        else:
            yield from _paragraph(lines, in_item)
            yield from _container(child, in_item)
            lines = [""]
        lines[-1] += child.tail or ""
    yield from _paragraph(lines, in_item)


def _container(element: HtmlElement, in_item: bool) -> Iterator[Block]:
    if element.tag == "li":
        yield ListItem(element.getparent().tag == "ol", list(_blocks(element, in_item=True)))
    elif in_item:
        yield from _blocks(element, in_item)
    elif element.tag in _HEADINGS:
        yield Heading(int(element.tag[1]), _text(element))
    elif element.tag == "p" and _is_bold_label(element):
        yield Heading(LABEL_LEVEL, _text(element))
    elif element.tag != "head" and not (element.tag == "p" and _is_links(element)):
        yield from _blocks(element)


def _is_bold_label(element: HtmlElement) -> bool:
    text, bold = _text(element), " ".join(map(_text, element.xpath("b|strong")))
    return (
        bool(text) and text.rstrip(":") == bold.rstrip(":") and not text.endswith((".", "。", "!"))
    )


def _paragraph(lines: list[str], in_item: bool) -> Iterator[Block]:
    if filled := [" ".join(line.split()) for line in lines if line.strip()]:
        yield from [Paragraph(filled)] if in_item else parse_lines(filled)


def _text(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())
