"""Plain text as blocks: numbered lines, "Step 1:" lines, bullets, labels and prose."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from wsag_cli.article.blocks import LABEL_LEVEL, Block, Heading, ListItem, Paragraph
from wsag_cli.article.vocabulary import METHOD, NOT_STEPS, NUMBER_MARK, STEP_MARK, STEPS

_BULLET = re.compile(r"[-*+–]\s+|[•·▪◦‣●]\s*")
_LETTER = re.compile(r"[a-z][.)]\s+")
_RULE = re.compile(r"[-=_*]{3,}")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)+---\n")
_MAX_LABEL_WORDS = 6


def parse_plain(text: str) -> list[Block]:
    lines = _FRONT_MATTER.sub("", text).strip("\n").expandtabs(4).splitlines()
    title: list[Block] = [Heading(1, lines.pop(0).strip())] if _starts_with_title(lines) else []
    return title + list(parse_lines(lines))


def parse_lines(lines: list[str]) -> Iterator[Block]:
    """Read the structure that people type by hand. Items are filled in after they are yielded."""
    open_items: list[tuple[int, ListItem]] = []
    paragraph: Paragraph | None = None
    for line in chain.from_iterable(map(_split_run_in, lines)):
        text, indent = line.strip(), len(line) - len(line.lstrip())
        number = STEP_MARK.match(text) or NUMBER_MARK.match(text)
        mark = number or _BULLET.match(text) or (open_items and _LETTER.match(text))
        if not text or _RULE.fullmatch(text):
            paragraph = None
        elif mark:
            paragraph = Paragraph([text[mark.end() :]])
            item = ListItem(bool(number), [paragraph])
            open_items = [(depth, outer) for depth, outer in open_items if depth + 1 < indent]
            if open_items:
                open_items[-1][1].blocks.append(item)
            else:
                yield item
            open_items.append((indent, item))
        elif _is_label(text) and not (open_items and indent > open_items[0][0]):
            open_items, paragraph = [], None
            yield Heading(LABEL_LEVEL, text)
        elif paragraph:
            paragraph.lines.append(text)
        else:
            paragraph = Paragraph([text])
            if open_items and indent > open_items[-1][0]:
                open_items[-1][1].blocks.append(paragraph)
            else:
                open_items = []
                yield paragraph


def _split_run_in(line: str) -> list[str]:
    """A line that holds a whole list: "1. Boil it. 2. Pour it. 3. Wait." """
    first = re.match(r"\s*((?:\w+ )?)1([.)、:]|(?<=\w 1) )", line)
    if not (first and _is_marked(line.strip())):
        return [line]
    starts = [0]
    for number in range(2, 1000):
        mark = rf"(?<=[\s.。!]){re.escape(f'{first[1]}{number}{first[2]}')}(?!\d)"
        found = re.compile(mark).search(line, starts[-1] + 1)
        if not found:
            break
        starts.append(found.start())
    # One number alone may just end a sentence: "1. Turn the dial to 2. Wait."
    if len(starts) == 2 and not line[: starts[1]].rstrip().endswith((".", "。", "!")):
        return [line]
    return [line[start:end] for start, end in pairwise([*starts, len(line)])]


def _is_label(text: str) -> bool:
    if len(text.split()) > _MAX_LABEL_WORDS:
        return False
    is_sentence = text.endswith((".", "。"))
    names_part = bool(NOT_STEPS.fullmatch(text) or STEPS.fullmatch(text) or METHOD.match(text))
    return text.endswith((":", "：")) or (names_part and not is_sentence)


def _starts_with_title(lines: list[str]) -> bool:
    """A first line that is no sentence or item, and that stands apart from what follows."""
    filled = [line.strip() for line in lines if line.strip()]
    if len(filled) < 2 or _is_marked(filled[0]) or filled[0].endswith((".", "。", ",")):
        return False
    set_apart = not lines[1].strip() and (
        len(lines) < 2 * len(filled) - 1 or filled[1].endswith((".", "。"))
    )
    underlined = bool(_RULE.fullmatch(filled[1]))
    says_how = filled[0].lower().startswith("how to ")
    return set_apart or underlined or says_how or _is_marked(filled[1])


def _is_marked(text: str) -> bool:
    return _is_label(text) or any(mark.match(text) for mark in (STEP_MARK, NUMBER_MARK, _BULLET))
