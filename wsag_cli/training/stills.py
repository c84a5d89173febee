"""Still frames labelled with the step that they show."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from wsag_cli.errors import WsagError
from wsag_cli.features.cache import digest, file_digest
from wsag_cli.features.extractor import Extractor
from wsag_cli.files import read_text, require_file
from wsag_cli.progress import track


@dataclass(frozen=True)
class Stills:
    vectors: np.ndarray  # [stills, width]
    captions: list[str]
    video: np.ndarray  # Which line of the file each still is from.


def read_stills(path: Path, extractor: Extractor) -> Stills:
    """Read lines of {"steps": [text, ...], "frames": [{"path", "step"}, ...]}."""
    groups: list[list[tuple[Path, str]]] = []
    for number, line in enumerate(read_text(path, limit_mb=100).splitlines(), 1):
        try:
            row = json.loads(line or '{"frames": []}')
            stills = [(path.parent / f["path"], row["steps"][f["step"]]) for f in row["frames"]]
        except (ValueError, LookupError, TypeError) as error:
            raise WsagError(f'{path}, line {number}: expected "steps" and "frames"') from error
        for file, _ in stills:
            require_file(file)
        groups += [stills] if stills else []
    if not groups:
        raise WsagError(f"{path}: lists no stills")
    vectors = [_embed([file for file, _ in group], extractor) for group in track("Stills", groups)]
    return Stills(
        np.concatenate(vectors),
        [caption for group in groups for _, caption in group],
        np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
    )


def _embed(files: list[Path], extractor: Extractor) -> np.ndarray:
    encoder = extractor.picture_encoder
    square = (encoder.size, encoder.size)

    def clip(file: Path) -> np.ndarray:
        try:
            image = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
        except OSError as error:
            raise WsagError(f"{file}: not an image") from error
        fit = ImageOps.fit if encoder.crop else Image.Image.resize
        return np.stack(
            [np.array(fit(image, square, Image.Resampling.BILINEAR))] * encoder.frames_per_clip
        )

    key = digest(
        "stills", encoder.fingerprint, extractor.exact, [file_digest(file) for file in files]
    )
    compute = lambda: {"rows": np.stack(list(encoder.embed_clips(map(clip, files))))}  # noqa: E731
    return extractor.cache.remember(key, compute)["rows"]
