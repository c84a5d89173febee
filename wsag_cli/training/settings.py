"""Training settings, and changing them by name."""

import re
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from wsag_cli.errors import WsagError, require_positive

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Schedule:
    epochs: int = 0  # With 0, enough to see about 10,000 pairs.
    batch_size: int = 8
    learning_rate: float = 5e-3
    weight_decay: float = 0.05
    decay: Literal["cosine", "plateau", "none"] = "cosine"
    average_weights: bool = True  # Keep a moving average of the weights, which scores better.
    mixed_precision: bool = True  # Only where the hardware computes in bfloat16.
    dev_every: int = 10  # Epochs.

    def __post_init__(self) -> None:
        require_positive(self, "batch_size", "learning_rate", "dev_every")

    def for_size(self, pairs: int) -> "Schedule":
        return replace(self, epochs=self.epochs or min(max(round(10_000 / pairs), 3), 170))


def flatten(settings: Any) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for each in fields(settings):
        value = getattr(settings, each.name)
        flat |= flatten(value) if is_dataclass(value) else {each.name: value}
    return flat


def changed(settings: Settings, **changes: Any) -> Settings:
    """Change settings by name, wherever among the nested ones they are."""
    parts = {each.name: getattr(settings, each.name) for each in fields(settings)}  # type: ignore[arg-type]
    updates = {
        name: changed(value, **changes) if is_dataclass(value) else changes.get(name, value)
        for name, value in parts.items()
    }
    return type(settings)(**updates)


def override(settings: Settings, texts: dict[str, str]) -> Settings:
    """Apply `--set NAME=VALUE`."""
    kinds = _kinds(type(settings))
    if unknown := [name for name in texts if name not in kinds]:
        raise WsagError(
            f"unknown setting {unknown[0]!r}; this model has {', '.join(sorted(kinds))}"
        )
    return changed(
        settings, **{name: _parse(name, text, kinds[name]) for name, text in texts.items()}
    )


def _kinds(settings: Any) -> dict[str, Any]:
    kinds: dict[str, Any] = {}
    for name, kind in get_type_hints(settings).items():
        kinds |= _kinds(kind) if is_dataclass(kind) else {name: kind}
    return kinds


def _parse(name: str, text: str, kind: Any) -> Any:
    if kind is bool or get_origin(kind) is Literal:
        choices = {str(each).lower(): each for each in get_args(kind) or (True, False)}
        expected, value = " or ".join(choices), choices.get(text.lower())
    elif get_origin(kind) is tuple:
        expected, valid = "numbers such as 1,2,4, or empty", re.fullmatch(r"([1-9]\d*,?)*", text)
        value = valid and tuple(map(int, re.findall(r"\d+", text)))
    elif kind is int:
        expected, value = "a whole number", int(text) if text.isdecimal() else None
    else:
        expected, valid = "a number", re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e-?\d\d?)?", text)
        value = valid and float(text)
    if value is None:
        raise WsagError(f"the setting {name} must be {expected}, not {text!r}")
    return value
