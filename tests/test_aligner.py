from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from wsag_cli import Article, Sentence
from wsag_cli.models.aligner_network import AlignerNetwork, AlignerShape
from wsag_cli.models.encoded import Encoded, Speech, Words
from wsag_cli.models.evidence import batch_of, gather_evidence
from wsag_cli.models.focus import focused
from wsag_cli.models.order import order_support
from wsag_cli.models.ordered import decode_in_order
from wsag_cli.models.registry import open_model
from wsag_cli.models.span_grid import span_lengths, span_sums
from wsag_cli.timeline.assemble import ground_sentences
from wsag_cli.training.aligner_losses import aligner_losses
from wsag_cli.training.edits import Edits, edit
from wsag_cli.training.example import Example

CPU = torch.device("cpu")


def planted(spans, duration, step_of=None, picture=True, speech=True, seed=0):
    """A synthetic pair in which each sentence is seen and said during its spans."""
    random, seconds = np.random.default_rng(seed), max(1, round(duration))
    vectors = random.normal(size=(len(spans), 4, 384)).astype(np.float32)
    words = [Words(v, np.arange(4) + 4 * i, 6 * np.eye(16)[i]) for i, v in enumerate(vectors)]
    rows, times = random.normal(0, 0.12, (seconds, 16)), np.arange(0, duration, 0.5)
    said, ids = random.normal(size=(len(times), 384)), np.full(len(times), 999)
    for index, own in enumerate(spans):
        for start, end in own:
            rows[start:end, index] += 1
            during = np.flatnonzero((times >= start) & (times < end))
            said[during], ids[during] = vectors[index][during % 4], words[index].ids[during % 4]
    heard = Speech(said, ids, times, (times // 2).astype(int)) if speech else None
    encoded = Encoded(
        duration, words, step_of or list(range(len(spans))), heard, rows if picture else None
    )
    return Example("task", encoded, [tuple(own) for own in spans])


def grounded(decode, example):
    step_of = example.encoded.step_of
    article = Article(tuple(Sentence("x", None if s == i else s) for i, s in enumerate(step_of)))
    return ground_sentences(article, decode(example.encoded), example.encoded.duration)


@pytest.fixture(scope="module")
def align():
    model = open_model("aligner")
    return lambda encoded: model.align(encoded, CPU)


@pytest.mark.parametrize("evidence", [{}, {"speech": False}, {"picture": False}])
@pytest.mark.parametrize("trained", [True, False])
def test_order_is_a_hint_and_absent_steps_are_flagged(align, evidence, trained):
    spans = [[(10, 22)], [(70, 82)], [], [(30, 42)], [(50, 62)]]
    sentences = grounded(align if trained else decode_in_order, planted(spans, 95, **evidence))
    assert [each.shown for each in sentences] == [True, True, False, True, True]
    for sentence, truth in zip(sentences, spans, strict=True):
        for start, end in truth:
            assert start < (sentence.segments[0].start + sentence.segments[0].end) / 2 < end


def test_a_repeated_step_gets_both_spans(align):
    sentences = grounded(align, planted([[(10, 24), (70, 84)], [(30, 44)], [(50, 64)]], 100))
    assert [len(each.segments) for each in sentences] == [2, 1, 1]


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.floats(0.3, 90), st.lists(st.booleans(), max_size=7), st.integers(0, 99))
def test_every_timeline_is_well_formed(align, duration, is_detail, seed):
    step_of = [0]
    for detail in is_detail:
        step_of.append(step_of[-1] if detail else len(step_of))
    starts = np.random.default_rng(seed).integers(duration + 1, size=len(step_of))
    example = planted(
        [[(s, s + 8)] for s in starts], duration, step_of, seed % 3 != 0, seed % 3 != 1
    )
    for decode in (align, decode_in_order):
        sentences = grounded(decode, example)
        for each in sentences:
            assert each.shown == bool(each.segments) == (each.confidence >= 0.5)
            for span in each.segments:
                assert 0 <= span.start < span.end <= duration
                around = sentences[each.parent].segments if each.parent is not None else [span]
                assert any(step.start <= span.start and span.end <= step.end for step in around)


def test_padding_changes_no_loss():
    torch.manual_seed(0)
    network = AlignerNetwork(AlignerShape()).eval()
    examples = [
        planted([[(2, 9)], [(3, 5)], []], 30, [0, 0, 2]),
        planted([[(20, 30), (40, 45)]], 61),
    ]

    def loss(batch):
        return sum(
            aligner_losses(
                network(batch_of([gather_evidence(e.encoded) for e in batch])), batch
            ).values()
        ).sum()

    torch.testing.assert_close(loss(examples), loss(examples[:1]) + loss(examples[1:]))


def test_span_sums():
    curve = torch.rand(14)
    sums = span_sums(curve)
    for (row, length), start in product(enumerate(span_lengths(14)), range(14)):
        if start + length <= 14:
            torch.testing.assert_close(sums[row, start], curve[start : start + length].sum())


def test_order_messages_give_the_chains_marginals():
    place, leak = torch.rand(3, 5).softmax(-1), 0.1
    expected = torch.zeros(3, 5)
    for times in product(range(5), repeat=3):
        links = (leak + (times[0] <= times[1])) * (leak + (times[1] <= times[2]))
        expected[range(3), times] += links * place[range(3), times].prod()
    forward, backward = order_support(place[None], torch.ones(1, 3), leak)
    found = place * (forward[0] + leak) * (backward[0] + leak)
    torch.testing.assert_close(found / found.sum(1, keepdim=True), expected / expected[0].sum())


@pytest.mark.parametrize("seed", range(30))
def test_edits_keep_labels_on_their_evidence(seed):
    example = planted([[(10, 22)], [(30, 42)], [(50, 62)], [(70, 82)]], 95)
    edited = edit(example, [], Edits(script=0, group=0, widen=0), np.random.default_rng(seed))
    picture, duration = edited.encoded.picture, edited.encoded.duration
    for words, label in zip(edited.encoded.sentences, edited.labels, strict=True):
        seen = picture @ words.query > 3
        assert seen.mean() * duration == pytest.approx(sum(b - a for a, b in label), abs=3)
        assert all(seen[int((a + b) / 2 / duration * len(picture))] for a, b in label if b - a > 2)


def test_an_article_may_cover_a_small_part_of_a_long_video(align):
    spans = [[(3000 + 20 * step, 3014 + 20 * step)] for step in range(4)]
    sentences = grounded(partial(focused, align), planted(spans, 3600, picture=False))
    found = [(each.segments[0].start, each.segments[0].end) for each in sentences]
    np.testing.assert_allclose(found, [own[0] for own in spans], atol=6)
