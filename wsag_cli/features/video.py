"""A video file's picture as one vector a second."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wsag_cli.features.cache import file_digest
from wsag_cli.features.shots import most_typical, split_into_shots, thumbnails
from wsag_cli.media.container import Media, probe
from wsag_cli.media.frames import sample_frames
from wsag_cli.progress import SetDone, task

if TYPE_CHECKING:
    from wsag_cli.features.picture import PictureEncoder

_FRAMES_AT_ONCE = 300
_FREE_LOOKS, _MIN_LOOKS = 16, 40  # Short videos are cheap, and have the shortest steps.


@dataclass
class VideoFile:
    path: Path

    @cached_property
    def media(self) -> Media:
        return probe(self.path)

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def embed(self, encoder: "PictureEncoder", seconds_per_look: float) -> np.ndarray:
        """Encode about one clip in `seconds_per_look`, and let each stand for those like it.

        With 0, every clip is encoded.
        """
        rows, length = max(1, round(self.media.duration)), encoder.frames_per_clip
        frames = sample_frames(self.media, rows * length, encoder.size, encoder.crop)
        block_count = math.ceil(rows * length / _FRAMES_AT_ONCE)
        held_for: list[int] = []

        def chosen_clips(set_done: SetDone) -> Iterator[np.ndarray]:
            for block in np.array_split(range(rows), min(block_count, rows)):
                clips = np.stack(list(islice(frames, len(block) * length)))
                clips = clips.reshape(len(block), length, *clips.shape[1:])
                looks = thumbnails(clips[:, length // 2])
                shots = [range(row, row + 1) for row in range(len(block))]
                if seconds_per_look:
                    budget = len(block) * max(
                        1 / seconds_per_look + _FREE_LOOKS / rows, _MIN_LOOKS / rows
                    )
                    shots = split_into_shots(looks, round(budget))
                for shot in shots:
                    held_for.append(len(shot))
                    yield clips[most_typical(looks, shot)]
                    set_done(block[0] + shot.stop)

        with task("Watching", rows) as set_done:
            vectors = np.stack(list(encoder.embed_clips(chosen_clips(set_done))))

        return vectors.repeat(held_for, axis=0)
