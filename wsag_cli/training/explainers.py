"""Scripted explainers, cut from the narration of ordinary training videos.

A cook talks loosely, and goes on working after the words. In an explainer each step lasts just as
long as the sentence or two that tell it, between an intro and an outro that belong to no step.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from wsag_cli.datasets.pair import Segments
from wsag_cli.models.encoded import Speech, Words, unit
from wsag_cli.training.example import Example

_LINE_TOKENS = (9, 24)


def as_explainer(example: Example, random: Generator) -> Example:
    speech = example.encoded.speech
    if speech is None or example.encoded.picture is not None:
        return example
    cues = [np.flatnonzero(speech.cues == cue) for cue in np.unique(speech.cues)]
    told = _tell_steps(example, speech, cues, random)
    if not told:
        return example
    first, last = min(told), max(told)
    intro, outro = int(random.integers(6)), int(random.integers(4))
    asides = [*range(min(intro, first)), *range(max(len(cues) - outro, last + 1), len(cues))]
    asides += [cue for cue in range(first, last) if random.random() < 0.04]
    lines = {cue: (_line(speech, cues[cue], None, random), list[int]()) for cue in asides} | told

    rate, clock = random.uniform(3, 4.5), random.uniform(0.3, 5)
    spans: dict[int, Segments] = {}
    tokens, times, numbers = [], [], []
    for number, (line, sentences) in sorted(lines.items()):
        end = clock + len(line) / rate
        tokens.append(line)
        times.append(clock + (np.arange(len(line)) + 0.5) / rate)
        numbers.append(np.full(len(line), number))
        pause = 0.2 + random.exponential(0.6)
        for sentence in sentences:
            spans[sentence] = (
                (spans[sentence][0][0] if sentence in spans else clock, end + pause / 2),
            )
        clock = end + pause
    script = replace(
        speech.take(np.concatenate(tokens)),
        times=np.concatenate(times),
        cues=np.concatenate(numbers),
    )
    labels = [spans.get(index) if label else label for index, label in enumerate(example.labels)]
    encoded = replace(example.encoded, duration=clock + random.uniform(0, 4), speech=script)
    return Example(example.task, encoded, labels)


def _tell_steps(
    example: Example, speech: Speech, cues: list[np.ndarray], random: Generator
) -> dict[int, tuple[np.ndarray, list[int]]]:
    """By the number of its cue, each line's tokens and the sentences that it tells."""
    starts, ends = (np.array([speech.times[cue[side]] for cue in cues]) for side in (0, -1))
    meanings = unit(np.stack([speech.vectors[cue].sum(0, dtype=np.float32) for cue in cues]))
    wordy = random.uniform(0, 0.8)
    told: dict[int, tuple[np.ndarray, list[int]]] = {}
    for index in example.shown:
        words, (start, end) = example.encoded.sentences[index], (example.labels[index] or ())[0]
        near = [
            cue
            for cue in np.flatnonzero((ends > start - 2) & (starts < end)).tolist()
            if cue not in told
        ]
        near = sorted(near, key=lambda cue: -meanings[cue] @ words.meaning)
        for rank, cue in enumerate(near[:4]):
            # A step gets further lines only where they are about it too.
            if rank and (random.random() > wordy or meanings[cue] @ words.meaning < 0.3):
                break
            told[cue] = (_line(speech, cues[cue], words, random), [index])
    return told


def _line(speech: Speech, cue: np.ndarray, about: Words | None, random: Generator) -> np.ndarray:
    """A sentence's worth of a cue's tokens: the stretch that says most `about` a step."""
    length = min(len(cue), int(random.integers(*_LINE_TOKENS)))
    fit = speech.vectors[cue] @ about.meaning if about else random.random(len(cue))
    first = np.convolve(fit, np.ones(length), "valid").argmax()
    return cue[first : first + length]
