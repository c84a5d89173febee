"""Record spreadsheet.mp4 and write its article (.md) and measured times (.jsonl) beside it.

The picture is Gnumeric under Xvfb, driven by xdotool. The voice is synthetic: Piper's
en_US-ljspeech-medium, downloaded on first use. Click positions suit Gnumeric 1.12.55 on Debian.

    apt install gnumeric adwaita-icon-theme librsvg2-common fonts-dejavu-core
    apt install xvfb xdotool openbox ffmpeg
    pip install piper-tts huggingface_hub
    python examples/make_example.py
"""

import json
import os
import subprocess
import tempfile
import time
import wave
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download
from piper import PiperVoice

VIDEO = Path(__file__).resolve().with_name("spreadsheet.mp4")
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 22050  # of the voice's 16-bit mono samples
PREAMBLE = """\
# How to make a monthly budget in a spreadsheet

A small table and one chart are enough to show what a household spends.

## What you need

- Gnumeric or a similar program
- Last month's bills and bank statement

## Steps

"""


class Beat(NamedTuple):
    """A line of narration and the actions under it, optionally showing a detail sentence."""

    say: str
    actions: str = ""
    detail: str = ""


INTRO = Beat("Hi there! Ever wonder where your pay goes? Today we're building a simple budget.")
OUTRO = Beat("And that's all there is to it. Thanks for watching, and see you next time.")
STEPS: dict[str, list[Beat]] = {
    "List your monthly expenses and their costs in two columns.": [
        Beat("I'll start by typing a couple of labels.", "type Expense\tAmount\r"),
        Beat(
            "Then in go the bills, one per line, with what I paid. "
            "There's the phone, rent, travel, food, and energy.",
            "type Phone\t45\rRent\t950\rTravel\t120\rFood\t380\rEnergy\t160\r",
        ),
    ],
    "Sort the rows by cost.": [
        Beat(
            "That's a bit of a jumble, so let's put it in order. "
            "I grab these cells, open Sort from the Data menu, and keep only column B.",
            "pause 2.5; drag 160 270 300 394; click 392 32; click 420 58; wait Sort; "
            "click 490 392; click 803 489",
        ),
        Beat(
            "Flip this little arrow, and the biggest bill jumps to the top.",
            "click 575 392; click 797 614; wait Gnumeric",
            "Choose descending order, so that the most expensive item comes first.",
        ),
    ],
    "Add up the costs with a SUM formula below the table.": [
        Beat("So how much is that altogether? Let's make a total.", "click 160 425; type Total\t"),
        Beat(
            "I type equals, sum, then the range, and hit enter. Ouch, over sixteen hundred.",
            "type =SUM(B2:B6); pause 1.5; type \r",
        ),
    ],
    "Set up a validation rule that rejects negative entries.": [],
    "Format the figures as currency.": [
        Beat("These plain numbers don't look much like money yet.", "drag 300 270 300 425"),
        Beat("One click up here, and they all get dollar signs and cents.", "click 527 99"),
    ],
    "Make the header row stand out.": [
        Beat(
            "Next, the titles at the top could use some attention, so I'll make them bold.",
            "drag 160 238 300 238; pause 2; click 124 99",
        ),
        Beat(
            "And with the paint bucket, I'll put a nice pale blue behind them.",
            "click 965 99; pause 1; click 1084 272",
            "A light background color sets it apart from the data.",
        ),
    ],
    "Insert a column chart of your spending.": [
        Beat(
            "Now for a picture. I select the bills again, without the total, "
            "press the graph button, and pick the one with upright bars.",
            "pause 1.5; drag 160 270 300 394; pause 1; click 685 63; wait Chart; pause 1; "
            "click 428 216; click 870 674; wait Gnumeric",
        ),
        Beat(
            "Then I just draw a box over here, where there's room. Yes, it's mostly rent.",
            "drag 450 240 1150 630; pause 1; click 160 548",
            "Drag across an empty part of the sheet to position it.",
        ),
    ],
    "Click the disk icon to save your work.": [
        Beat("Finally, hit the disk icon so we don't lose all this.", "pause 1; click 97 63"),
        Beat(
            "I'll call mine March budget, and now it's safely stored.",
            "wait Save; type march-budget; click 1140 692; wait march-budget; move 300 580",
            "Give the file a name that includes the month.",
        ),
    ],
}


def run(command: str, *args: object) -> str:
    """Run `command`, split at spaces, followed by `args` as they are; return its output."""
    return subprocess.check_output([*command.split(), *map(str, args)], text=True, timeout=900)


@contextmanager
def background(command: str, *args: object, cwd: Path) -> Iterator[subprocess.Popen[str]]:
    argv = [*command.split(), *map(str, args)]
    with subprocess.Popen(argv, cwd=cwd, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def glide(x: int, y: int) -> None:
    x0, y0 = (int(field[2:]) for field in run("xdotool getmouselocation").split()[:2])
    path = ((x0 + (x - x0) * i // 10, y0 + (y - y0) * i // 10) for i in range(1, 11))
    run("xdotool " + " ".join(f"mousemove {px} {py} sleep 0.04" for px, py in path))


def perform(actions: str) -> None:
    for action in filter(None, actions.split("; ")):
        verb, rest = action.split(" ", 1)
        if verb == "type":
            run("xdotool type --delay 260", rest)
        elif verb == "pause":
            time.sleep(float(rest))
        elif verb == "wait":  # for a window with this in its title
            run("timeout 60 xdotool search --sync --onlyvisible --name", rest)
        else:  # move, click or drag
            x, y, *target = map(int, rest.split())
            glide(x, y)
            if verb != "move":
                run("xdotool sleep 0.15 mousedown 1")
                if target:
                    glide(*target)
                run("xdotool mouseup 1 sleep 0.4")


def record(speech: dict[Beat, bytes], home: Path, raw: Path) -> dict[Beat, tuple[float, float]]:
    """Film every beat into `raw`; return each one's start and end in seconds of video."""
    os.environ.update(HOME=str(home), GSETTINGS_BACKEND="memory", LC_ALL="C.UTF-8")
    clock = {}
    with ExitStack() as stack:
        xvfb = stack.enter_context(background("Xvfb -displayfd 1 -screen 0 1280x720x24", cwd=home))
        assert xvfb.stdout
        os.environ["DISPLAY"] = display = ":" + xvfb.stdout.readline().strip()
        stack.enter_context(background("openbox", cwd=home))
        stack.enter_context(background("gnumeric --no-splash", cwd=home))
        perform("pause 3; wait Gnumeric; pause 3")
        run("xdotool getactivewindow windowmove 0 0 windowsize 1280 695 sleep 2")
        perform("click 755 63")  # the zoom box
        run("xdotool key ctrl+a")
        perform("type 175%\r; pause 1; click 160 238; move 590 490")
        # -copyts keeps wall-clock timestamps, which tie the times below to the frames.
        grab = f"ffmpeg -nostdin -v error -f x11grab -framerate 12 -i {display} -copyts"
        stack.enter_context(background(f"{grab} -preset ultrafast -qp 0", raw, cwd=home))
        time.sleep(1.5)
        for beat, samples in speech.items():
            start = time.time()
            perform(beat.actions)
            time.sleep(max(0.2, start + len(samples) / 2 / RATE + 0.5 - time.time()))
            clock[beat] = start, time.time()
        time.sleep(1)
    zero = float(run("ffprobe -v error -show_entries format=start_time -of csv=p=0", raw))
    return {beat: (round(s - zero, 2), round(e - zero, 2)) for beat, (s, e) in clock.items()}


def write_text(times: dict[Beat, tuple[float, float]]) -> None:
    article = PREAMBLE
    sentences: list[dict[str, Any]] = []
    for number, (step, beats) in enumerate(STEPS.items(), 1):
        parent, details = len(sentences), [beat for beat in beats if beat.detail]
        segments = [[times[beats[0]][0], times[beats[-1]][1]]] if beats else []
        sentences.append({"text": step, "segments": segments})
        sentences += [{"text": b.detail, "parent": parent, "segments": [times[b]]} for b in details]
        article += " ".join([f"{number}.", step, *(b.detail for b in details)]) + "\n"
    duration = float(run("ffprobe -v error -show_entries format=duration -of csv=p=0", VIDEO))
    row = {"id": VIDEO.stem, "video": VIDEO.name, "duration": round(duration, 2)}
    VIDEO.with_suffix(".md").write_text(article)
    VIDEO.with_suffix(".jsonl").write_text(json.dumps({**row, "sentences": sentences}) + "\n")


def main() -> None:
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json"))
    )
    beats = [INTRO, *(beat for step in STEPS.values() for beat in step), OUTRO]
    gap = bytes(2 * (RATE // 5))
    speech = {b: gap.join(c.audio_int16_bytes for c in voice.synthesize(b.say)) for b in beats}
    with tempfile.TemporaryDirectory() as folder:
        home, raw, narration = (Path(folder, name) for name in ("home", "raw.mkv", "voice.wav"))
        home.mkdir()
        times = record(speech, home, raw)
        with wave.open(str(narration), "wb") as track:
            track.setparams((1, 2, RATE, 0, "NONE", ""))
            for beat, (start, _) in times.items():
                track.writeframes(bytes(2 * (round(start * RATE) - track.tell())) + speech[beat])
        codecs = "-vf fps=12,format=yuv420p -c:v libx264 -preset veryfast -crf 24 -g 120"
        codecs += " -af volume=0.8,apad -shortest -c:a aac -b:a 48k -movflags +faststart"
        run("ffmpeg -nostdin -v error -y -i", raw, "-i", narration, *codecs.split(), VIDEO)
    write_text(times)


if __name__ == "__main__":
    main()
