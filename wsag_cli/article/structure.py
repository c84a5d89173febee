"""Deciding which blocks of an article are steps, details and sections."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from wsag_cli.article.article import Article, Sentence
from wsag_cli.article.blocks import LABEL_LEVEL, Block, Heading, ListItem, Paragraph
from wsag_cli.article.lists import restore_lists
from wsag_cli.article.sentences import split_sentences
from wsag_cli.article.vocabulary import METHOD, NOT_STEPS, NUMBER_MARK, REMARK, STEP_MARK, STEPS
from wsag_cli.errors import WsagError

MAX_CHARACTERS = 500_000
_MAX_LABEL_WORDS = 4
_WRAPPED_WIDTH = 60  # Lines at least this long, with no full stop, were broken by an editor.

Step = tuple[str | None, list[str]]  # Its section, then its own sentence and its details.


@dataclass
class _Part:
    """The blocks under one heading. `path` holds the headings above them, outermost first."""

    path: list[Heading]
    blocks: list[Block] = field(default_factory=list)

    def has_items(self, numbered: bool) -> bool:
        return any(isinstance(each, ListItem) and each.numbered == numbered for each in self.blocks)

    @property
    def is_instructions(self) -> bool:
        return any(STEPS.fullmatch(each.text) or METHOD.match(each.text) for each in self.path)

    @property
    def is_excluded(self) -> bool:
        """The innermost heading that says either way decides."""
        for heading in reversed(self.path):
            if STEPS.fullmatch(heading.text) or STEP_MARK.match(heading.text):
                return False
            if NOT_STEPS.fullmatch(_name(heading.text)):
                return True
        return False

    @property
    def step_depth(self) -> int | None:
        """Where in `path` the innermost numbered heading is."""
        marked = (depth for depth, each in enumerate(self.path) if _mark_end(each.text))
        return max(marked, default=None)


def build_article(blocks: list[Block]) -> Article:
    if _characters(blocks) > MAX_CHARACTERS:  # Splitting sentences is the slow part.
        raise WsagError(f"has more than the limit of {MAX_CHARACTERS:,} characters of text")
    title, blocks = _take_title(blocks)
    parts = [_Part(p.path, restore_lists(p.blocks)) for p in _parts(blocks) if not p.is_excluded]
    sentences: list[Sentence] = []
    for section, texts in _steps(parts):
        step = len(sentences)
        sentences += [Sentence(text, step if i else None, section) for i, text in enumerate(texts)]
    return Article(tuple(sentences), title)


def _characters(blocks: list[Block]) -> int:
    own = sum(len(line) for each in blocks if isinstance(each, Paragraph) for line in each.lines)
    return own + sum(_characters(each.blocks) for each in blocks if isinstance(each, ListItem))


def _take_title(blocks: list[Block]) -> tuple[str | None, list[Block]]:
    match blocks:
        case [Heading(level, text), *rest] if level < LABEL_LEVEL and not (
            _mark_end(text) or STEPS.fullmatch(text) or NOT_STEPS.fullmatch(text)
        ):
            peers = [each for each in rest if isinstance(each, Heading) and each.level <= level]
            if level == 1 or not peers:
                return text, [each for each in rest if each != blocks[0]]
    return None, blocks


def _parts(blocks: list[Block]) -> list[_Part]:
    parts = [_Part([])]
    for block in blocks:
        part = parts[-1]
        if isinstance(block, Heading):
            path = [above for above in part.path if _rank(above) < _rank(block)]
            parts.append(_Part([*path, block]))
        elif _leaves_label(parts, block):
            parts.append(
                _Part([above for above in part.path if above.level < LABEL_LEVEL], [block])
            )
        else:
            part.blocks.append(block)
    return parts


def _leaves_label(parts: list[_Part], block: Block) -> bool:
    """A label such as "You will need:" covers its own list, not the numbered steps after it."""
    part = parts[-1]
    follows_its_list = part.blocks or (
        len(part.path) > 1
        and parts[-2].has_items(numbered=False)
        and not NOT_STEPS.fullmatch(part.path[-1].text)
    )
    return (
        isinstance(block, ListItem)
        and block.numbered
        and bool(follows_its_list and part.path)
        and part.path[-1].level == LABEL_LEVEL
        and not part.has_items(numbered=True)
        and part.is_excluded
    )


def _rank(heading: Heading) -> float:
    """Typed labels have no levels, yet "For the sauce:" belongs under "Ingredients:"."""
    names_part = STEPS.fullmatch(heading.text) or NOT_STEPS.fullmatch(heading.text)
    outranks = heading.level == LABEL_LEVEL and (names_part or _mark_end(heading.text))
    return heading.level - 0.5 * bool(outranks)


def _steps(parts: list[_Part]) -> Iterator[Step]:
    """Follow the clearest structure that the article has: numbers, then bullets, then prose."""
    if any(part.is_instructions and part.blocks for part in parts):
        parts = [
            part
            for part in parts
            if part.is_instructions or part.step_depth is not None or part.has_items(numbered=True)
        ]
    numbered = any(part.step_depth is not None or part.has_items(numbered=True) for part in parts)
    bulleted = any(part.has_items(numbered=False) for part in parts if part.path or len(parts) == 1)
    heading_step: Heading | None = None
    steps: list[Step] = []
    for part, following in pairwise([*parts, _Part([])]):
        depth = part.step_depth
        introduces_more = any(each.level < LABEL_LEVEL for each in following.path[len(part.path) :])
        if part.has_items(numbered=True):
            steps += _list_steps(part.blocks, _section(part.path), numbered=True)
        elif depth is not None:
            if part.path[depth] is heading_step:
                steps[-1][1].extend(_sentences(part.blocks))
            elif not (introduces_more and _is_numbered(following, below=depth)):
                heading_step = part.path[depth]
                own = split_sentences(_name(heading_step.text))
                steps.append((_section(part.path[:depth]), own + _sentences(part.blocks)))
        elif numbered and (introduces_more or not part.is_instructions):
            continue
        elif part.has_items(numbered=False) and (part.path or bulleted):
            steps += _list_steps(part.blocks, _section(part.path), numbered=False)
        elif part.is_instructions or not (bulleted or (introduces_more and not part.path)):
            steps += _prose_steps(part.blocks, _section(part.path))
    return (step for step in steps if step[1])


def _is_numbered(part: _Part, below: int) -> bool:
    return part.has_items(numbered=True) or (part.step_depth or 0) > below


def _list_steps(blocks: list[Block], section: str | None, numbered: bool) -> Iterator[Step]:
    """Each item is a step. What stands between two items belongs to the first."""
    groups: list[tuple[ListItem, list[Block]]] = []
    for block in blocks:
        if isinstance(block, ListItem) and block.numbered == numbered:
            groups.append((block, []))
        elif groups:
            groups[-1][1].append(block)
    # Prose after the list is a closing remark, unless the other items have such prose too.
    if groups and not any(isinstance(b, Paragraph) for _, after in groups[:-1] for b in after):
        groups[-1][1][:] = takewhile(lambda each: isinstance(each, ListItem), groups[-1][1])
    for item, after in groups:
        group = item.blocks + after
        if label := _label(group):
            inner = any(isinstance(each, ListItem) and each.numbered for each in group)
            yield from _list_steps(group[1:], label, inner)
        else:
            yield section, _sentences(group)


def _label(group: list[Block]) -> str | None:
    """The text of an item that only names the list under it, such as "Sauce:"."""
    match group:
        case [Paragraph([text]), ListItem(numbered), *_]:
            words, colon = len(text.split()), text.endswith((":", "："))
            if (colon and words <= (_MAX_LABEL_WORDS if numbered else 1)) or (
                numbered and words <= 2 and text[-1].isascii() and text[-1].isalpha()
            ):
                return _name(text)
    return None


def _prose_steps(blocks: list[Block], section: str | None) -> Iterator[Step]:
    """A step a line or paragraph; in a single paragraph, a step a sentence."""
    passages = [
        split_sentences(passage)
        for block in blocks
        if isinstance(block, Paragraph)
        for passage in _passages(block)
    ]
    if len(passages) == 1:
        passages = [[sentence] for sentence in passages[0]]
    return ((section, sentences) for sentences in passages)


def _sentences(blocks: list[Block]) -> list[str]:
    sentences: list[str] = []
    for block in blocks:
        if isinstance(block, ListItem):
            sentences += _sentences(block.blocks)
        elif isinstance(block, Paragraph):
            for passage in _passages(block):
                sentences += split_sentences(passage)
    return sentences


def _passages(paragraph: Paragraph) -> list[str]:
    """A paragraph's lines, with those that an editor wrapped joined again, and without notes."""
    lines = [line for line in paragraph.lines if line]
    passages = lines[:1]
    for previous, line in pairwise(lines):
        unfinished = previous[-1] not in ".!?:。！？："
        runs_on = line[0].islower() and not lines[0][0].islower()
        if unfinished and (runs_on or len(previous) >= _WRAPPED_WIDTH or previous[-1] in ",，"):
            passages[-1] += f" {line}"
        else:
            passages.append(line)
    return [passage for passage in passages if not REMARK.match(passage)]


def _section(path: list[Heading]) -> str | None:
    if method := next((each.text for each in path if METHOD.match(each.text)), None):
        return _name(method)
    names = (_name(each.text) for each in reversed(path) if not STEPS.fullmatch(each.text))
    return next(names, None) or None


def _mark_end(text: str) -> int:
    mark = STEP_MARK.match(text) or NUMBER_MARK.match(text)
    return mark.end() if mark else 0


def _name(heading: str) -> str:
    return heading[_mark_end(heading) :].rstrip(":： ")
