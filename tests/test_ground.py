"""The real default models on the example, and what happens to bad input."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import typer

import wsag_cli
from tests.conftest import EXAMPLES
from tests.synthetic import make_video
from wsag_cli.commands.app import app
from wsag_cli.files import write_file

VIDEO, ARTICLE = EXAMPLES / "spreadsheet.mp4", EXAMPLES / "spreadsheet.md"
TRUTH = json.loads((EXAMPLES / "spreadsheet.jsonl").read_text())["sentences"]
SRT = "1\n00:00:01,000 --> 00:00:02,000\nStir it\n"


@pytest.fixture(scope="module")
def model():
    return wsag_cli.load_model()


@pytest.fixture(scope="module")
def timeline(model):
    return model.ground(VIDEO, ARTICLE)


def misplaced_steps(timeline, tolerance):
    """The steps that are reported wrongly, other than by being left out."""
    wrong = []
    for step, truth in zip(timeline.steps, [t for t in TRUTH if "parent" not in t], strict=True):
        found = [[each.start, each.end] for each in step.segments]
        if found and not (
            truth["segments"] and np.allclose(found, truth["segments"], atol=tolerance)
        ):
            wrong.append(step.text)
    return wrong


def test_the_example_is_grounded(timeline):
    assert timeline.article.texts == [each["text"] for each in TRUTH]
    assert (timeline.used, timeline.narration) == (("picture", "speech"), "Whisper (en)")
    assert [step.shown for step in timeline.steps] == [True] * 3 + [False] + [True] * 4
    assert misplaced_steps(timeline, tolerance=3) == []


def test_a_french_article_with_english_narration(model):
    steps = [
        "Saisissez vos dépenses mensuelles et leur coût sur deux colonnes.",
        "Triez les lignes par coût.",
        "Additionnez les coûts avec une formule SOMME sous le tableau.",
        "Créez une règle de validation qui refuse les valeurs négatives.",
        "Affichez les nombres au format monétaire.",
        "Faites ressortir la ligne d'en-tête.",
        "Insérez un graphique en colonnes de vos dépenses.",
        "Cliquez sur l'icône de disquette pour enregistrer.",
    ]
    article = wsag_cli.Article(tuple(map(wsag_cli.Sentence, steps)))
    timeline = model.ground(VIDEO, article)
    assert misplaced_steps(timeline, tolerance=8) == []
    assert sum(step.shown for step in timeline.steps) >= 6  # Of 7; confidence is lower here.


def test_a_new_process_without_a_network_gives_the_same(timeline, tmp_path):
    command = [sys.executable, "-m", "wsag_cli", "ground", VIDEO, ARTICLE, "--format", "json"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([*command, "-o", tmp_path / "a.vtt"], capture_output=True, env=offline)
    assert done.stderr == b""
    assert json.loads(done.stdout) == json.loads(json.dumps(timeline.to_json()))
    assert "2. Sort the rows by cost." in (tmp_path / "a.vtt").read_text()


def test_an_edited_article_decodes_nothing(timeline, wsag, write, monkeypatch):
    monkeypatch.setattr("wsag_cli.media.frames.decode", None)
    monkeypatch.setattr("wsag_cli.media.audio.decode", None)
    table = wsag("ground", VIDEO, write("a.md", "1. Add a [red]chart.\n2. Bake the cake.")).stdout
    assert "Add a [red]chart." in table and "not shown" in table
    assert "Used the picture and the speech from Whisper (en)" in table


@pytest.mark.parametrize("name", ["dualmil", "mvtcl", "ordered"])
def test_the_other_models_find_the_last_step(timeline, name):
    best = wsag_cli.ground(VIDEO, ARTICLE, model=name).steps[7].segments[0]
    assert 71 < (best.start + best.end) / 2 < 80


def test_tones_are_not_speech_and_a_second_is_enough(model, tmp_path):
    article = wsag_cli.Article((wsag_cli.Sentence("Stir."),))
    assert model.ground(make_video(tmp_path / "a.mp4", 1, beeps=[0]), article).used == ("picture",)
    with pytest.raises(wsag_cli.WsagError, match="has no speech"):
        model.ground(tmp_path / "a.mp4", article, use="speech")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gone.mp4 a.md", "gone.mp4: no such file"),
        ("fake.mp4 a.md", "fake.mp4: not a video"),
        ("a.mp4 empty.md", "empty.md: the article is empty"),
        ("a.md a.mp4", "give the video first"),
        ("a.mp4 a.md -o gone/a.srt", "gone does not exist"),
        ("a.mp4 a.md -o a.xyz", "a.xyz: its extension names no format"),
        ("a.mp4 a.md -o json:a.md", "a.md: is one of the inputs"),
        ("a.mp4 a.md -o a.srt", "a.srt: is one of the inputs"),
        ("a.mp4 a.md --subtitles b.srt -o link.srt", "link.srt: is one of the inputs"),
        ("a.mp4 a.md --subtitles a.md", "a.md: not subtitles"),
        ("a.mp4 a.md --format doc", "unknown format"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(
    refused, write, tmp_path, monkeypatch, words, cause
):
    make_video(tmp_path / "a.mp4", 3)
    files = {"a.md": "1. Stir.", "empty.md": "", "fake.mp4": "text", "a.srt": SRT, "b.srt": SRT}
    for name, content in files.items():
        write(name, content)
    (tmp_path / "link.srt").symlink_to("b.srt")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wsag_cli.grounder.open_model", None)
    assert cause in refused("ground", *words.split())
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_a_full_disk_leaves_the_old_file(write, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = write("a.json", "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(wsag_cli.WsagError, match="No space left"):
        write_file(path, "new")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_check_names_the_omitted_step(timeline, wsag):
    found = json.loads(wsag("check", VIDEO, ARTICLE, "--format", "json", status=1).stdout)
    assert [each["step"] for each in found["missing"]] == [4]
    assert (found["unrelated"], found["out_of_order"]) == (False, [])
    assert "Passed: 8 of 8" in wsag("check", VIDEO, ARTICLE, "--threshold", 0).stdout


def test_an_unrelated_article_is_recognised(timeline, wsag, write):
    tyre = "Loosen the wheel nuts.\nJack up the car.\nFit the spare tyre.\nLower the car.\n"
    assert "may be unrelated" in wsag("ground", VIDEO, write("a.txt", tyre)).stderr


def test_each_step_carries_what_was_said(timeline):
    evidence = timeline.steps[6].evidence
    assert evidence.said and "graph button" in evidence.words


def test_another_method_does_not_disturb_the_one_shown(model, timeline, write):
    other = "## Method 1\n1. Click the disk icon.\n2. Type your bills.\n\n## Method 2\n"
    article = write("a.md", other + ARTICLE.read_text().partition("## Steps")[2])
    followed = model.ground(VIDEO, article).steps[2:]
    assert [step.segments for step in followed] == [step.segments for step in timeline.steps]


def test_the_readmes_training_example(timeline, wsag, tmp_path):
    dataset, mine = EXAMPLES / "spreadsheet.jsonl", tmp_path / "mine.safetensors"
    wsag("train", dataset, "-o", mine, "--init", "aligner")
    scores = json.loads(wsag("eval", dataset, "--model", mine, "--format", "json").stdout)
    assert scores[str(mine)]["mIoU"] > scores["blind"]["mIoU"] + 20
    assert "7 of 8 steps shown" in wsag("ground", VIDEO, ARTICLE, "--model", mine).stdout


def test_every_option_has_help():
    for command in typer.main.get_command(app).commands.values():
        assert command.help and all(each.help for each in command.params), command.name


def test_a_ten_minute_video_is_one_timeline(model, write, tmp_path):
    video = make_video(tmp_path / "a.mkv", times=[0, 300, 599.9])
    lines = {
        "00:01:00": "Je fais bouillir de l'eau dans la bouilloire.",
        "00:05:00": "On jette les feuilles de thé dans la théière.",
        "00:09:00": "Et je verse le thé dans les tasses.",
    }
    cues = (
        f"{n}\n{at},000 --> {at[:-1]}4,000\n{text}\n\n"
        for n, (at, text) in enumerate(lines.items(), 1)
    )
    write("a.fr.srt", "".join(cues))
    for steps in (
        "Faites bouillir l'eau.\nAjoutez les feuilles de thé.\nServez le thé dans des tasses.",
        "把水烧开。\n把茶叶放进茶壶。\n把茶倒进杯子里。",
    ):
        timeline = model.ground(video, write("a.txt", steps), use="speech")
        starts = [step.segments[0].start for step in timeline.steps]
        assert starts == pytest.approx([60, 300, 540], abs=10)
