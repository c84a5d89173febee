"""Web pages, Word and PDF files, and standard input."""

import io
import json
import zipfile

import docx
import pytest
from fpdf import FPDF

from tests.test_article import TEA, shape
from wsag_cli import read_article
from wsag_cli.article.methods import alternatives

FIRST, SECOND = "Boil the water. Soft water is best.", "Add the leaves."
FURNITURE = (
    '<nav><ol><li>Home<li>Drinks</ol></nav><div class="cookie-banner"><ol><li>Accept all</ol></div>'
    '<ol><li><a href="#1">Jump to the method</a></ol>'
)


def page(body, data=None):
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if data else ""
    return f"<!DOCTYPE html><html><head><title>x</title>{script}</head><body>{body}</body></html>"


def recipe(steps):
    return page(
        "", {"@graph": [{"@type": "WebSite"}, {"@type": ["Recipe"], "recipeInstructions": steps}]}
    )


@pytest.mark.parametrize(
    "text",
    [
        recipe([FIRST, SECOND]),
        recipe(FIRST + SECOND),
        recipe(f"1. {FIRST}\n2. {SECOND}"),
        recipe(f"<ol><li>{FIRST}</li><li>{SECOND}</li></ol>"),
        recipe(
            [
                {"name": "Boil the water.", "text": "Soft water is best."},
                {"name": "Step 2", "text": SECOND},
            ]
        ),
        recipe(
            [
                {
                    "@type": "HowToSection",
                    "name": "Tea",
                    "itemListElement": [{"name": "Boil the wa…", "text": FIRST}, {"text": SECOND}],
                }
            ]
        ),
        page(
            f"{FURNITURE}<h1>Tea</h1><h2>Method</h2>"
            f"<ol><li><p>{FIRST}</p><li><b>Add</b> the leaves.</ol>"
            '<ol class="comment-list"><li>Lovely!</ol>'
        ),
        page(
            f'{FURNITURE}<main class="has-sidebar"><h1>Tea</h1><h2>Step 1: Boil the water.</h2>'
            f"<p>Soft water is best.</p><h2>Step 2: {SECOND}</h2></main><p>Contact us.</p>"
        ),
        page(
            f'<p>A long story.</p><div itemprop="recipeInstructions">'
            f"<p>{FIRST}</p><p>{SECOND}</p></div>"
        ),
        page(
            '<div class="step"><b class="whb">Boil the water.</b>'
            " Soft water is best.<sup><a>[1]</a></sup></div>"
            f'<div class="step"><b class="whb">{SECOND}</b><script>go()</script></div>'
        ),
    ],
    ids=lambda _: "",
)
def test_web_pages(write, text):
    assert shape(write("tea.html", text)) == TEA


def test_the_block_with_the_most_steps_wins(write):
    data = [
        {"@type": "Recipe", "recipeInstructions": [FIRST]},
        {"@type": "HowTo", "step": [FIRST, SECOND]},
    ]
    assert shape(write("tea.html", page("", data))) == TEA


@pytest.mark.parametrize(
    ("name", "steps"), [("wikibooks-pumpkin-pie", 5), ("jsonld-string-chilli", 4)]
)
def test_real_pages(shared, name, steps):
    assert len(read_article(shared / f"data/articles/{name}.html").steps) == steps


@pytest.mark.parametrize("typed", [False, True])
def test_word(tmp_path, typed):
    document = docx.Document()
    document.add_heading("Tea", 0)
    document.add_heading("Ingredients")
    document.add_paragraph("Water", "List Bullet")
    document.add_heading("Method")
    for number, text in enumerate((FIRST, SECOND), 1):
        document.add_paragraph(*[f"{number}. {text}"] if typed else [text, "List Number"])
    document.save(tmp_path / "tea.docx")
    assert shape(tmp_path / "tea.docx") == TEA
    assert read_article(tmp_path / "tea.docx").title == "Tea"


def test_pdf_with_wrapped_lines_and_page_furniture(tmp_path):
    document = FPDF()
    document.set_font("helvetica", size=12)
    for number, text in enumerate((FIRST, SECOND), 1):
        document.add_page()
        document.text(10, 8, "The tea handbook")
        document.set_y(30)
        document.multi_cell(50, 5, f"{number}. {text}", align="L")
        document.text(100, 280, f"Page {number} of 2")
    document.output(tmp_path / "tea.pdf")
    assert shape(tmp_path / "tea.pdf") == TEA


def test_unreadable_documents(refused, write):
    bomb, scan = io.BytesIO(), FPDF()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 21_000_000)
    scan.add_page()
    assert "limit of 20 MB" in refused("outline", write("a.docx", bomb.getvalue()))
    assert "not a Word document" in refused("outline", write("a.docx", "text"))
    assert "not a PDF" in refused("outline", write("a.pdf", "text"))
    assert "holds no text" in refused("outline", write("a.pdf", bytes(scan.output())))


@pytest.mark.parametrize(
    "data",
    [
        f"# Tea\n\n1. **{FIRST}**\n2. {SECOND}".encode(),
        f"Make tea\n\n    1. {FIRST}\n    2. {SECOND}".encode(),  # Markdown would call it code.
        recipe([FIRST, SECOND]).encode("utf-16"),
        f"<!-- saved from url=(0014)about:internet -->\n{recipe([FIRST, SECOND])}".encode(),
        f"<ol><li>{FIRST}</li><li>{SECOND}</li></ol>".encode(),
    ],
    ids=["md", "indented text", "UTF-16 page", "saved page", "fragment"],
)
def test_without_an_extension_the_content_decides(wsag, write, data):
    sentences = json.loads(wsag("outline", "-", "--format", "json", stdin=data).stdout)["sentences"]
    assert [(each["text"], each["parent"]) for each in sentences] == TEA
    assert shape(write("tea", data)) == TEA


def test_text_without_an_extension_has_the_limit_of_text(refused, write):
    assert "limit of 2 MB" in refused("outline", write("tea", "Stir. " * 400_000))


def test_an_encoding_can_be_named(wsag, refused, write):
    path = write("a.txt", "Чай".encode("koi8-r"))
    assert "Чай" in wsag("outline", path, "--encoding", "koi8-r").stdout
    assert "not valid utf-8" in refused("outline", path, "--encoding", "utf-8")
    assert "no encoding called" in refused("outline", path, "--encoding", "klingon")


def test_alternative_methods(write):
    text = "## Prepare\n1. Wash.\n## Method 1: Pan\n1. Fry. Turn.\n"
    text += "## Method 2: Oven\n1. Bake.\n## Serve\n1. Eat."
    assert alternatives(read_article(write("a.md", text))) == [[0, 1, 2, 4], [0, 3, 4]]


FILLER = f"<p>{'A long story about tea. ' * 5}</p>"
STEPS = f"<ol><li>{FIRST}<li>{SECOND}</ol>"


@pytest.mark.parametrize(
    "text",
    [
        page(f"<nav><a>Home</a><main>{STEPS}</main>"),
        page(f"<main>Offers</main>{FILLER}{STEPS}"),
        page(f"<article>{FILLER}</article><article><h1>Tea</h1>{STEPS}</article>"),
        page(f"<div>1</div><p>{FIRST}</p><div>2</div><p>{SECOND}</p>"),
        page(f"<ul><li><div>1</div>{FIRST}<li><div>2</div>{SECOND}</ul>"),
        page(f"<ul><li><h3>Step 1</h3>{FIRST}<li><h3>Step 2</h3>{SECOND}</ul>"),
        page(f"<ul><li><p>1. {FIRST}<p>2. {SECOND}</ul>"),
        page(f"<p><b>Ingredients</b><ul><li>Tea</ul><p><b>Here is how:</b>{STEPS}"),
        page(f"<h2>Składniki</h2><ul><li>Tea</ul><h2>Przygotowanie</h2><p>{FIRST}<p>{SECOND}"),
        recipe(f"1.{FIRST} 2.{SECOND}"),
        recipe(f"Step 1: {FIRST} Step 2: {SECOND}"),
        recipe(f"{FIRST}\r{SECOND}"),
        recipe(f"<p>{FIRST}</p><p>{SECOND}</p>"),
        recipe([f"1 - {FIRST}", f"2 - {SECOND}"]),
    ],
    ids=range(14),
)
def test_pages_whose_markup_hides_the_steps(write, text):
    assert shape(write("a.html", text)) == TEA


def test_text_copied_from_a_page(write):
    assert shape(write("a.txt", f"1\n{FIRST}\n2\n{SECOND}")) == TEA
    assert shape(write("a.txt", f"1. {FIRST} 2. {SECOND}")) == TEA
    dial = read_article(write("a.txt", "1. Turn the dial to 2. Wait.\n2. Pour."))
    assert len(dial.steps) == 2


def test_other_numbers_and_titles_stay_as_written(write):
    article = read_article(write("a.md", "# 姜茶的做法\n\n1. 5、6 片姜下锅。\n2. Step 1 again."))
    assert (article.title, article.texts) == ("姜茶的做法", ["5、6 片姜下锅。", "Step 1 again."])


def test_huge_articles_are_refused_before_they_are_split(refused, write, monkeypatch):
    monkeypatch.setattr("wsag_cli.article.structure.split_sentences", None)
    assert "500,000 characters" in refused("outline", write("a.txt", "Stir it. " * 60_000))
    assert "100,000 elements" in refused("outline", write("a.html", page("<p>a" * 100_000)))
