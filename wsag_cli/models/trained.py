"""Moving a network's weights in and out of checkpoints."""

import numpy as np
import torch
from torch import nn

from wsag_cli.errors import WsagError


def weights_of(network: nn.Module, prefix: str = "network.") -> dict[str, np.ndarray]:
    return {
        prefix + name: value.cpu().numpy().copy() for name, value in network.state_dict().items()
    }


def load_weights(
    network: nn.Module, arrays: dict[str, np.ndarray], prefix: str = "network."
) -> None:
    own = {
        name.removeprefix(prefix): value
        for name, value in arrays.items()
        if name.startswith(prefix)
    }
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in own.items()})
    except RuntimeError as error:
        raise WsagError("the checkpoint's weights do not fit the model's settings") from error
