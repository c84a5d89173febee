"""The steps of a schema.org HowTo or Recipe."""

import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from wsag_cli.article.blocks import Block, Heading, ListItem, Paragraph
from wsag_cli.article.vocabulary import NUMBER_MARK, STEP_MARK

ParseHtml = Callable[[str], list[Block]]

# Where a site has removed the tags between its steps: "… for 3 minutes.Add the rice".
_GLUED = re.compile(
    rf"(?<=[a-zà-ÿ)]{{2}}[.!])(?:(?=[A-ZÀ-Þ][a-zà-ÿ])| (?=(?i:{STEP_MARK.pattern})))"
)


def how_to_blocks(scripts: list[str], parse_html: ParseHtml) -> list[Block]:
    """From the JSON-LD block with the most steps: a page may give only its first part in one."""
    found: list[list[Block]] = []
    for script in scripts:
        with suppress(json.JSONDecodeError):
            for thing in _things(json.loads(script, strict=False)):
                steps = thing.get("step") or thing.get("steps") or thing.get("recipeInstructions")
                if _is(thing, "HowTo", "Recipe") and (blocks := list(_steps(steps, parse_html))):
                    name = html.unescape(str(thing.get("name") or ""))
                    found.append([Heading(1, name), *blocks] if name else blocks)
    return max(found, key=len, default=[])


def _things(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    for inner in (
        data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    ):
        yield from _things(inner)


def _is(thing: dict[str, Any], *types: str) -> bool:
    own = thing.get("@type")
    return any(
        str(each).rpartition("/")[2] in types for each in (own if isinstance(own, list) else [own])
    )


def _steps(data: Any, parse_html: ParseHtml, in_list: bool = False) -> Iterator[Block]:
    if isinstance(data, str) and not in_list:
        blocks = parse_html("<br>".join(_GLUED.sub("\n", html.unescape(data)).splitlines()))
        lines = [line for block in blocks if isinstance(block, Paragraph) for line in block.lines]
        is_numbered = any(isinstance(block, ListItem) and block.numbered for block in blocks)
        for block in blocks:
            if isinstance(block, Paragraph) and len(lines) > 1 and not is_numbered:
                yield from (ListItem(True, [Paragraph([line])]) for line in block.lines)
            else:
                yield block
    elif isinstance(data, list):
        for each in data:
            yield from _steps(each, parse_html, in_list=len(data) > 1)
    elif isinstance(data, dict) and _is(data, "HowToSection", "ItemList"):
        yield Heading(2, html.unescape(str(data.get("name") or "")))
        yield from _steps(data.get("itemListElement"), parse_html, in_list=True)
    elif texts := [
        block for text in _step_texts(data) for block in parse_html(html.unescape(text))
    ]:
        yield ListItem(True, [Paragraph([b.text]) if isinstance(b, Heading) else b for b in texts])


def _step_texts(step: Any) -> list[str]:
    """A step's name leads its text, unless it only numbers it or repeats its start."""
    if isinstance(step, list):
        return [text for each in step for text in _step_texts(each)]
    if not isinstance(step, dict):
        return [step] if isinstance(step, str) else []
    texts = _step_texts(step.get("text") or step.get("itemListElement") or step.get("description"))
    name = str(step.get("name") or "")
    if mark := STEP_MARK.match(name) or NUMBER_MARK.match(name):
        name = name[mark.end() :]
    repeats = name.rstrip(".… ") in " ".join(texts)[: len(name) + 10]
    return texts if repeats else [name, *texts]
