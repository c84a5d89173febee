"""DualMIL's backbone as one would first write it: masked Conv2d layers on the whole square."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wsag_cli.models.tan.network import TanNetwork, Text
from wsag_cli.models.tan.triangle import from_square, proposal_means, to_square


class DenseNetwork(nn.Module):
    """Takes over a network's weights, and scores one video against one article at a time."""

    def __init__(self, source: TanNetwork) -> None:
        super().__init__()
        self.source, self.dense = source, nn.ModuleList()
        hidden, clips = source.shape.hidden, source.shape.clips
        self.mask = torch.ones(clips, clips).triu()
        for layer in (*source.context, *source.matching):
            convolution = nn.Conv2d(hidden, hidden, 3, padding=1)
            kernel = layer.state_dict()["weight"].permute(2, 1, 0).unflatten(2, (3, 3))
            convolution.load_state_dict({"weight": kernel, "bias": layer.bias})
            self.dense.append(convolution)

    def forward(self, clips: Tensor, text: Text) -> Tensor:
        source, split, mask = self.source, len(self.source.context), self.mask.to(clips.device)
        scale = source.shape.hidden**0.5
        video = to_square(proposal_means(source.project_clips(clips)).T)[None]
        video = functional.normalize(video) * scale
        for convolve in self.dense[:split]:
            video = (video + convolve(video.relu())) * mask
        fused = (
            functional.normalize(video)
            * scale
            * source.encode_sentences(text.sentences)[..., None, None]
        )
        for convolve in self.dense[split:]:
            fused = convolve(fused).relu() * mask
        return from_square(source.classify(fused.movedim(1, -1))[..., 0].sigmoid())

    def gradients(self) -> list[Tensor | None]:
        """In the order and layout of the source's parameters."""
        for layer, dense in zip(
            (*self.source.context, *self.source.matching), self.dense, strict=True
        ):
            layer.weight.grad = dense.weight.grad.flatten(2).permute(2, 1, 0)
            layer.bias.grad = dense.bias.grad
        return [each.grad for each in self.source.parameters()]
