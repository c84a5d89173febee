"""`wsag batch` on a dataset of videos, against a peer pipeline that is run on each of them.

usage: python -m benchmarks.batch DATASET 'PEER COMMAND'

The peer is called as in `benchmarks.speed`.
"""

import shlex
import sys
from pathlib import Path

from benchmarks.processes import WSAG, own_cache, run
from wsag_cli.datasets.reader import read_dataset
from wsag_cli.media.container import probe


def main(dataset: str, peer: str) -> None:
    pairs, scratch = read_dataset(Path(dataset), "test"), own_cache()
    ours, gigabytes = run(*WSAG, "batch", dataset, "-o", scratch / "out")
    theirs = 0.0
    for pair in pairs:
        (scratch / "steps.txt").write_text("\n".join(pair.article.texts))
        theirs += run(*shlex.split(peer), pair.source.video, scratch / "steps.txt")[0]
    minutes = sum(probe(pair.source.video).duration for pair in pairs) / 60
    print("| Videos | Minutes | wsag, a pair | Largest worker | Peer, a pair | Ratio | Target |")
    print("|---" * 7 + "|")
    print(
        f"| {len(pairs)} | {minutes:.1f} | {ours / len(pairs):.1f} s | {gigabytes:.2f} GB "
        f"| {theirs / len(pairs):.1f} s | {ours / theirs:.2f} | ≤ 0.33 |"
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
