"""Numbered lists that a page's layout, or copying from it, has put out of shape."""

import re
from collections.abc import Iterator
from itertools import count, groupby

from wsag_cli.article.blocks import Block, ListItem, Paragraph
from wsag_cli.article.plain import parse_lines
from wsag_cli.article.vocabulary import NUMBER_MARK, STEP_MARK

_BARE_NUMBER = re.compile(r"(\d{1,3})[.)]?")


def restore_lists(blocks: list[Block]) -> list[Block]:
    """`blocks` are those under one heading."""
    restored = _with_bare_numbers(_out_of_one_item(blocks))
    places = {False: count(1), True: count(1)}
    return [
        _without_mark(each, next(places[each.numbered])) if isinstance(each, ListItem) else each
        for each in restored
    ]


def _out_of_one_item(blocks: list[Block]) -> list[Block]:
    """A list of one item, in which the steps are numbered by hand."""
    match blocks:
        case [ListItem(_, inner)]:
            paragraphs = [each for each in inner if isinstance(each, Paragraph)]
            typed = list(parse_lines([line for each in paragraphs for line in (*each.lines, "")]))
            numbered = sum(isinstance(each, ListItem) and each.numbered for each in typed)
            if numbered > 1 and paragraphs == inner:
                return typed
    return blocks


def _with_bare_numbers(blocks: list[Block]) -> list[Block]:
    """Lines that hold only 1, 2, 3 and so on start the items."""
    lines = (line for each in blocks if isinstance(each, Paragraph) for line in each.lines)
    numbers = [int(found[1]) for found in map(_BARE_NUMBER.fullmatch, lines) if found]
    if len(numbers) < 2 or numbers != list(range(1, len(numbers) + 1)):
        return blocks
    restored: list[Block] = []
    for block in _cut_at_numbers(blocks):
        last = restored[-1] if restored else None
        if isinstance(block, Paragraph) and isinstance(last, ListItem) and not last.blocks:
            last.blocks.append(block)
        else:
            restored.append(block)
    return restored


def _cut_at_numbers(blocks: list[Block]) -> Iterator[Block]:
    """An empty item stands in for each bare number."""
    for block in blocks:
        if not isinstance(block, Paragraph):
            yield block
            continue
        for is_number, lines in groupby(block.lines, lambda x: bool(_BARE_NUMBER.fullmatch(x))):
            yield ListItem(True) if is_number else Paragraph(list(lines))


def _without_mark(item: ListItem, place: int) -> ListItem:
    """An item that spells out its own number is a numbered one, and the number is not its step."""
    match item.blocks:
        case [Paragraph([first, *lines]), *rest]:
            if _BARE_NUMBER.fullmatch(first) or STEP_MARK.fullmatch(first):
                return ListItem(True, [Paragraph(lines), *rest])
            mark = STEP_MARK.match(first) or (item.numbered and NUMBER_MARK.match(first))
            if mark and re.findall(r"\d+", mark[0]) == [str(place)]:
                return ListItem(True, [Paragraph([first[mark.end() :], *lines]), *rest])
    return item
