"""Fitting a Projection to labelled videos."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from wsag_cli.models.evidence import stack_padded
from wsag_cli.models.projection import Projection, describe, project_sentences
from wsag_cli.progress import track
from wsag_cli.training.example import Example

FOLDS = 6
_DIMENSIONS = 128
_MAX_VIDEOS = 400
_STEPS = 30
_PENALTY = 0.15
_VARIANCE_FLOOR = 0.005


def project_examples(examples: Sequence[Example]) -> tuple[Projection, list[Example]]:
    """A projection fitted to all the examples, and each example under one that never saw it.

    A projection is far surer of its own training videos than of new ones. Shown those, the
    aligner would learn to trust the picture blindly.
    """
    seen = [i for i, each in enumerate(examples) if each.encoded.picture is not None]
    taught = [i for i in seen if examples[i].shown]
    taught = sorted(taught, key=lambda index: examples[index].task)[
        :: len(taught) // _MAX_VIDEOS + 1
    ]
    text = _whitening([examples[index] for index in taught])
    projected = list(examples)
    whole = _fit([examples[index] for index in taught], text)
    for index in seen:
        projected[index] = replace(examples[index], encoded=whole.apply(examples[index].encoded))
    for fold in track(
        "Fitting the projection", range(min(FOLDS, len(taught)) if len(taught) > 1 else 0)
    ):
        held_out = taught[fold::FOLDS]
        partial = _fit([examples[index] for index in taught if index not in held_out], text)
        for index in held_out:
            projected[index] = replace(
                examples[index], encoded=partial.apply(examples[index].encoded)
            )
    return whole, projected


def _whitening(examples: Sequence[Example]) -> np.ndarray:
    """Stretch the directions in which the sentences differ, so that similar steps come apart."""
    meanings = np.stack([words.meaning for each in examples for words in each.encoded.sentences])
    mean = meanings.mean(0)
    variances, axes = np.linalg.eigh((meanings - mean).T @ (meanings - mean) / len(meanings))
    variances, axes = variances[-_DIMENSIONS:].clip(min=0), axes[:, -_DIMENSIONS:]
    basis = axes / np.sqrt(variances + _VARIANCE_FLOOR * variances.max() + 1e-6)
    basis /= np.linalg.norm((meanings - mean) @ basis, axis=1).mean() + 1e-6
    return np.vstack([basis, -mean @ basis]).astype(np.float32)


def _fit(examples: Sequence[Example], text: np.ndarray) -> Projection:
    """Logistic regression: which of its article's sentences does a row show, if any?"""
    rows, queries, targets = [], [], []
    for example in examples:
        assert example.encoded.picture is not None
        rows.append(torch.from_numpy(describe(example.encoded.picture)))
        queries.append(torch.from_numpy(project_sentences(example.encoded.sentences, text)))
        targets.append(_targets(example, len(rows[-1])))
    inputs, asked, wanted = torch.cat(rows), stack_padded(queries), stack_padded(targets)
    real_rows, padding = wanted.sum(-1) > 0, (asked[:, None, :, -1] - 1) * 1e4
    weights = torch.zeros(inputs.shape[1], asked.shape[-1], requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights], max_iter=_STEPS, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        vectors = torch.zeros(*real_rows.shape, asked.shape[-1]).index_put(
            (real_rows,), inputs @ weights
        )
        logits = torch.nn.functional.pad(vectors @ asked.transpose(1, 2) + padding, (1, 0))
        total = _PENALTY * weights.square().sum() / 2 - (wanted * logits.log_softmax(-1)).sum()
        total.backward()
        return total

    optimiser.step(loss)
    return Projection(weights.detach().numpy(), text)


def _targets(example: Example, rows: int) -> torch.Tensor:
    """[rows, 1 + sentences], where the first column is "none"."""
    times = (np.arange(rows) + 0.5) * example.encoded.duration / rows
    active = np.zeros((rows, 1 + len(example.labels)), np.float32)
    for column, label in enumerate(example.labels, 1):
        for start, end in label or ():
            active[(times >= start) & (times < end), column] = 1
    active[:, 0] = ~active.any(1)
    # Long steps would otherwise drown the short ones, which count as much.
    weights = (active.sum(0).clip(min=1) / 8) ** -0.6
    return torch.from_numpy(weights * active / active.sum(1, keepdims=True))
