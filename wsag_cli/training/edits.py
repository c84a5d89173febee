"""Random edits that make training pairs as untidy as real ones.

Labelled datasets mostly show every step once and in order. Real videos skip, repeat and reorder
steps, come at any pace, and have articles with details.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from wsag_cli.models.encoded import Piece, Words
from wsag_cli.training.example import Example, Family
from wsag_cli.training.explainers import as_explainer

_MAX_REWORDINGS = 20_000
_SAME_STEP = 0.68  # The cosine from which two sentences mostly describe one action.


@dataclass(frozen=True)
class Edits:
    """The probability of each edit."""

    script: float = 0.3
    crop: float = 0.08
    cut: float = 0.9
    repeat: float = 0.1
    tighten: float = 0.15
    reword: float = 0.3
    group: float = 0.2
    widen: float = 0.1
    drop: float = 0.2
    foreign: float = 0.85
    move: float = 0.45
    shuffle: float = 0.12
    remarks: float = 0.05
    blur: float = 0.2
    pace: float = 0.25  # The standard deviation of the logarithm of the speed.


def edit(example: Example, others: Sequence[Example], edits: Edits, random: Generator) -> Example:
    """`others` supply the steps that this video does not show."""
    scripted = example.encoded.speech is not None and random.random() < edits.script
    for change, chance in (
        (_crop, edits.crop * (not scripted)),
        (as_explainer, scripted),
        (_cut_step, edits.cut),
        (_repeat_step, edits.repeat),
        (_tighten, edits.tighten * (not scripted)),
    ):
        if random.random() < chance and len(example.shown) > 2:
            example = change(example, random)
    # A script is written apart from the article, so it shares fewer of its words.
    if example.encoded.speech is not None and random.random() < edits.reword * (1 + scripted):
        example = _reword(example, random)
    scale = float(np.exp(random.normal(0, edits.pace / (1 + scripted))))
    example = example.spliced([(0, example.encoded.duration, scale)])
    families = example.families()
    if random.random() < edits.group:
        families = _group(families, random, keep_details=True)
    elif random.random() < edits.widen * (not scripted):
        families = _group(families, random, keep_details=False)
    if random.random() < edits.drop:
        families = [each for each in families if random.random() < 0.6] or families
    if random.random() < edits.shuffle * (1 + scripted):
        families = [families[index] for index in random.permutation(len(families))]
    elif random.random() < edits.move:
        moved = families.pop(random.integers(len(families)))
        families.insert(random.integers(len(families) + 1), moved)
    strangers = [each for each in others if each.task != example.task]
    if random.random() < edits.foreign:
        _add_foreign(families, strangers, random)
    if random.random() < edits.remarks:
        _add_remarks(families, strangers, random)
    if random.random() < edits.blur * (1 + 3 * scripted):
        families = [[(_blur(words, random), label) for words, label in each] for each in families]
    return example.with_families(families)


def add_noise(example: Example, strength: float, random: Generator) -> Example:
    """Disturb the picture for some seconds at a time, as another kitchen or camera would."""
    picture = example.encoded.picture
    if picture is None:
        return example
    shot = (random.random(len(picture)) < random.uniform(0.15, 0.6)).cumsum()
    noise = random.standard_normal((shot[-1] + 1, picture.shape[1]), np.float32)[shot]
    noisy = picture + noise * picture.std(0) * random.uniform(0, strength)
    return replace(
        example, encoded=replace(example.encoded, picture=noisy * random.uniform(0.8, 1.25))
    )


def _pick_segment(example: Example, random: Generator) -> tuple[float, float]:
    segments = example.labels[random.choice(example.shown)]
    assert segments
    return segments[0][0], min(segments[0][1], example.encoded.duration)


def _crop(example: Example, random: Generator) -> Example:
    """Keep a run of steps, and of the article only those."""
    segments = sorted(each for label in example.labels for each in label or ())
    first = random.integers(len(segments) - 1)
    last = random.integers(first + 1, len(segments))
    start = max(segments[first][0] - random.exponential(10), 0)
    end = min(segments[last][1] + random.exponential(10), example.encoded.duration)
    if end - start < 10:
        return example
    cropped = example.spliced([(start, end, 1)])
    return cropped.with_families(
        [each for each in cropped.families() if each[0][1]] or cropped.families()
    )


def _cut_step(example: Example, random: Generator) -> Example:
    start, end = _pick_segment(example, random)
    duration = example.encoded.duration
    return (
        example.spliced([(0, start, 1), (end, duration, 1)])
        if end - start < duration / 2
        else example
    )


def _repeat_step(example: Example, random: Generator) -> Example:
    start, end = _pick_segment(example, random)
    _, at = _pick_segment(example, random)
    return example.spliced([(0, at, 1), (start, end, 1), (at, example.encoded.duration, 1)])


def _tighten(example: Example, random: Generator) -> Example:
    """A brisk edit: little between the steps, and each of them quick."""
    segments = [each for label in example.labels for each in label or ()]
    duration = example.encoded.duration
    cuts = np.unique(np.clip([0, *np.ravel(segments), duration], 0, duration))
    speed, gap = random.uniform(0.25, 1), random.uniform(0, 6)
    pieces: list[Piece] = []
    for start, end in pairwise(cuts):
        if any(first <= start < last for first, last in segments):
            pieces.append((start, end, max(speed, min(1, 2 / (end - start)))))
        else:
            kept = random.exponential(20 if start == 0 or end == duration else gap)
            pieces.append((start, min(end, start + kept), speed))
    return example.spliced(pieces)


def _reword(example: Example, random: Generator) -> Example:
    """Put each step as the article of another video puts it, where one does."""
    sentences = [
        replace(each.alike[random.integers(len(each.alike))], query=each.query)
        if each.alike
        else each
        for each in example.encoded.sentences
    ]
    return replace(example, encoded=replace(example.encoded, sentences=sentences))


def find_rewordings(examples: Sequence[Example]) -> None:
    """Note in each sentence the others that are close to it, and to no other step of its own."""
    pool = [words for each in examples for words in each.encoded.sentences][:_MAX_REWORDINGS]
    meanings = np.stack([words.meaning for words in pool])
    for example in examples:
        sentences = example.encoded.sentences
        likeness = np.stack([words.meaning for words in sentences]) @ meanings.T
        likeness *= (likeness == likeness.max(0)) & (likeness < 0.95)
        for index, own in enumerate(likeness):
            alike = tuple(pool[other] for other in np.argsort(-own)[:6] if own[other] > _SAME_STEP)
            sentences[index] = replace(sentences[index], alike=alike)


def _group(families: list[Family], random: Generator, keep_details: bool) -> list[Family]:
    """Let a step stand for those that closely follow it, which become its details or go."""
    grouped: list[Family] = []
    for family in families:
        label, above = family[0][1], grouped[-1][0][1] if grouped else None
        close = (
            label
            and above
            and len(label) == len(above) == 1
            and 0 <= label[0][0] - above[0][1] < 15
        )
        if label and above and close and random.random() < 0.6:
            grouped[-1][0] = (grouped[-1][0][0], ((above[0][0], label[0][1]),))
            grouped[-1] += family if keep_details else []
        elif keep_details and grouped and label == ():
            grouped[-1] += family
        else:
            grouped.append(list(family))
    return grouped


def _blur(words: Words, random: Generator) -> Words:
    """Leave some words out, and shift the meaning of the rest, as another author's words would."""
    kept = random.random(len(words.ids)) < 0.8
    kept[random.integers(len(kept))] = True
    vectors = words.vectors[kept].astype(np.float32)
    each = (
        random.standard_normal(vectors.shape, np.float32) * vectors.std() * random.uniform(0, 0.5)
    )
    shared = random.standard_normal(vectors.shape[1], np.float32) * vectors.mean(0).std()
    ids = np.where(random.random(len(vectors)) < 0.5, -1, words.ids[kept])
    return Words(vectors + each + shared * random.uniform(0.2, 1.1), ids, words.query)


def _add_remarks(families: list[Family], others: list[Example], random: Generator) -> None:
    """Many details, as on wikiHow: some say the step again, and most are not in the video."""
    for family in families:
        step = family[0][0]
        for _ in range(random.integers(5) if others else 0):
            if step.alike and random.random() < 0.3:
                family.append(
                    (replace(step.alike[random.integers(len(step.alike))], query=step.query), None)
                )
            else:
                family.append((_any_sentence(others, random), ()))


def _any_sentence(examples: list[Example], random: Generator) -> Words:
    sentences = examples[random.integers(len(examples))].encoded.sentences
    return sentences[random.integers(len(sentences))]


def _add_foreign(families: list[Family], others: list[Example], random: Generator) -> None:
    has_details = any(len(family) > 1 for family in families)
    for _ in range(random.integers(1, 4) if others else 0):
        foreign: Family = [(_any_sentence(others, random), ())]
        if has_details and random.random() < 0.6:
            families[random.integers(len(families))] += foreign
        else:
            if has_details and random.random() < 0.5:
                foreign.append((_any_sentence(others, random), ()))
            families.insert(random.integers(len(families) + 1), foreign)
