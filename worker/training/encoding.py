"""From documents to an encoder's input. Each of our tokens is tagged at its first subword."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.tags import Tokens
from annotation_platform.spans.learning.windows import Window, sentence_starts, windows
from annotation_platform.spans.tokens import tokenize
from worker.training.within_words import without_word_starts

# A saved model keeps reading text as it was trained to. Version 1 lets a tokenizer begin a word at
# every token, and version 2 only after white space.
VERSION = 2


class Passage(NamedTuple):
    """One window of a document, behind its title and between the special tokens."""

    subwords: Tensor
    firsts: Tensor  # where each token of the window begins
    window: Window


class Batch(NamedTuple):
    subwords: Tensor
    attention: Tensor
    firsts: Tensor
    is_token: Tensor  # false where `firsts` is padding


class Encoding:
    def __init__(
        self, tokenizer: Any, config: Any, settings: Settings, version: int = VERSION
    ) -> None:
        self.tokenizer, self.version = tokenizer, version
        self._within_words = without_word_starts(tokenizer) if version > 1 else None
        self._settings = settings
        probe = tokenizer("a", return_special_tokens_mask=True)
        special, ids = probe["special_tokens_mask"], probe["input_ids"]
        self._opening = ids[: special.index(0)]
        self._closing = ids[len(ids) - special[::-1].index(0) :]
        positions = getattr(config, "max_position_embeddings", 0)
        longest = min(settings.max_tokens, tokenizer.model_max_length)
        if 0 < positions < tokenizer.model_max_length:  # RoBERTa keeps two positions to itself
            longest = min(longest, positions - 2)
        self._room = longest - len(self._opening) - len(self._closing)

    def passages(self, document: Document) -> tuple[Tokens, list[Passage]]:
        opening = self._opening
        if self._settings.use_title and document.title.strip():
            title = chain(*self._subwords(document.title, tokenize(document.title)))
            opening = [*opening, *list(title)[: self._room // 4], *self._closing]
        room = self._room - len(opening) + len(self._opening)
        tokens = tokenize(document.text)
        subwords = self._subwords(document.text, tokens)
        sizes = [len(each) for each in subwords]
        sentences = sentence_starts(document.text, tokens)
        passages = []
        for window in windows(self._settings.long_text, sizes, room, sentences):
            start, stop = window.reads.start, window.reads.stop
            ids = [*opening, *chain(*subwords[start:stop]), *self._closing]
            firsts = list(accumulate(sizes[start : stop - 1], initial=len(opening)))
            passages.append(Passage(torch.tensor(ids), torch.tensor(firsts), window))
        return tokens, passages

    def batch(self, passages: Sequence[Passage], device: str) -> Batch:
        subwords, firsts = [each.subwords for each in passages], [each.firsts for each in passages]
        return Batch(
            padded(subwords, device, self.tokenizer.pad_token_id or 0),
            padded([torch.ones_like(each) for each in subwords], device),
            padded(firsts, device),
            padded([torch.ones_like(each, dtype=torch.bool) for each in firsts], device),
        )

    def _subwords(self, text: str, tokens: Tokens) -> list[list[int]]:
        """Token by token, so that no subword lies across two; with the space that some read."""
        words = [
            (" " if start == 0 or text[start - 1].isspace() else "") + text[start:end]
            for start, end in tokens
        ]
        if not words:
            return []
        distinct = list(set(words))
        found = self.tokenizer(distinct, add_special_tokens=False)["input_ids"]
        known, unknown = dict(zip(distinct, found, strict=True)), self.tokenizer.unk_token_id or 0
        if self._within_words:
            for word in distinct:
                if not word.startswith(" "):
                    known[word] = self._within_words.encode(word, add_special_tokens=False).ids
        return [known[word][: self._room // 4] or [unknown] for word in words]


def padded(rows: Sequence[Tensor], device: str, padding: int = 0) -> Tensor:
    return pad_sequence(list(rows), batch_first=True, padding_value=padding).to(device)
