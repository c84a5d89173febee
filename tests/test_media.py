import gc
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.synthetic import add_sound, make_video, second_shown
from wsag_cli import WsagError
from wsag_cli.features.shots import most_typical, split_into_shots
from wsag_cli.media import audio
from wsag_cli.media.container import probe
from wsag_cli.media.frames import sample_frames
from wsag_cli.media.images import upright_rgb


def seconds_seen(path):
    media = probe(path)
    return [second_shown(each) for each in sample_frames(media, round(media.duration), 32)]


def beeps_heard(path):
    samples = np.concatenate([block for _, block in audio.audio_blocks(probe(path))])
    loud = np.abs(samples[: len(samples) // 800 * 800]).reshape(-1, 800).mean(1) > 0.1
    return (np.flatnonzero(np.diff(loud.astype(int), prepend=0) > 0) / 20).tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {}),
        ("late clock.ts", {"start": 600}),
        ("no duration.mkv", {"options": {"live": "1"}}),
        ("latin tags.mkv", {"metadata_encoding": "latin-1"}),
        ("late audio.mkv", {"audio_from": 2}),
        ("48 kHz.mov", {"rate": 48000}),
    ],
)
def test_picture_and_sound_share_the_players_clock(tmp_path, name, options):
    path = make_video(tmp_path / name, beeps=[3, 5], **options)
    assert probe(path).duration == pytest.approx(6, abs=0.2)
    assert seconds_seen(path) == [0, 1, 2, 3, 4, 5]
    assert beeps_heard(path) == pytest.approx([3, 5], abs=0.15)


def test_a_frame_is_held_through_a_gap(tmp_path):
    path = make_video(tmp_path / "a.mkv", times=[0, 0.1, 1, 4.2, 5, 5.9])
    assert seconds_seen(path) == [0, 1, 1, 1, 4, 5]


def test_a_colon_is_not_a_protocol(tmp_path, monkeypatch):
    path = make_video(tmp_path / "Part1: crème [50%].mp4", 2)
    monkeypatch.chdir(tmp_path)
    assert seconds_seen(path.relative_to(tmp_path)) == [0, 1]


def test_phone_video_is_turned_upright(tmp_path):
    path = make_video(tmp_path / "a.mov", 1, prepare=lambda _, v: v.set_display_rotation(-90))
    [image] = sample_frames(probe(path), 1, 32)
    assert image[2, -3, 0] > 200 and image[2, 2, 0] < 50


def test_a_crop_allows_for_wide_pixels(tmp_path):
    def widen(_, video):
        video.codec_context.sample_aspect_ratio = Fraction(3)

    for prepare, has_corner in ((None, True), (widen, False)):
        path = make_video(tmp_path / f"{has_corner}.mp4", 1, prepare=prepare)
        [image] = sample_frames(probe(path), 1, 32, crop=True)
        assert (image[2, 1, 0] > 200) == has_corner


def test_cover_art_is_not_the_picture(tmp_path):
    def add_cover(out, _):
        cover = out.add_stream("mjpeg", width=16, height=16, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        out.mux(cover.encode(av.VideoFrame(16, 16, "yuvj420p")) + cover.encode(None))

    assert (
        probe(
            make_video(tmp_path / "a.mp4", 2, beeps=[1], codec=None, prepare=add_cover)
        ).picture_stream
        is None
    )
    assert seconds_seen(make_video(tmp_path / "b.mp4", 2, prepare=add_cover)) == [0, 1]


def test_the_sample_rate_may_change(tmp_path):
    first = make_video(tmp_path / "1.aac", 3, beeps=[1], codec=None, format="adts")
    second = make_video(tmp_path / "2.aac", 3, beeps=[1], codec=None, format="adts", rate=44100)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert beeps_heard(first) == pytest.approx([1, 4], abs=0.25)


def test_long_sound_is_cut_where_it_is_quiet(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "BLOCK_SAMPLES", 12 * audio.SAMPLE_RATE)
    beeps = [each / 2 for each in range(40) if each != 16]
    blocks = list(audio.audio_blocks(probe(make_video(tmp_path / "a.mp4", 20, beeps=beeps))))
    assert 8 < blocks[1][0] < 8.5
    assert blocks[1][0] == len(blocks[0][1]) / audio.SAMPLE_RATE


def test_a_cut_off_download_keeps_what_is_readable(tmp_path, caplog):
    path = make_video(tmp_path / "a.mp4", 20, beeps=range(20), options={"movflags": "+faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert 5 < probe(path).duration < 18
    assert "of 20 s can be read" in caplog.text
    assert seconds_seen(path)[:5] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_video_cannot_name_another_file(tmp_path, write, text):
    make_video(tmp_path / "real.ts", 2)
    for name in ("list.mp4", "list.m3u8"):
        with pytest.raises(WsagError, match="not a video"):
            probe(write(name, text))


def test_a_4k_video_is_shrunk_as_it_streams(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as out:
        stream = out.add_stream("libx264", 1, {"preset": "ultrafast"}, width=3840, height=2160)
        frame = av.VideoFrame.from_ndarray(np.full((3240, 3840), 128, np.uint8), "yuv420p")
        for frame.pts in range(40):
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    images, most_alive = [], 0
    for image in sample_frames(probe(tmp_path / "a.mp4"), 40, 224):
        images.append(image)
        if len(images) % 10 == 0:
            frames = (each for each in gc.get_objects() if type(each) is av.VideoFrame)
            most_alive = max(most_alive, sum(each.width > 224 for each in frames))
    assert np.shape(images) == (40, 224, 224, 3)
    assert 1 < most_alive < 20  # The decoder's threads hold one each.


def test_a_short_shot_survives_a_small_budget():
    levels = [10] * 20 + [60] * 2 + [12] * 20
    looks = np.array(levels)[:, None] + np.random.default_rng(0).normal(0, 3, (42, 50))
    shots = split_into_shots(looks, budget=3)
    assert shots == [range(20), range(20, 22), range(22, 42)]
    assert most_typical(looks, shots[1]) in (20, 21)


def test_a_still_picture_is_one_shot_whatever_the_budget():
    assert split_into_shots(np.full((30, 50), 99.0), budget=30) == [range(30)]


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.58), (18, 0.75)], ids=["PQ", "HLG"])
def test_hdr_white_is_white(transfer, white):
    signal = np.full((16, 16, 3), round(white * 65535), np.uint16)
    frame = av.VideoFrame.from_ndarray(signal, "rgb48le")
    frame.color_trc = transfer
    assert upright_rgb(frame, 16, 16, av.video.reformatter.VideoReformatter()).min() > 240


def test_of_several_audio_tracks_the_default_one_is_heard(tmp_path):
    def add_default(out, _):
        track = out.add_stream("aac", 16000, layout="mono")
        track.disposition = av.stream.Disposition.default
        out.streams.video[0].codec_context.time_base = Fraction(1, 1000)
        add_sound(out, track, [4], 0, 6)

    path = make_video(tmp_path / "a.mkv", beeps=[1], prepare=add_default)
    assert beeps_heard(path) == pytest.approx([4], abs=0.15)
