import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsag_cli import WsagError, read_article
from wsag_cli.article.sentences import split_sentences
from wsag_cli.article.simplify import simplify

TEA = [("Boil the water.", None), ("Soft water is best.", 0), ("Add the leaves.", None)]


def shape(path):
    return [(each.text, each.parent) for each in read_article(path).sentences]


@pytest.mark.parametrize(
    "text",
    [
        "1. Boil the water. Soft water is best.\n2. Add the leaves.",
        "# Tea\n\nLovely.\n\n- Boil the water.\n  - Soft water is best.\n- Add the leaves.",
        "1. Boil the\n   water.\n\n- Soft water is best.\n\n7. Add the **leaves**.",
        "---\ntitle: Tea\n---\n## Ingredients\n1. Water\n## Method\n"
        "1. Boil the water. Soft water is best.\n\n   ```\n   boil --hard\n   ```\n"
        "1. Add the [leaves](http://x).\n   > Careful\n\n## Tips\n1. Use a cosy.",
        "## Step 1: Boil the water.\nSoft water is best.\n## Step 2: Add the leaves.\n",
        "**Step 1:** Boil the water. Soft water is best.\n\n**Step 2:** Add the leaves.",
        "You will need:\n- A pot\n\n1. Boil the water. Soft water is best.\n2. Add the leaves.",
        "Boil the water. Soft water is best.\n\nNote: it is hot.\n\nAdd the leaves.",
        "1. Boil the water. Soft water is best.\n2. Add the leaves.\n\nThanks for reading!",
        "- [ ] Boil the water. Soft water is best.\n- [x] Add the leaves. ![Leaves](l.png)",
    ],
)
def test_markdown_shapes(write, text):
    assert shape(write("tea.md", text)) == TEA


@pytest.mark.parametrize(
    "text",
    [
        "Boil the water. Soft water is best.\nAdd the leaves.",
        "Make tea\n\nBoil the water. Soft water is best.\n\nAdd the leaves.\n",
        "Make tea\nStep 1: Boil the water.\nSoft water is best.\nStep 2 - Add the leaves.",
        "Step 1\nBoil the water. Soft water is best.\n\nStep 2\nAdd the leaves.",
        "Ingredients\nwater\nleaves\n\nDirections\nBoil the water. Soft water is best.\n"
        "Add the leaves.\n\nNotes:\nEnjoy.",
        "1) Boil the water.\n   a) Soft water is best.\n2) Add the leaves.",
        "• Boil the water. Soft water is best.\n• Add the leaves.",
    ],
)
def test_plain_text_shapes(write, text):
    assert shape(write("tea.txt", text)) == TEA


def test_a_single_paragraph_is_a_step_a_sentence(write):
    assert shape(write("a.txt", "Boil it. Pour it.")) == [("Boil it.", None), ("Pour it.", None)]


def test_labels_and_headings_are_sections(write):
    text = "# Pie\n## Steps\n1. Crust:\n   1. Mix.\n   2. Roll.\n### Filling\n1. Peel."
    article = read_article(write("pie.md", text))
    assert article.title == "Pie"
    assert [each.section for each in article.sentences] == ["Crust", "Crust", "Filling"]
    assert article.steps == [0, 1, 2]


def test_what_looks_like_markup_stays_text(write):
    assert shape(write("a.md", "1. Press <Enter> and `</script>`")) == [
        ("Press <Enter> and </script>", None)
    ]
    assert shape(write("a.txt", "Type *.txt and <b>_x_</b>")) == [
        ("Type *.txt and <b>_x_</b>", None)
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Add 1.5 tbsp. sugar and 2 oz. Parmesan.", "Heat to 350°F.", "Open settings.py."],
        ["Bake 5 min. until brown, e.g. on a tray.", "Wait 5 min.", "Serve!"],
        ["关火。", "将鸡蛋盛盘，重新开火！"],
    ],
)
def test_sentence_splitting(sentences):
    assert split_sentences((" " if sentences[0][0].isascii() else "").join(sentences)) == sentences


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_crlf(write, encoding):
    steps = ["Préchauffez le four à 180°C.", "Versez la crème brûlée dans les ramequins."]
    path = write("crème brûlée.md", "\r\n".join(f"1. {s}" for s in steps).encode(encoding))
    assert read_article(path).texts == steps


@pytest.mark.parametrize(
    ("name", "steps", "sections"),
    [
        ("nested-potato-bake.md", 16, 3),
        ("all-ones-meatballs.md", 8, 0),
        ("indented-bread.md", 4, 0),
        ("unnumbered-ricotta.md", 6, 0),
        ("zh-tomato-eggs.md", 11, 0),
        ("soldering-kit.md", 19, 5),
    ],
)
def test_real_articles(shared, name, steps, sections):
    article = read_article(shared / "data/articles" / name)
    assert len(article.steps) == steps
    assert len({each.section for each in article.sentences} - {None}) == sections


def test_an_outline_is_an_article(wsag, write):
    source = write("tea.md", "# Tea\n1. Boil the water. Soft water is best.\n2. Add [red]leaves.")
    outline = write("tea.json", wsag("outline", source, "--format", "json").stdout)
    assert read_article(outline) == read_article(source)
    assert "Add [red]leaves." in wsag("outline", outline).stdout


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", " \n", "empty"),
        ("a.md", "# Only a title\n```\ncode\n```", "no steps"),
        ("a.md", bytes(range(4)) * 99, "not a text file"),
        ("a.md", "- Stir.\n" * 2001, "limit is 2000"),
        ("a.txt", "x" * 2_000_001, "limit of 2 MB"),
        ("a.md", "[" * 50_001, "limit of 50,000"),
        ("a.md", "".join("  " * depth + "- Stir.\n" for depth in range(60)), "nested too deeply"),
        ("a.html", "<div>Stir." * 5000, "nested too deeply"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", json.dumps({"sentences": [{"text": "A", "parent": 0}]}), "earlier step"),
        ("a.xlsx", "A", "not an article"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_articles(refused, write, name, content, cause):
    line = refused("outline", write(name, content))
    assert name in line and cause in line


PIECES = [
    "# ",
    "1. ",
    "- ",
    "  ",
    "\n",
    "\n\n",
    "Step 2:",
    "Tips",
    "**",
    ":",
    "Mix. ",
    "<b>",
    "```",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30).map("".join),
    st.sampled_from(["a.md", "a.txt"]),
)
def test_any_text_parses_or_is_refused(tmp_path_factory, text, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(text.encode())
    try:
        article = read_article(path)
    except WsagError as error:
        assert name in str(error)
    else:
        assert article.steps and all(each.strip() for each in article.texts)


def test_simplification():
    text = "Then gently mix in 1 1/2 teaspoons (7 mL) of vanilla and 2 lemons (washed)."
    assert simplify(text) == "Then mix in vanilla and 2 lemons."
    assert simplify("(2 cups)") == "(2 cups)"


def test_short_western_text_and_terminal_colours(write):
    steps = ["Heat to 180°C.", "Add ½ cup of milk.", "Don’t stir."]
    text = "\n".join(f"\x1b[32m{number}. {step}\x1b[0m" for number, step in enumerate(steps, 1))
    assert read_article(write("a.md", text)).texts == steps
    assert read_article(write("a.txt", "\n".join(steps).encode("cp1252"))).texts == steps
