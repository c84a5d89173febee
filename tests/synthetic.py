"""Small synthetic videos, datasets and timelines."""

from fractions import Fraction

import av
import numpy as np

from wsag_cli import GroundedSentence, Segment, Timeline
from wsag_cli.timeline.timeline import Video

WORDS = [f"{a}{b}" for a in ("ba", "ko", "mi", "tu", "re", "so") for b in "dfgklmnpstvz"]
TICK = Fraction(1, 1000)


def frame_at(time, size=(64, 48)):
    """Its green is 10 × the whole seconds, and its top left corner is red."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    image[..., 1] = 10 * int(time) % 250
    image[: size[1] // 4, : size[0] // 4] = (255, 0, 0)
    return image


def second_shown(image):
    return round(image[len(image) // 2, image.shape[1] // 2, 1] / 10)


def make_video(
    path,
    seconds=6,
    times=None,
    start=0,
    beeps=None,
    audio_from=0,
    rate=16000,
    codec="libx264",
    prepare=None,
    **options,
):
    """`beeps` adds sound, with a half-second tone at each of those times."""
    with av.open(str(path), "w", **options) as out:
        out.metadata["title"] = "Crème"
        video = out.add_stream(codec, 10, {"g": "10"}, width=64, height=48) if codec else None
        audio = None if beeps is None else out.add_stream("aac", rate, layout="mono")
        if prepare:
            prepare(out, video)
        if video:
            video.codec_context.time_base = TICK
            for time in np.arange(0, seconds, 0.1).round(1) if times is None else times:
                frame = av.VideoFrame.from_ndarray(frame_at(time), "rgb24")
                frame.pts, frame.time_base = round((time + start) * 1000), TICK
                out.mux(video.encode(frame))
            out.mux(video.encode(None))
        if audio:
            add_sound(out, audio, beeps, audio_from, seconds, start)
    return path


def add_sound(out, stream, beeps, first, last, start=0):
    clock = np.arange(first * stream.rate, last * stream.rate) / stream.rate
    loud = sum((clock >= beep) & (clock < beep + 0.5) for beep in beeps)
    samples = (0.5 * np.sin(2 * np.pi * 440 * clock) * loud).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate, frame.time_base = stream.rate, Fraction(1, stream.rate)
    frame.pts = round((first + start) * stream.rate)
    out.mux(stream.encode(frame))
    out.mux(stream.encode(None))


def narrated_rows(count, seed=0, labelled=True):
    """Videos of nonsense words, in which each step's words are said during its segment."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        words = random.permutation(WORDS)
        sentences, cues = [], []
        for step in range(4):
            text, start = (
                " ".join(words[3 * step : 3 * step + 3]),
                12 * step + int(random.integers(6)),
            )
            sentences.append(
                {"text": text} | ({"segments": [[start, start + 6]]} if labelled else {})
            )
            cues += [[start, start + 3, text], [start + 3, start + 6, text]]
        sentences.append({"text": " ".join(words[12:14]), "parent": 3})
        rows.append({"id": f"v{number}", "duration": 50, "cues": cues, "sentences": sentences})
    return rows


def feature_rows(folder, count, seed=0):
    """The same four steps in each video, each with its own direction in 8 noisy features."""
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        features, sentences = random.normal(0, 0.2, (48, 8)), []
        for step, slot in enumerate(random.permutation(4).tolist()):
            features[12 * slot : 12 * slot + 8, step] += 1
            text = " ".join(WORDS[3 * step : 3 * step + 3])
            sentences.append({"text": text, "segments": [[12 * slot, 12 * slot + 8]]})
        name = f"{seed}-{number}"
        np.save(folder / f"{name}.npy", features)
        rows.append({"id": name, "duration": 48, "features": f"{name}.npy", "sentences": sentences})
    return rows


def timeline_of(*sentences, duration=60.0, path="tea.mp4", title="Make tea"):
    """Each sentence is its text, its spans, and optionally its parent."""
    grounded = tuple(
        GroundedSentence(
            text,
            parent[0] if parent else None,
            None,
            bool(spans),
            0.9 if spans else 0.1,
            tuple(Segment(start, end, 0.8) for start, end in spans),
        )
        for text, spans, *parent in sentences
    )
    return Timeline(Video(str(path), duration), title, grounded, "aligner", ("picture",))
