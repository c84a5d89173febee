"""A training example, and the edits that make new ones from it."""

from dataclasses import dataclass, replace

import numpy as np

from wsag_cli.datasets.pair import Segments
from wsag_cli.models.encoded import Encoded, Speech, Words

Piece = tuple[float, float, float]  # A stretch of the video: its start, its end, and a time scale.


@dataclass(frozen=True)
class Example:
    task: str
    encoded: Encoded
    labels: list[Segments | None]

    @property
    def shown(self) -> list[int]:
        return [index for index, segments in enumerate(self.labels) if segments]

    def families(self) -> list["Family"]:
        """Each step followed by its details."""
        families: dict[int, Family] = {}
        for words, label, step in zip(
            self.encoded.sentences, self.labels, self.encoded.step_of, strict=True
        ):
            families.setdefault(step, []).append((words, label))
        return list(families.values())

    def with_families(self, families: list["Family"]) -> "Example":
        step_of: list[int] = []
        for family in families:
            step_of += [len(step_of)] * len(family)
        sentences = [words for family in families for words, _ in family]
        labels = [label for family in families for _, label in family]
        return Example(
            self.task, replace(self.encoded, sentences=sentences, step_of=step_of), labels
        )

    def spliced(self, pieces: list[Piece]) -> "Example":
        """The video made of these pieces, one after another."""
        starts, ends, scales = np.array([each for each in pieces if each[1] > each[0]]).T
        bounds = np.append(0, ((ends - starts) * scales).cumsum())
        duration, old = float(bounds[-1]), self.encoded
        speech, picture = old.speech, old.picture
        if speech is not None:
            piece, token = np.nonzero(
                (speech.times >= starts[:, None]) & (speech.times < ends[:, None])
            )
            kept = speech.take(token)
            times = bounds[piece] + (kept.times - starts[piece]) * scales[piece]
            speech = Speech(kept.vectors, kept.ids, times, kept.cues) if len(token) else None
        if picture is not None:
            rate = len(picture) / old.duration
            count = max(1, round(duration * rate))
            times = (np.arange(count) + 0.5) * duration / count
            piece = np.searchsorted(bounds, times, side="right") - 1
            origins = starts[piece] + (times - bounds[piece]) / scales[piece]
            picture = picture[(origins * rate).astype(int).clip(max=len(picture) - 1)]

        def moved(segments: Segments) -> Segments | None:
            found: list[tuple[float, float]] = []
            for start, end, scale, offset in zip(starts, ends, scales, bounds, strict=False):
                for first, last in sorted(segments):
                    first, last = (
                        offset + (min(max(t, start), end) - start) * scale for t in (first, last)
                    )
                    if last > first and found and first - found[-1][1] < 1e-6:
                        found[-1] = (found[-1][0], last)
                    elif last > first:
                        found.append((first, last))
            return tuple(each for each in found if each[1] - each[0] >= 0.5)

        labels = [label and moved(label) for label in self.labels]
        encoded = replace(old, duration=duration, speech=speech, picture=picture)
        return Example(self.task, encoded, labels)


Family = list[tuple[Words, Segments | None]]
