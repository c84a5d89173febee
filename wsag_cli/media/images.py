"""A decoded frame as a player shows it."""

import av
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter

_HDR_WHITE_NITS = 203  # Where diffuse white lies in HDR video (ITU-R BT.2408).
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_KNEE = 0.75


def is_plain(frame: av.VideoFrame) -> bool:
    """Whether scaling is all that the frame needs."""
    return not frame.rotation and frame.color_trc not in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


def upright_rgb(
    frame: av.VideoFrame, width: int, height: int, scaler: VideoReformatter
) -> np.ndarray:
    """The frame scaled to this size, then brought into the standard range and turned upright."""
    is_hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
    image = scaler.reformat(
        frame, width, height, "rgb48le" if is_hdr else "rgb24", interpolation="AREA"
    ).to_ndarray()
    if is_hdr:
        image = _tone_mapped(image.astype(np.float32) / 65535, frame.color_trc)
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))


def _tone_mapped(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Undo the PQ or HLG curve of ITU-R BT.2100, and roll off what is brighter than white."""
    if transfer == ColorTrc.SMPTE2084:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** 6.2773946
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = (nits / _HDR_WHITE_NITS @ _BT2020_TO_BT709.T).clip(0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh((light - _KNEE).clip(0) / (1 - _KNEE))
    return (255 * light ** (1 / 2.4)).round().astype(np.uint8)
