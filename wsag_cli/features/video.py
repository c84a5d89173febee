"""A video file's picture as one vector a second."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wsag_cli.features.cache import file_digest
from wsag_cli.media.container import Media, probe
from wsag_cli.media.frames import sample_frames
from wsag_cli.progress import task

if TYPE_CHECKING:
    from wsag_cli.features.picture import PictureEncoder


@dataclass
class VideoFile:
    path: Path

    @cached_property
    def media(self) -> Media:
        return probe(self.path)

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def embed(self, encoder: "PictureEncoder") -> np.ndarray:
        rows, length = max(1, round(self.media.duration)), encoder.frames_per_clip
        frames = sample_frames(self.media, rows * length, encoder.size, encoder.crop)
        with task("Watching", rows) as set_done:

            def clips() -> Iterator[np.ndarray]:
                for row in range(rows):
                    yield np.stack([next(frames) for _ in range(length)])
                    set_done(row)

            vectors = np.stack(list(encoder.embed_clips(clips())))
        encoder.release()
        return vectors
