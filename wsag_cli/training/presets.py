"""The models that can be trained. A row of a paper's table is the baseline with some changes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from wsag_cli.errors import WsagError
from wsag_cli.models.aligner import Aligner
from wsag_cli.models.base import TrainedModel
from wsag_cli.models.checkpoint import Checkpoint
from wsag_cli.models.registry import locate
from wsag_cli.training.aligner_learner import AlignerLearner, AlignerSettings
from wsag_cli.training.settings import changed
from wsag_cli.training.tan_learner import TanLearner, TanSettings

_MIL_XE = changed(TanSettings(), loss="cross-entropy")

PRESETS: dict[str, AlignerSettings | TanSettings] = {
    "aligner": AlignerSettings(),
    "mil": TanSettings(),
    "dualmil": changed(TanSettings(), peak_kernel=7, cross_weight=0.1, structure_nms=2.0),
    "mvtcl": changed(
        TanSettings(),
        batch_size=128,
        learning_rate=3e-4,
        decay="plateau",
        hidden=256,
        lstm_width=300,
        visual_scales=(1, 2, 4),
        loss_scales=(1, 2, 4),
        top_sentences=6,
        average_sentences=True,
        warm_up=0.5,
    ),
    "mil-xe": _MIL_XE,
    "wstan": changed(_MIL_XE, self_discrimination=1.0),
    "two-stage": changed(_MIL_XE, first_stage=0.3),
}


def for_new_model(name: str) -> tuple[Any, AlignerSettings | TanSettings]:
    """The learner's class, and its settings."""
    if name not in PRESETS:
        raise WsagError(f"cannot train {name!r}; choose from {', '.join(PRESETS)}, or use --init")
    return AlignerLearner if name == "aligner" else TanLearner, PRESETS[name]


def for_fine_tuning(name: str, start: TrainedModel) -> tuple[Any, AlignerSettings | TanSettings]:
    if isinstance(start, Aligner):
        gentle = changed(AlignerSettings(), epochs=20, learning_rate=3e-4)
        return AlignerLearner, replace(gentle, shape=start.network.shape)
    checkpoint = Checkpoint.read(locate(name) or Path(name))
    return TanLearner, changed(TanSettings(), **checkpoint.training.get("settings", {}))
