"""Each format through an independent reader, with text that looks like its markup."""

import csv
import io
import json
from dataclasses import replace
from datetime import timedelta
from html import unescape
from itertools import pairwise

import av
import numpy as np
import pytest
import srt
import webvtt
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from tests.synthetic import make_video, second_shown, timeline_of
from tests.test_media import beeps_heard, seconds_seen
from wsag_cli import WsagError, read_timeline
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.media.container import probe
from wsag_cli.outputs.formats import FORMATS, Output
from wsag_cli.timeline.coverage import check_coverage

ODD = ["=SUM(A1) </script> a --> b", "<b>[red]*x*</b> &amp; {\\an8}", "../../a=b;c#d\\"]
TIMELINE = timeline_of(
    (ODD[0], [(3, 14)]),
    (ODD[1], [(20, 45)]),
    ("Hot.", [(25, 30)], 1),
    ("Skip.", []),
    (ODD[2], [(40, 55)]),
)


def render(name, timeline=TIMELINE, url=None):
    return FORMATS[name].render(replace(timeline, video=replace(timeline.video, url=url)))


def saved(folder, timeline):
    Output.parse(str(folder / "timeline.json")).write(timeline)
    return folder / "timeline.json"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([*ODD, "a\n\nb", "做法"]), st.integers(0, 10**6), st.integers(1, 9999)
        ),
        min_size=1,
        max_size=5,
    )
)
def test_subtitles_read_back_equal_and_never_overlap(steps):
    timeline = timeline_of(
        *((text, [(s / 100, (s + n) / 100)]) for text, s, n in steps), duration=11000
    )
    ms = timedelta(milliseconds=1)
    from_srt = [
        (c.start // ms, c.end // ms, c.content.replace("\u2060", ""))
        for c in srt.parse(render("srt", timeline))
    ]
    from_vtt = [
        (*(srt.srt_timestamp_to_timedelta(t) // ms for t in (c.start, c.end)), unescape(c.raw_text))
        for c in webvtt.from_string(render("vtt", timeline))
    ]
    assert from_srt == from_vtt
    assert all(a[0] < a[1] <= b[0] for a, b in pairwise(from_srt))
    for number, (text, start, length) in enumerate(steps, 1):
        own = [
            cue for cue in from_srt if f"{number}. {' '.join(text.split())}" in cue[2].split("\n")
        ]
        assert (own[0][0], sum(b - a for a, b, _ in own)) == (10 * start, 10 * length)


def test_a_player_shows_srt_markup_as_text():
    with av.open(io.BytesIO(render("srt").encode()), format="srt") as file:
        shown = [part.ass.decode() for packet in file.demux() for part in packet.decode()]
    assert "<b>[red]*x*</b>" in "".join(shown).replace("\u2060", "")


def test_youtube_chapters_obey_its_rules():
    assert render("youtube").splitlines() == [
        "0:00 =SUM(A1) ‹/script› a --› b",
        "0:20 ‹b›[red]*x*‹/b› &amp; {\\an8}",
        f"0:40 {ODD[2]}",
    ]
    brisk = timeline_of(
        *(
            (name, [(start, start + 2)])
            for name, start in zip("ABCDE", (12, 15, 30, 40, 55), strict=True)
        )
    )
    assert render("youtube", brisk) == "0:00 Intro\n0:12 A / B\n0:30 C\n0:40 D / E\n"
    with pytest.raises(WsagError, match="needs 3 chapters"):
        render("youtube", timeline_of(("A", [(20, 30)])))


def test_chapters_in_ffmetadata_webvtt_and_json_ld():
    expected = [(0, 3, "Intro"), (3, 20, ODD[0]), (20, 40, ODD[1]), (40, 60, ODD[2])]
    with av.open(io.BytesIO(render("ffmetadata").encode()), format="ffmetadata") as file:
        found = [
            (c["start"] * c["time_base"], c["end"] * c["time_base"], c["metadata"]["title"].strip())
            for c in file.chapters()
        ]
    assert found == expected
    cues = webvtt.from_string(render("vtt-chapters"))
    assert [(c.start_in_seconds, c.end_in_seconds, unescape(c.raw_text)) for c in cues] == expected
    text = render("jsonld", url="https://youtu.be/x?t=9")
    clips = json.loads(text)["hasPart"]
    assert [(c["startOffset"], c["endOffset"], c["name"]) for c in clips] == expected
    assert "<" not in text and clips[2]["url"] == "https://youtu.be/x?t=20"


def test_csv_runs_no_formula():
    rows = list(csv.DictReader(io.StringIO(render("csv"))))
    assert [row["text"] for row in rows] == [f"'{ODD[0]}", ODD[1], "Hot.", "Skip.", ODD[2]]
    assert [(row["step"], row["detail"], row["start"]) for row in rows[2:4]] == [
        ("2", "1", "25"),
        ("3", "", ""),
    ]


def test_markdown_keeps_text_and_links_times():
    tokens = MarkdownIt().parse(render("markdown", url="https://example.org/tea (1).mp4"))
    lines = [token.children for token in tokens if token.children]
    assert ["".join(part.content for part in line) for line in lines] == [
        "Make tea",
        f"{ODD[0]} (0:03)",
        f"{ODD[1]} (0:20)",
        "Hot. (0:25)",
        "Skip. (not shown)",
        f"{ODD[2]} (0:40)",
    ]
    assert {part.type for line in lines for part in line} == {"text", "link_open", "link_close"}
    assert lines[1][1].attrs["href"] == "https://example.org/tea%20%281%29.mp4#t=3"


def test_export_and_labels_from_a_saved_timeline(wsag, tmp_path):
    path = saved(tmp_path, TIMELINE)
    assert read_timeline(path) == TIMELINE
    table = wsag(
        "export", path, "-o", tmp_path / "a.chapters.vtt", "-o", f"csv:{tmp_path}/b"
    ).stdout
    assert ODD[1] in table
    assert (tmp_path / "a.chapters.vtt").read_text() == render("vtt-chapters")
    assert (tmp_path / "b").read_bytes().decode() == render("csv")
    for dataset in (path, tmp_path):
        [pair] = read_dataset(dataset, "test")
        assert pair.labels == (((3, 14),), ((20, 45),), ((25, 30),), (), ((40, 55),))


def test_a_format_that_does_not_fit_loses_no_other(refused, tmp_path):
    path = saved(tmp_path, timeline_of(("A", [(20, 30)])))
    assert "needs 3 chapters" in refused(
        "export", path, "-o", tmp_path / "a.txt", "-o", tmp_path / "a.srt"
    )
    assert (tmp_path / "a.srt").exists() and not (tmp_path / "a.txt").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"end": 14', '"end": 2', "sentence 1: "),
        ('"version": 1', '"version": 2', "version 2"),
        ("true", "false", '"shown"'),
    ],
)
def test_a_miscorrected_timeline_is_refused(refused, write, old, new, cause):
    assert cause in refused("export", write("a.json", render("json").replace(old, new)))


def test_coverage():
    spans = [[(5, 9)], [(90, 99)], [(10, 15), (20, 25)], [], [(70, 80)]]
    found = check_coverage(timeline_of(*(("Step", each) for each in spans), duration=120))
    assert (found.missing, found.out_of_order, found.repeated) == ([3], [1], [2])
    assert (found.undescribed, found.unrelated, found.passed) == ([(25, 70)], False, False)
    assert check_coverage(TIMELINE, threshold=0.05).passed
    assert check_coverage(timeline_of(("A", []), ("B", []))).unrelated


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.ts", {"start": 600}),
        ("a.mkv", {"options": {"live": "1"}}),
        ("a.mov", {"prepare": lambda _, video: video.set_display_rotation(-90)}),
    ],
)
def test_clips(wsag, tmp_path, name, options):
    video, folder = make_video(tmp_path / name, 12, beeps=[4, 9], **options), tmp_path / "out"
    timeline = timeline_of(
        (ODD[2], [(3.2, 6.2)]), ("Skip.", []), ("Pour it.", [(8, 11)]), duration=12
    )
    wsag("clips", video, saved(tmp_path, timeline), "-o", folder)
    names = [
        "01-a-b-c-d.jpg",
        "01-a-b-c-d.mp4",
        "03-pour-it.jpg",
        "03-pour-it.mp4",
        "a.chapters.mkv",
    ]
    assert sorted(each.name for each in folder.iterdir()) == names
    still, clip, copy = (
        np.array(Image.open(folder / names[2])),
        folder / names[1],
        folder / names[4],
    )
    assert second_shown(still) in (8, 9, 10)
    assert still.shape[:2] == ((64, 48) if "prepare" in options else (48, 64))
    assert probe(clip).duration == pytest.approx(3, abs=0.05)
    assert seconds_seen(clip) == [3, 4, 5]
    assert beeps_heard(clip) == pytest.approx([0.8], abs=0.15)

    with av.open(str(video)) as source, av.open(str(copy)) as copied:
        assert [c["metadata"]["title"] for c in copied.chapters()] == ["Intro", ODD[2], "Pour it"]
        assert len(copied.streams.subtitles) == 1
        for before, after in zip(source.decode(video=0), copied.decode(video=0), strict=True):
            assert before.rotation == after.rotation
            np.testing.assert_array_equal(before.to_ndarray(), after.to_ndarray())
    assert beeps_heard(copy) == pytest.approx([4, 9], abs=0.15)
