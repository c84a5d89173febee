"""Sharing each batch among the processes that `torchrun` starts."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    def add_up(self, tensors: list[Tensor]) -> None:
        """Replace each tensor by its sum over the processes."""
        if self.count == 1:
            return
        flat = torch.cat([each.flatten() for each in tensors])
        distributed.all_reduce(flat)
        for each, total in zip(
            tensors, flat.split([each.numel() for each in tensors]), strict=True
        ):
            each.copy_(total.view_as(each))


def own_device(name: str) -> str:
    """Under `torchrun`, each process on a machine takes one of its GPUs."""
    shared = "LOCAL_RANK" in os.environ and name in ("auto", "cuda") and torch.cuda.is_available()
    return f"cuda:{os.environ['LOCAL_RANK']}" if shared else name


@contextmanager
def joined(device: torch.device) -> Iterator[Processes]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Processes()
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Processes(distributed.get_rank(), distributed.get_world_size())
        distributed.barrier()  # The first process is still scoring and saving.
    finally:
        distributed.destroy_process_group()
        gc.collect()  # A group that is still alive at exit aborts the process.
