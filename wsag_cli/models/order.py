"""What the article's order says about where each sentence lies."""

import torch
from torch import Tensor


def order_support(place: Tensor, present: Tensor, leak: float) -> tuple[Tensor, Tensor]:
    """Forward and backward messages of a chain in which sentences tend to follow each other.

    `place` [B, S, T] is each sentence's distribution over time, and `present` [B, S] how far it
    takes part. Returns the probabilities [B, S, T] that the sentences before it have happened by
    each time, and that those after it are still to come. `leak` is the weight of a broken order.
    """
    places = torch.cat([place, place.flip(1, 2)]).unbind(1)
    presences = torch.cat([present, present.flip(1)])[..., None].unbind(1)
    passed = torch.ones_like(places[0])
    messages = []
    for own, takes_part in zip(places, presences, strict=True):
        messages.append(passed)
        reached = (own * (passed + leak)).cumsum(-1)
        passed = torch.lerp(passed, reached / reached[:, -1:].clamp(min=1e-9), takes_part)
    forward, backward = torch.stack(messages, 1).chunk(2)
    return forward, backward.flip(1, 2)
