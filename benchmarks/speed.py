"""Whole processes, side by side with a peer pipeline, on a narrated video of 2 to 10 minutes.

usage: python -m benchmarks.speed VIDEO ARTICLE 'PEER COMMAND' [YOUWIKIHOW]

The peer gets a video and a file with a sentence a line as its last two arguments. Both programs
must have run once before, so that their models are ready. Needs a Unix system.
"""

import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import av

from benchmarks.processes import WSAG, import_torch, own_cache, run
from wsag_cli import Article, read_article


def copy(video: Path, target: Path, sound: bool = True, share: float = 1) -> Path:
    with av.open(str(video)) as source, av.open(str(target), "w") as out:
        streams = [source.streams.video[0], *source.streams.audio[: int(sound)]]
        copies = {each.index: out.add_stream_from_template(each) for each in streams}
        for packet in source.demux(streams):
            if (
                packet.dts is not None
                and packet.dts * packet.time_base < share * source.duration / av.time_base
            ):
                packet.stream = copies[packet.stream.index]
                out.mux(packet)
    return target


def reworded(article: Article, prefixes: list[str], target: Path) -> Path:
    """Every sentence is new, so that no cached vector serves."""
    sentences = [
        replace(each, text=f"{prefix} {each.text}", parent=None)
        for prefix in prefixes
        for each in article.sentences
    ]
    target.write_text(json.dumps(Article(tuple(sentences)).to_json()))
    return target


def row(
    case: str, ours: tuple[float, float], other: tuple[float, float], against: str, target: str
) -> None:
    cells = (
        case,
        f"{ours[0]:.2f} s",
        f"{ours[1]:.2f} GB",
        f"{against}, {other[0]:.2f} s",
        f"{ours[0] / other[0]:.2f}",
        target,
    )
    print(f"| {' | '.join(cells)} |", flush=True)


def main(video_name: str, article_name: str, peer: str, youwikihow: str | None = None) -> None:
    video, article, scratch = Path(video_name), read_article(article_name), own_cache()
    lines = scratch / "steps.txt"
    lines.write_text("\n".join(article.texts))
    ground = (*WSAG, "ground")
    print("| Case | wsag | Peak memory | Against | Ratio | Target |\n|---|---|---|---|---|---|")

    theirs, new = run(*shlex.split(peer), video, lines), run(*ground, video, article_name)
    row("New video", new, theirs, "peer", "≤ 0.5")
    edited = run(*ground, video, reworded(article, ["Now"], scratch / "edited.json"))
    row("Every sentence edited", edited, theirs, "peer", "≤ 0.125")
    longer = reworded(article, [f"{number}:" for number in range(10)], scratch / "long.json")
    row("Ten times the sentences", run(*ground, video, longer), edited, "edited", "≤ 11")
    tenth = run(*ground, copy(video, scratch / "tenth.mp4", share=0.1), article_name, "--no-cache")
    row("Ten times the length", new, tenth, "its first tenth", "≤ 11")
    silent = copy(video, scratch / "silent.mp4", sound=False)
    theirs = run(*shlex.split(peer), silent, lines)
    row("No audio", run(*ground, silent, article_name, "--no-cache"), theirs, "peer", "≤ 0.5")

    torch = import_torch()
    for words in (["--help"], ["outline", article_name]):
        row(
            f"`{words[0]}`",
            min(run(*WSAG, *words) for _ in range(2)),
            torch,
            "import torch",
            "≤ 0.25",
        )
    if youwikihow:
        predictions = scratch / "predictions.jsonl"
        run(*WSAG, "eval", youwikihow, "--model", "even-clips", "--save-predictions", predictions)
        scoring = run(*WSAG, "eval", youwikihow, "--predictions", predictions)
        row("`eval --predictions`, 2,407 videos", scoring, torch, "import torch", "≤ 2")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
