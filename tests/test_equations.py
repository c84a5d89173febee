"""Each of the papers' equations against a slow, literal version."""

import copy
import math
from itertools import product

import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks.dense_dualmil import DenseNetwork
from wsag_cli.models.proposals import pool_rows, select_proposals
from wsag_cli.models.tan.network import TanNetwork, Text
from wsag_cli.models.tan.shape import TanShape
from wsag_cli.models.tan.text import GloveLstm
from wsag_cli.models.tan.triangle import TriangleConv, from_square, proposal_means, to_square
from wsag_cli.models.zero_shot import groundable, pooled_cosines
from wsag_cli.timeline.structure_nms import structure_nms
from wsag_cli.training import tan_losses
from wsag_cli.training.tan_objective import Objective

N = 6
CELLS = [(i, j) for i in range(N) for j in range(i, N)]
TEXTS = [Text(["a b c", "b", "c a", "a x"], [0, 0, 2, 2]), Text(["c c b a", "b a"], [0, 1])]
PAIRINGS = [(0, 0), (1, 0), (0, 1)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def ragged():
    """Scores of the matched pair, another video, and a shorter article."""
    return [torch.rand(count, len(CELLS)) for count in (5, 5, 3)]


def network(**changes):
    shape = TanShape(clips=N, hidden=8, lstm_width=6, **changes)
    vectors = np.random.default_rng(0).normal(size=(3, 4)).astype(np.float16)
    return TanNetwork(shape, 5, GloveLstm(shape, ["a", "b", "c"], vectors))


def top(values, count):
    return sorted(values, reverse=True)[:count]


def similarities(scores, k1, k2, cells=CELLS):
    own = [[row[CELLS.index(cell)] for cell in cells] for row in scores.tolist()]
    return top([np.mean(top(row, k2)) for row in own], k1)


def tiles(scale):
    return [(i, min(i + scale, N) - 1) for i in range(0, N, scale)]


def test_a_proposal_is_the_mean_of_its_clips():
    clips = torch.rand(N, 3)
    expected = torch.stack([clips[i : j + 1].mean(0) for i, j in CELLS])
    torch.testing.assert_close(proposal_means(clips), expected)


def test_rows_are_pooled_into_clips():
    np.testing.assert_allclose(pool_rows(np.array([[0], [3], [6]]), 2), [[1], [5]], rtol=1e-6)
    np.testing.assert_allclose(pool_rows(np.array([[2], [4]]), 4), [[2], [2], [4], [4]])


def test_the_packed_convolution_is_a_masked_one():
    convolve, x = TriangleConv(4), torch.rand(len(CELLS), 3, 4, requires_grad=True)
    kernel = convolve.weight.permute(2, 1, 0).unflatten(2, (3, 3))
    dense = functional.conv2d(to_square(x.permute(1, 2, 0)), kernel, convolve.bias, padding=1)
    results = [convolve(x), from_square(dense).permute(2, 0, 1)]
    torch.testing.assert_close(*results)
    sparse = torch.randn_like(x) * (torch.rand(len(CELLS), 3, 1) < 0.3)
    inputs = [x, convolve.weight, convolve.bias]
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs, sparse) for each in results))


def test_a_sentence_is_the_lstms_last_state_whatever_its_batch():
    encoder = network(max_words=3).text
    for text, vector in zip(
        ["a b c a b", "x", "c a"], encoder(["a b c a b", "x", "c a"]), strict=True
    ):
        words = [encoder.vectors["abc".index(w)] if w != "x" else np.zeros(4) for w in text.split()]
        states, _ = encoder.lstm(torch.tensor(np.array(words[:3])).float())
        torch.testing.assert_close(vector, torch.cat([states[-1, :3], states[0, 3:]]))


def test_dualmil_1_and_the_whole_loss_match_a_dense_build_in_value_and_gradient():
    fast, clips = network(), torch.rand(2, N, 5)
    dense = DenseNetwork(copy.deepcopy(fast))
    objective = Objective(peak_kernel=3, cross_weight=0.1, top_sentences=2)
    maps = [
        list(fast(clips, TEXTS, PAIRINGS).scores),
        [dense(clips[v], TEXTS[t]) for v, t in PAIRINGS],
    ]
    torch.testing.assert_close(*maps)
    for scores in maps:
        sum(objective.losses(scores, TEXTS[0].step_of, warm=True).values()).backward()
    torch.testing.assert_close([each.grad for each in fast.parameters()], dense.gradients())


def test_mixed_precision_stays_close():
    fast, clips = network(), torch.rand(2, N, 5)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = fast(clips, TEXTS, PAIRINGS).scores
    torch.testing.assert_close(mixed, fast(clips, TEXTS, PAIRINGS).scores, atol=0.03, rtol=0)
    torch.cat(mixed).sum().backward()
    assert all(each.grad.isfinite().all() for each in fast.parameters())


def test_dualmil_2_and_3(ragged):
    matched, video, article = (
        similarities(s, k1, 4) for s, k1 in zip(ragged, (2, 2, 1), strict=True)
    )
    expected = sum(max(0, 0.3 - i + j) for i, j in product(matched, video + article))
    loss = Objective(top_proposals=4).losses(ragged, [0] * 5, warm=True)["match"]
    assert loss.item() == pytest.approx(expected)


def test_the_single_sentence_constraint(ragged):
    scores = ragged[0]
    expected = torch.zeros_like(scores)
    for sentence, (cell, (i, j)) in product(range(5), enumerate(CELLS)):
        near = [
            scores[sentence, c]
            for c, (a, b) in enumerate(CELLS)
            if max(abs(a - i), abs(b - j)) <= 1
        ]
        if scores[sentence, cell] == max(near) and max(near) >= 0.8 * scores[sentence].max():
            expected[sentence, cell] = scores[sentence, cell]
    torch.testing.assert_close(tan_losses.keep_peaks(scores, 3, 0.8), expected)


def test_filtered_proposals_do_not_count_toward_a_sentence():
    peaks = torch.tensor([[0, 0.8, 0, 0.6, 0, 0], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]])
    assert tan_losses.sentence_similarity(peaks, 3).tolist() == pytest.approx([0.7, 0.5])


def test_dualmil_4_joins_after_the_warm_up(ragged):
    rows, step_of = ragged[0].tolist(), [0, 0, 0, 3, 3]
    expected = sum(
        max(0, 0.1 - rows[step_of[detail]][cell] + rows[detail][cell]) * rows[detail][cell]
        for detail, cell in product((1, 2, 4), range(len(CELLS)))
    )
    objective = Objective(cross_weight=0.1, cross_margin=0.1)
    assert objective.losses(ragged, step_of, True)["cross_sentence"].item() == pytest.approx(
        expected / 10
    )
    assert "cross_sentence" not in objective.losses(ragged, step_of, False)


def test_dualmil_5_lowers_only_what_breaks_the_order():
    spans = [[1, 40, 50, 0.9], [2, 20, 30, 0.8], [0, 60, 80, 0.1], [0, 0, 10, 0.5], [1, 5, 9, 0.0]]
    scores = structure_nms(np.array(spans), 0.5)[:, 3]
    assert scores[[0, 3]].tolist() == [0.9, 0.5]
    assert scores[1] == pytest.approx(0.8 * math.exp(-((20 / 30) ** 2) / 0.5))
    assert scores[2] == pytest.approx(0.1 * math.exp(-((30 / 40) ** 2 + (50 / 60) ** 2) / 0.5))


def test_nms_works_within_a_sentence():
    scores = np.zeros((2, len(CELLS)))
    for cell, score in (((0, 2), 0.9), ((0, 3), 0.8), ((2, 3), 0.7), ((5, 5), 0.005)):
        scores[:, CELLS.index(cell)] = score
    rows = [[0, 30, 0.9], [20, 40, 0.7]]
    np.testing.assert_allclose(
        select_proposals(scores, N, 60), [[s, *r] for s in (0, 1) for r in rows]
    )


@pytest.mark.parametrize("suppression", [True, False])
@torch.no_grad()
def test_mvtcl_1_to_7(suppression):
    model, clips = network(visual_scales=(1, 2, 4), suppression=suppression), torch.rand(2, N, 5)
    maps = model(clips, TEXTS, PAIRINGS)
    for (video, text), scores, logits in zip(PAIRINGS, *maps, strict=True):
        proposals = model.encode_videos(clips[video, None])[:, 0]
        attention = torch.zeros(len(scores), N)
        for (k, sentence), scale in product(
            enumerate(model.encode_sentences(TEXTS[text].sentences)), (1, 2, 4)
        ):
            features = [proposals[CELLS.index(tile)] for tile in tiles(scale)]
            powers = [
                math.exp(sentence @ each / sentence.norm() / each.norm()) for each in features
            ]
            for (i, j), power in zip(tiles(scale), powers, strict=True):
                attention[k, i : j + 1] += power / sum(powers) / 3
        for k, step in enumerate(TEXTS[text].step_of):
            weights = attention[k] * attention[step] if suppression and step != k else attention[k]
            pooled = torch.stack([weights[i : j + 1].mean() for i, j in CELLS])
            torch.testing.assert_close(scores[k], pooled * logits[k].sigmoid())


@pytest.mark.parametrize("second_stage", [True, False])
def test_mvtcl_8_to_11(ragged, second_stage):
    cells = sorted({*tiles(1), *tiles(2), *tiles(4)}) if second_stage else CELLS
    matched, *negatives = (np.mean(similarities(scores, 4, 5, cells)) for scores in ragged)
    objective = Objective(top_sentences=4, average_sentences=True, loss_scales=(1, 2, 4))
    loss = objective.losses(ragged, [0] * 5, second_stage)["match"]
    assert loss.item() == pytest.approx(
        sum(max(0, 0.3 - matched + each) for each in negatives), rel=1e-5
    )


def cross_entropy_to(row, spans):
    total = 0
    for score, (i, j) in zip(row, CELLS, strict=True):
        seconds = set(range(i, j + 1))
        overlap = max((len(seconds & set(s)) / len(seconds | set(s)) for s in spans), default=0)
        label = max(0, 2 * overlap - 1)
        total -= label * math.log(score) + (1 - label) * math.log(1 - score)
    return total


def test_mil_xe_and_wstan(ragged):
    losses = Objective("cross-entropy", self_discrimination=1).losses(ragged, [0] * 5, True)
    matched, video, article = (each.max().item() for each in ragged)
    assert losses["match"].item() == pytest.approx(
        -math.log(matched * (1 - video) * (1 - article)), rel=1e-3
    )
    expected = []
    for row in ragged[0].tolist():
        i, j = CELLS[np.argmax(row)]
        expected.append(max(row) * cross_entropy_to(row, [range(i, j + 1)]) / len(CELLS))
    assert losses["self"].item() == pytest.approx(np.mean(expected), rel=1e-3)


def test_the_loss_for_known_times(ragged):
    loss = tan_losses.supervised_loss(
        ragged[0][:2], [torch.tensor([[0.0, 2], [3, 6]]), torch.zeros(0, 2)]
    )
    first, second = ragged[0][:2].tolist()
    expected = cross_entropy_to(first, [range(2), range(3, 6)]) + cross_entropy_to(second, [])
    assert loss.item() == pytest.approx(expected / 2, rel=1e-3)


def test_zero_shot_pooling_and_the_first_stage():
    spaces = [(np.array([[1.0, 0], [0, -1]]), np.array([[0.6, 0.8], [1.0, 0]]))]
    assert pooled_cosines(spaces, "mean")[0] == pytest.approx([0.6, 0.8 / math.hypot(0.8, 0.4), 1])
    assert pooled_cosines(spaces, "max")[0] == pytest.approx([0.6, 1 / math.hypot(1, 0.8), 1])
    assert groundable(spaces, 0.5).tolist() == groundable(spaces, 2).tolist() == [0]
