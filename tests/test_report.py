"""The review page, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.synthetic import make_video, timeline_of
from wsag_cli import read_timeline
from wsag_cli.outputs.formats import Output

ODD = "</script><b>$title</b> <!-- & more"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, tmp_path):
    video = make_video(tmp_path / "tea.mp4", 12, beeps=[1])
    sentences = [(ODD, [(1, 2)]), ("Pour.", [(4, 9)]), ("Slowly.", [(5, 8)], 1), ("Stir.", [])]
    Output.parse(str(tmp_path / "report.html")).write(
        timeline_of(*sentences, duration=12, path=video, title=ODD)
    )
    video.unlink()
    context = browser.new_context(offline=True)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((tmp_path / "report.html").as_uri())
    yield page
    context.close()
    assert errors == []


def test_text_stills_and_verdicts(page):
    expect(page.locator("h1")).to_have_text(ODD)
    expect(page.locator(".text")).to_have_text([ODD, "Pour.", "Slowly.", "Stir."])
    expect(page.locator(".sentence.absent")).to_contain_text("Not shown")
    assert (page.locator(".track").count(), page.locator("img:visible").count()) == (3, 2)


def test_a_click_plays_the_span_and_the_article_follows(page):
    page.locator(".play").first.click()
    expect(page.locator(".current .text")).to_have_text(ODD)
    expect(page.locator("video")).to_have_js_property("paused", True)
    assert page.evaluate("video.currentTime") == pytest.approx(2, abs=0.5)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".current .text")).to_have_text("Pour.")
    expect(page.locator(".current .text")).to_have_text("Slowly.")


def test_corrections_by_keyboard_are_saved(page, tmp_path):
    page.get_by_label("Edit 2", exact=True).press("Enter")
    form = page.locator("form:visible")
    form.get_by_label("End", exact=True).fill("3")
    page.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("must start before it ends")
    form.get_by_label("End", exact=True).fill("6.5")
    page.keyboard.press("Enter")
    for label in ("Edit 1", "Edit 3"):
        page.get_by_label(label, exact=True).press("Enter")
        page.keyboard.press("Space")
        form.get_by_text("Apply").press("Enter")
    with page.expect_download() as download:
        page.get_by_text("Save timeline").press("Enter")
    sentences = read_timeline(download.value.path()).sentences
    assert [[(s.start, s.end) for s in each.segments] for each in sentences] == [
        [],
        [(4, 6.5)],
        [(5, 6.5)],
        [(0, 5)],
    ]
    assert sentences[0].text == ODD


def test_a_narrow_dark_screen(page):
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.get_by_label("Edit 2", exact=True).click()
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
