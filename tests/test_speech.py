import av
import numpy as np

from wsag_cli.features.language import choose_language
from wsag_cli.features.recording import SPEECH_MODEL
from wsag_cli.features.speech import Transcriber, without_loop
from wsag_cli.media.container import probe


def test_music_is_not_transcribed(tmp_path):
    clock = np.arange(8000) / 16000
    notes = [
        sum(np.sin(2 * np.pi * 220 * 2 ** ((root + step) / 12) * clock) for step in (0, 4, 7, 12))
        * np.exp(-4 * clock)
        for root in [0, 5, 7, 5, 9, 2, 7, 0] * 3
    ]
    frame = av.AudioFrame.from_ndarray(np.hstack(notes, dtype="f4")[None] / 5, "flt", "mono")
    frame.sample_rate = 16000
    with av.open(str(tmp_path / "a.wav"), "w") as out:
        out.mux(out.add_stream("pcm_s16le", 16000, layout="mono").encode(frame))
    assert Transcriber(SPEECH_MODEL).transcribe(probe(tmp_path / "a.wav"), lambda _: "en") == []


def test_a_loop_is_dropped_and_the_speech_before_it_kept():
    speech = "first we warm the pot with a splash of boiling water, then measure out the leaves"
    said, loop = speech.split(), ["thank", "you", "for", "watching"]
    assert without_loop(said, " ".join) == said
    assert without_loop(said + loop * 100, " ".join) == said + loop


def test_the_article_settles_a_doubtful_language():
    article = "Stand behind the person and wrap your arms around their waist."
    assert choose_language({"ms": 0.8, "en": 0.1, "fr": 0.1}, article) == "en"
    assert choose_language({"fr": 0.9, "ms": 0.099, "en": 0.001}, article) == "fr"
