"""Markdown as blocks. Code, quotations, tables, images and front matter are left out."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

from wsag_cli.article.blocks import LABEL_LEVEL, Block, Heading, ListItem, Paragraph
from wsag_cli.article.plain import parse_lines
from wsag_cli.article.vocabulary import REMARK
from wsag_cli.errors import WsagError

MAX_MARKS = 50_000
_MAX_DEPTH = 100  # Each level of a list takes two.

_FRONT_TITLE = re.compile(r"""^title:\s*(["']?)(.+)\1\s*$""", re.MULTILINE)
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_TEMPLATE_LINE = re.compile(r"\s*\{%.*%\}\s*")
# Any other tag, as in "Press <Enter>", is part of what the author wrote.
_MARKUP = re.compile(
    r"<!--|</?(?:a|b|code|del|em|font|i|img|kbd|mark|s|small|span|strong|su[bp]|u)[\s/>]", re.I
)


def parse_markdown(text: str) -> list[Block]:
    if sum(map(text.count, "\n[*_`<")) > MAX_MARKS:
        raise WsagError(f"has more than the limit of {MAX_MARKS:,} lines and markup characters")
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_DEPTH}).enable(["table", "strikethrough"])
    tokens = parser.use(front_matter_plugin).parse(text)
    if any(token.level >= _MAX_DEPTH - 1 for token in tokens):  # The parser drops what lies deeper.
        raise WsagError("is nested too deeply")
    blocks: list[Block] = []
    for node in SyntaxTreeNode(tokens).children:
        if node.type == "front_matter" and (title := _FRONT_TITLE.search(node.content)):
            blocks.append(Heading(1, title[2]))
        elif node.type == "heading":
            blocks.append(Heading(int(node.tag[1]), " ".join(_lines(node))))
        elif node.type == "paragraph":
            blocks += _top_paragraph(node)
        else:
            blocks += _items(node)
    return blocks


def _top_paragraph(node: SyntaxTreeNode) -> list[Block]:
    lines = _lines(node)
    parts = [part.type for part in node.children[0].children if _text(part).strip(" :")]
    typed = list(parse_lines(lines))
    bold_label = parts == ["strong"] and lines and not lines[0].endswith((".", "。", "!"))
    if bold_label and not REMARK.match(lines[0]):
        return [Heading(LABEL_LEVEL, " ".join(lines))]
    return typed


def _items(node: SyntaxTreeNode) -> Iterator[ListItem]:
    if node.type not in ("ordered_list", "bullet_list"):
        return
    for entry in node.children:
        item = ListItem(numbered=node.type == "ordered_list")
        for child in entry.children:
            if child.type in ("paragraph", "heading"):
                item.blocks.append(Paragraph(_lines(child)))
            else:
                item.blocks += _items(child)
        yield item


def _lines(node: SyntaxTreeNode) -> list[str]:
    lines = _CHECKBOX.sub("", _text(node)).split("\n")
    return [line.strip() for line in lines if line.strip() and not _TEMPLATE_LINE.fullmatch(line)]


def _text(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "html_inline" if node.content.lower().startswith("<br"):
            return "\n"
        case "html_inline":
            return "" if _MARKUP.match(node.content) else node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "image" | "s":
            return ""
    return "".join(map(_text, node.children))
