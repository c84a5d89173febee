"""Synthetic pictures for training videos that have none, cut together from real stills.

No public set has narration, picture and times together. A slideshow shows, during each step,
stills whose captions resemble it. Its similarities are thus the real encoder's on real frames,
and how often they point to the right step is set to what those frames give for their own steps.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from wsag_cli.features.extractor import Extractor
from wsag_cli.models.encoded import Words, encode_sentences, unit
from wsag_cli.training.example import Example
from wsag_cli.training.stills import Stills

_STAND_INS = 16
# The share of videos in which the encoder sees nothing, as in screen recordings. It is higher
# with a narration, since a silent video has to show its steps plainly.
_USELESS = {False: 0.15, True: 0.35}
_UNRECOGNISED = 0.06  # The share of steps that it misses in the other videos.


@dataclass(frozen=True)
class Slideshows:
    vectors: np.ndarray  # [stills, picture width]
    captions: np.ndarray  # [stills, text width]
    video: np.ndarray

    @classmethod
    def from_stills(cls, stills: Stills, extractor: Extractor) -> "Slideshows":
        captions = encode_sentences(stills.captions, extractor, with_queries=False)
        meanings = np.stack([each.meaning for each in captions])
        return cls(stills.vectors.astype(np.float32), meanings, stills.video)

    def add_picture(self, example: Example, random: Generator) -> Example:
        encoded = example.encoded
        count = max(1, round(encoded.duration))
        times = (np.arange(count) + 0.5) * encoded.duration / count
        stand_ins = [self._stand_ins(words, random) for words in encoded.sentences]
        # Between the steps come other moments of the same kind of video.
        related = np.concatenate([stand_ins[index] for index in example.shown or [0]])
        scenery = np.flatnonzero(np.isin(self.video, self.video[related]))

        shot = (random.random(count) < 1 / random.uniform(2, 8)).cumsum()
        slides = random.choice(scenery, shot[-1] + 1)[shot]
        useless = random.random() < _USELESS[encoded.speech is not None]
        clarity, slack = (0.1 if useless else random.uniform(0.65, 1)), random.uniform(0, 2)
        for index in example.shown:
            on_show = random.random(shot[-1] + 1) < clarity * (random.random() > _UNRECOGNISED)
            chosen = random.choice(stand_ins[index], shot[-1] + 1)
            for start, end in example.labels[index] or ():
                early, late = random.normal(0.3, 1, 2) * slack * min(1, (end - start) / 8)
                during = (times >= start - early) & (times < end + late) & on_show[shot]
                slides[during] = chosen[shot[during]]
        if encoded.speech is not None and random.random() < 0.5:
            # Under a narration, one frame often has to stand for several steps.
            shot = (random.random(count) < 0.15).cumsum()
            slides = slides[
                (np.searchsorted(shot, shot) + np.searchsorted(shot, shot, "right")) // 2
            ]

        # One kitchen varies less than stills of many do, and drifts from frame to frame.
        drift = random.choice(scenery, count + 1)[
            shot if random.random() < 0.7 else np.arange(count)
        ]
        flicker = random.uniform(0.1, 0.4) * self.vectors[drift]
        setting = self.vectors[random.choice(scenery, 3)].mean(0)
        sameness = random.uniform(0, 2 if useless else 0.7)
        rows = self.vectors[slides] + flicker + sameness * setting
        rows = unit(rows - random.uniform(0, sameness + 0.3) * self.vectors.mean(0))
        return replace(example, encoded=replace(encoded, picture=rows * random.uniform(0.8, 1.5)))

    def _stand_ins(self, words: Words, random: Generator) -> np.ndarray:
        """A few stills with like captions, drawn towards those that also look the part."""
        assert words.query is not None
        alike = np.argsort(-self.captions @ words.meaning)[:_STAND_INS]
        looks = self.vectors[alike] @ words.query + random.gumbel(size=len(alike))
        return alike[np.argsort(-looks)[:3]]
