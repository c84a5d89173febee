"""What the default precision costs: choosing each still's step among those of its own video.

Each sentence's mean score over the stills is subtracted first.

usage: python -m benchmarks.precision STILLS
"""

import json
import sys
from pathlib import Path

import numpy as np

from wsag_cli.features.extractor import Extractor
from wsag_cli.training.stills import read_stills


def main(file: str) -> None:
    rows = [json.loads(line) for line in Path(file).read_text().splitlines()]
    default = Extractor()
    vectors = {
        name: read_stills(Path(file), extractor).vectors.astype(np.float32)
        for name, extractor in {"exact": Extractor(exact=True), "default": default}.items()
    }
    print("| Picture encoder | Stills | Right step | Mean cosine with exact |\n|---|---|---|---|")
    for name, stills in vectors.items():
        centred, right = iter(stills - stills.mean(0)), []
        for row in rows:
            queries = default.picture_queries(row["steps"])
            right += [(queries @ next(centred)).argmax() == each["step"] for each in row["frames"]]
        cosine = (stills * vectors["exact"]).sum(1).mean()
        print(f"| {name} | {len(right)} | {100 * np.mean(right):.1f} | {cosine:.4f} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
