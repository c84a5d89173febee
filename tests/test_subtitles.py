import json

import av
import pytest

from tests.synthetic import TICK, make_video, timeline_of
from wsag_cli.media.container import probe
from wsag_cli.media.cues import Cue
from wsag_cli.media.subtitles import embedded_cues, read_subtitles, subtitles_beside
from wsag_cli.outputs.formats import Output

SAID = [Cue(1, 2.5, "Ajoutez la crème & le café"), Cue(3, 4, "Mélangez à côté")]
SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\n<i>Ajoutez la crème</i>\n& le café\n\n"
    "2\n00:00:02,500 --> 00:00:03,000\n[Musique]\n\n"
    "3\n00:00:03,000 --> 00:00:04,000\n{\\an8}Mélangez à côté\n"
)
VTT = (
    "WEBVTT\n\nNOTE by hand\n\nfirst\n00:01.000 --> 00:02.500 align:start\n"
    "<v Anne>Ajoutez la crème &amp; le café\n\nNOTE not said\n\n"
    "second\n00:03.000 --> 00:04.000\nMélangez<00:03.500><c> à côté</c>\n"
)
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    "Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\\b1}Ajoutez la crème\\N& le café\n"
    "Comment: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,not said\n"
    "Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,Mélangez à côté\n"
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", SRT),
        ("a.srt", SRT.replace("\n", "\r\n").encode("utf-16")),
        ("a.srt", SRT.encode("cp1252")),
        ("a.vtt", VTT),
        ("a.ass", ASS),
        ("a.json", json.dumps({"segments": [cue._asdict() for cue in SAID]})),
    ],
    ids=["srt", "utf-16", "windows-1252", "vtt", "ass", "whisper"],
)
def test_formats_and_encodings(write, name, content):
    assert read_subtitles(write(name, content)) == SAID


def test_rolling_captions_give_each_word_once(write):
    lines = ["boil it", "boil it\n ", "boil it\nthen pour", "then pour\n ", "then pour\nand stir"]
    times = ["0,000", "1,990", "2,000", "3,990", "4,000", "6,000"]
    text = "".join(
        f"{i + 1}\n00:00:0{times[i]} --> 00:00:0{times[i + 1]}\n{line}\n\n"
        for i, line in enumerate(lines)
    )
    assert read_subtitles(write("a.srt", text)) == [
        Cue(0, 1.99, "boil it"),
        Cue(2, 3.99, "then pour"),
        Cue(4, 6, "and stir"),
    ]


def test_files_beside_the_video(write):
    video = write("tea.mp4", "")
    for name in ("tea.de.srt", "tea.en-GB.srt", "tea.part2.srt", "teapot.srt"):
        write(name, SRT)
    timeline = timeline_of(("Boil.", [(1, 9)]), ("Hot.", [(2, 3)], 0))
    for name in ("tea.srt", "tea.vtt"):
        Output.parse(str(video.with_name(name))).write(timeline)
    assert [each.name for each in subtitles_beside(video)] == ["tea.en-GB.srt", "tea.de.srt"]
    assert subtitles_beside(video, "de")[0].name == "tea.de.srt"


def test_an_embedded_track(tmp_path, write):
    def add_track(out, _):
        with av.open(str(write("source.srt", SRT))) as source:
            track = out.add_stream_from_template(source.streams[0])
            out.streams.video[0].codec_context.time_base = TICK
            for packet in source.demux():
                if packet.size:
                    packet.stream = track
                    out.mux(packet)

    assert embedded_cues(probe(make_video(tmp_path / "a.mkv", prepare=add_track))) == SAID
