"""Sentence encoders, which give a vector for every token of an article or a narration."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from wsag_cli.errors import WsagError
from wsag_cli.features.cache import Arrays
from wsag_cli.features.devices import fast_dtype
from wsag_cli.features.hub import Pretrained, pretrained, quiet_transformers
from wsag_cli.features.layers import Layers

MAX_TOKENS = 128
_TOKENS_AT_ONCE = {"cpu": 512}


class TextEncoder:
    """Any Hugging Face encoder, by name or folder."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.model, self.device = pretrained(name), device
        self.fingerprint = self.model.fingerprint

    @cached_property
    def tokenizer(self) -> Tokenizer:
        file = self.model.folder / "tokenizer.json"
        if file.exists():
            tokenizer = Tokenizer.from_file(str(file))
        else:
            with quiet_transformers():
                from transformers import AutoTokenizer

                tokenizer = AutoTokenizer.from_pretrained(self.model.folder).backend_tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        return tokenizer

    @cached_property
    def _hidden_states(self) -> Callable[[Tensor, Tensor], Tensor]:
        settings, dtype = self.model.settings(), fast_dtype(self.device)
        if settings.get("architectures") == ["BertModel"]:
            return Layers(self.model, settings, self.device, dtype).bert
        network = load_transformer(self.model).to(self.device, dtype)
        return lambda ids, mask: network(ids.to(self.device), mask.to(self.device))[0]

    @torch.inference_mode()
    def encode(self, texts: list[str]) -> Arrays:
        """For the tokens of all the texts, in order, without the special ones:

        `vectors` [tokens, width]; `ids`; `text`, the index of the token's text; and `place`,
        how far through that text the token is, from 0 to 1.
        """
        encodings = self.tokenizer.encode_batch(texts)
        states: dict[int, np.ndarray] = {}
        waiting = sorted(range(len(texts)), key=lambda index: -len(encodings[index]))
        while waiting:
            count = max(
                1, _TOKENS_AT_ONCE.get(self.device.type, 16384) // len(encodings[waiting[0]])
            )
            batch, waiting = waiting[:count], waiting[count:]
            hidden = self._hidden_states(*padded_ids([encodings[index].ids for index in batch]))
            states.update(zip(batch, hidden.half().cpu().numpy(), strict=True))
        tokens = [
            (states[index][position], encoding.ids[position], index, (start + end) / 2 / len(text))
            for index, (text, encoding) in enumerate(zip(texts, encodings, strict=True))
            for position, (start, end) in enumerate(encoding.offsets)
            # A text of unknown symbols keeps its start mark, so that none is without a vector.
            if not encoding.special_tokens_mask[position] or all(encoding.special_tokens_mask)
        ]
        columns = map(np.array, zip(*tokens, strict=True))
        return dict(zip(("vectors", "ids", "text", "place"), columns, strict=True))


def padded_ids(rows: list[list[int]]) -> tuple[Tensor, Tensor]:
    """Token ids [rows, longest], and the mask of the real ones."""
    longest = max(map(len, rows))
    ids = torch.tensor([row + [0] * (longest - len(row)) for row in rows])
    return ids, (torch.arange(longest) < torch.tensor([[len(row)] for row in rows])).long()


def load_transformer(model: Pretrained) -> Any:
    with quiet_transformers():
        from transformers import AutoModel

        try:
            network = AutoModel.from_pretrained(model.folder, dtype=torch.float32)
        except (ValueError, OSError) as error:
            raise WsagError(f"{model.name}: transformers cannot load it as an encoder") from error
    if network.main_input_name != "input_ids" or hasattr(network.config, "vision_config"):
        raise WsagError(f"{model.name}: is not a text encoder")
    return network.get_encoder() if network.config.is_encoder_decoder else network
