from typing import Annotated, Literal

from typer import Option

from wsag_cli.commands import options
from wsag_cli.commands.terminal import emit, plain, show


def outline(
    article: options.ArticleFile,
    format: Annotated[
        Literal["table", "json"], Option(help="The JSON can be corrected and used as an article.")
    ] = "table",
    encoding: options.Encoding = None,
) -> None:
    """Show the steps, details and sections that an article is read as."""
    from rich.table import Column, Table

    from wsag_cli.article.reader import read_article
    from wsag_cli.outputs.formats import as_json

    parsed = read_article(article)
    if format == "json":
        emit(as_json(parsed.to_json()))
        return
    table = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    section = None
    for number, sentence in zip(parsed.numbers(), parsed.sentences, strict=True):
        if sentence.section and sentence.section != section:
            table.add_row("", plain(sentence.section, "bold cyan"))
        section = sentence.section
        table.add_row(number, plain(sentence.text), style="" if sentence.parent is None else "dim")
    steps = len(parsed.steps)
    counts = f"Steps: {steps}. Details: {len(parsed.sentences) - steps}."
    show(plain(parsed.title or article.name, "bold"), table, plain(counts, "dim"))
