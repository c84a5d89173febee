"""Sections that are alternative ways of doing the same thing."""

from dataclasses import replace

from wsag_cli.article.article import Article
from wsag_cli.article.vocabulary import METHOD


def alternatives(article: Article) -> list[list[int]]:
    """For each method, its sentences and those that all the methods share. Usually just one."""
    sections = [each.section for each in article.sentences]
    methods = [name for name in dict.fromkeys(sections) if name and METHOD.match(name)]
    shared = [article.sentences[step].section not in methods for step in article.step_of]
    return [
        [i for i, step in enumerate(article.step_of) if shared[i] or sections[step] == method]
        for method in methods
    ] or [list(range(len(sections)))]


def excerpt(article: Article, kept: list[int]) -> Article:
    moved: dict[int | None, int] = {old: new for new, old in enumerate(kept)}
    sentences = (article.sentences[index] for index in kept)
    return replace(
        article, sentences=tuple(replace(s, parent=moved.get(s.parent)) for s in sentences)
    )
