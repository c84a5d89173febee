"""Where models run, and in which precision."""

import os
from collections.abc import Callable

import torch

from wsag_cli.errors import WsagError


def choose_device(name: str = "auto") -> torch.device:
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
    }
    if name == "auto":
        return torch.device(next((kind for kind, has in present.items() if has()), "cpu"))
    kind, _, index = name.partition(":")
    if kind not in ("cpu", *present) or not (index or "0").isdigit():
        raise WsagError(f"unknown device {name!r}; choose auto, cpu, cuda, cuda:N or mps")
    if kind != "cpu" and not present[kind]():
        raise WsagError(f"device {name!r} is not available on this computer")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise WsagError(f"device {name!r} is not available: there are {torch.cuda.device_count()}")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than float32."""
    if device.type != "cpu":
        return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(word in limit for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    return allowed and torch.cpu._is_avx512_bf16_supported()


def fast_dtype(device: torch.device) -> torch.dtype:
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def has_fast_int8(device: torch.device) -> bool:
    """Whether integers are the fastest that the device has."""
    is_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and torch.backends.mkldnn.is_available() and not has_bfloat16(device)
