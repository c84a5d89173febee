"""Every command and the Python API, as whole processes, in units of `import torch`.

The first VIDEO is used throughout, and each is also grounded from nothing. The labelled DATASET
needs no videos, and is repeated to 5,000 rows.

usage: python -m benchmarks.commands ARTICLE DATASET VIDEO...
"""

import json
import sys
from itertools import cycle, islice
from pathlib import Path

from benchmarks.processes import WSAG, import_torch, own_cache, run
from benchmarks.speed import reworded
from wsag_cli import read_article
from wsag_cli.media.container import probe
from wsag_cli.outputs.formats import FORMATS

ROWS, SENTENCES = 5000, 300


def main(article: str, dataset: str, *videos: str) -> None:
    scratch, (unit, _), video = own_cache(), import_torch(), videos[0]
    rows = [json.loads(line) for line in Path(dataset).read_text().splitlines()]
    many, timeline, saved = (scratch / name for name in ("many.jsonl", "0.json", "saved.jsonl"))
    numbered = enumerate(islice(cycle(rows), ROWS))
    many.write_text("".join(json.dumps(row | {"id": str(i)}) + "\n" for i, row in numbered))
    parsed = read_article(article)
    prefixes = [f"{number}:" for number in range(-(-SENTENCES // len(parsed.texts)))]
    long = reworded(parsed, prefixes, scratch / "long.json")
    outputs = [f"-o{name}:{scratch / name}" for name in FORMATS]
    api = f"import wsag_cli; wsag_cli.ground({video!r}, {article!r})"
    blind = ("--model", "even-clips", "--save-predictions", saved)
    cases = {
        **{
            f"`ground`, {Path(each).name}, {probe(Path(each)).duration:.0f} s": (
                *WSAG, "ground", each, article, "-o", scratch / f"{number}.json"
            )
            for number, each in enumerate(videos)
        },
        "`ground`, cached": (*WSAG, "ground", video, article),
        "`wsag_cli.ground`, cached": (sys.executable, "-c", api),
        f"`ground`, cached, {SENTENCES} new sentences": (*WSAG, "ground", video, long),
        "`check`, cached": (*WSAG, "check", video, article),
        "`extract`, cached": (*WSAG, "extract", video, "-o", scratch / "extracted"),
        "`export`, all formats": (*WSAG, "export", timeline, *outputs),
        "`clips`": (*WSAG, "clips", video, timeline, "-o", scratch / "clips"),
        f"`eval`, {len(rows)} new rows": (*WSAG, "eval", dataset),
        f"`eval`, {ROWS:,} rows, blind": (*WSAG, "eval", many, *blind),
        f"`eval --predictions`, {ROWS:,} rows": (*WSAG, "eval", many, "--predictions", saved),
        f"`train`, an epoch of {len(rows)} rows": (
            *WSAG, "train", dataset, "-o", scratch / "model", "--epochs", 1
        ),
        "`download`, all present": (*WSAG, "download"),
        "`cache`": (*WSAG, "cache"),
    }  # fmt: skip
    print("| Case | Seconds | Times `import torch` | Peak GB |\n|---|---|---|---|")
    for name, command in cases.items():
        seconds, gigabytes = run(*command, statuses=(0, 1) if "check" in command else (0,))
        print(f"| {name} | {seconds:.1f} | {seconds / unit:.1f} | {gigabytes:.2f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
