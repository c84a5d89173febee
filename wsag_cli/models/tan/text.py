"""Sentence encoders for the backbone. Each turns texts into vectors [texts, width]."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_sequence

from wsag_cli.features.extractor import Extractor
from wsag_cli.features.glove import words_of
from wsag_cli.features.text import load_transformer, padded_ids
from wsag_cli.models.encoded import encode_sentences, plain_text
from wsag_cli.models.tan.shape import TanShape


class SentenceEncoder(nn.Module, ABC):
    width: int

    @abstractmethod
    def forward(self, texts: list[str]) -> Tensor: ...


class GloveLstm(SentenceEncoder):
    """The last hidden state of an LSTM over fixed word vectors. Unknown words are zeros."""

    def __init__(self, shape: TanShape, words: list[str], vectors: np.ndarray) -> None:
        super().__init__()
        self.words, self.vectors, self.max_words = words, vectors, shape.max_words
        self.rows = {word: row for row, word in enumerate(words)}
        self.directions = 2 if shape.bidirectional else 1
        self.width = shape.lstm_width // self.directions * self.directions
        self.lstm = nn.LSTM(
            vectors.shape[1],
            self.width // self.directions,
            shape.lstm_layers,
            bidirectional=shape.bidirectional,
        )

    def forward(self, texts: list[str]) -> Tensor:
        device = next(self.parameters()).device
        packed = pack_sequence(
            [self._embed(text).to(device) for text in texts], enforce_sorted=False
        )
        with torch.autocast(device.type, enabled=False):
            _, (hidden, _) = self.lstm(packed)
        return hidden[-self.directions :].transpose(0, 1).flatten(1)

    def _embed(self, text: str) -> Tensor:
        rows = np.array([self.rows.get(word, -1) for word in words_of(text)[: self.max_words]])
        return torch.from_numpy(self.vectors[rows] * (rows >= 0)[:, None]).float()


class Frozen(SentenceEncoder):
    """The mean of a Hugging Face encoder's token vectors."""

    def __init__(self, extractor: Extractor) -> None:
        super().__init__()
        self.extractor = extractor
        self.known: dict[str, np.ndarray] = {}
        self.width = self.forward(["."]).shape[1]

    def forward(self, texts: list[str]) -> Tensor:
        if any(text not in self.known for text in texts):
            encoded = encode_sentences(texts, self.extractor, with_queries=False)
            self.known = {
                text: each.meaning for text, each in zip(texts, encoded, strict=True)
            } | self.known
        return torch.from_numpy(np.stack([self.known[text] for text in texts])).to(
            self.extractor.device
        )


class FineTuned(SentenceEncoder):
    """The same, with the encoder's layers trained too."""

    def __init__(self, extractor: Extractor) -> None:
        super().__init__()
        self.tokenizer = extractor.text_encoder.tokenizer
        self.encoder = load_transformer(extractor.text_encoder.model)
        self.width = self.encoder.config.hidden_size
        # The vocabulary is most of the weights. It stays fixed, and out of the checkpoint.
        table = self.encoder.get_input_embeddings()
        vectors = table.weight.data
        del table.weight
        table.register_buffer("weight", vectors, persistent=False)

    def forward(self, texts: list[str]) -> Tensor:
        encodings = self.tokenizer.encode_batch([plain_text(text) for text in texts])
        ids, mask = (
            each.to(self.encoder.device) for each in padded_ids([e.ids for e in encodings])
        )
        special = padded_ids([each.special_tokens_mask for each in encodings])[0].to(mask.device)
        states = self.encoder(input_ids=ids, attention_mask=mask)[0]
        return functional.normalize((states * (mask - special)[..., None]).sum(1), dim=-1)
