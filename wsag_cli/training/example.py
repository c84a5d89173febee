"""A training example, and the edits that make new ones from it."""

from dataclasses import dataclass, replace

from wsag_cli.datasets.pair import Segments
from wsag_cli.models.encoded import Encoded, Piece, Words, lay_out, splice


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
        starts, ends, scales, bounds = lay_out(pieces)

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
        encoded = splice(self.encoded, pieces)
        return Example(self.task, encoded, labels)


Family = list[tuple[Words, Segments | None]]
