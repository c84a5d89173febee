"""The settings that a checkpoint of the backbone needs in order to run."""

from dataclasses import dataclass

from wsag_cli.errors import WsagError, require_positive

_MAX_CLIPS = 256


@dataclass(frozen=True)
class TanShape:
    """The defaults are those of DualMIL's baseline."""

    clips: int = 16
    hidden: int = 512
    proposal_layers: int = 2
    fusion_layers: int = 3
    normalise_fusion: bool = False
    centre_picture: bool = False  # Subtract each video's mean clip.
    max_words: int = 25
    lstm_width: int = 512
    lstm_layers: int = 1
    bidirectional: bool = True
    fine_tune_text: bool = False
    visual_scales: tuple[int, ...] = ()  # MVTCL's calibration is on if there are any.
    suppression: bool = True
    structure_nms: float = 0.0  # The constant of DualMIL's Eq. 5; 0 turns it off.
    first_stage: float = 0.0  # The cosine that the two-stage method asks of a sentence.

    def __post_init__(self) -> None:
        require_positive(
            self, "clips", "hidden", "fusion_layers", "max_words", "lstm_width", "lstm_layers"
        )
        if self.clips > _MAX_CLIPS:
            raise WsagError(f"the setting clips is {self.clips}; the limit is {_MAX_CLIPS}")
