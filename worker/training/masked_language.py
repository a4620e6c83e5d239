"""Domain adaptation: more masked-language training, on unlabelled text (Gururangan et al. 2020)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.settings import Settings
from worker.training.encoding import Encoding
from worker.training.hardware import Hardware
from worker.training.loop import Stage
from worker.training.pretrained import load_masked_language_model, load_tokenizer

_HIDDEN = 0.15  # of the subwords; of those, BERT's recipe masks 80% and swaps 10%


class MaskedLanguage:
    def __init__(self, settings: Settings, texts: Sequence[str]) -> None:
        hardware = Hardware.choose(settings)
        self._network = load_masked_language_model(settings.model).to(hardware.device)
        self._hardware = hardware.able_to_run(self._network)
        self._tokenizer = load_tokenizer(settings.model)
        if self._tokenizer.mask_token_id is None:
            raise InputError(f"{settings.model} has no mask token, so it cannot adapt to a domain")
        in_chunks = replace(settings, long_text="chunks")
        self._encoding = Encoding(self._tokenizer, self._network.config, in_chunks)
        self._passages = [
            passage for text in texts for passage in self._encoding.passages(Document("", text))[1]
        ]
        lengths = [len(passage.subwords) for passage in self._passages]
        self.stage = Stage("domain", self._network, settings.domain_epochs, lengths, self._loss)

    def save_encoder(self, folder: Path) -> None:
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _loss(self, chosen: list[int]) -> Tensor:
        batch = self._encoding.batch([self._passages[i] for i in chosen], self._hardware.device)
        hidden, shown = self._hide(batch.subwords)
        # Scoring the whole vocabulary is dear, so only the hidden places reach the last layer.
        last_layer = self._network.get_output_embeddings()
        with (
            last_layer.register_forward_pre_hook(lambda _, inputs: inputs[0][hidden]),
            self._hardware.autocast(),
        ):
            scores = self._network(input_ids=shown, attention_mask=batch.attention).logits
        if scores.dim() == 3:  # this network uses the layer's weights without calling it
            scores = scores[hidden]
        total = nn.functional.cross_entropy(scores.float(), batch.subwords[hidden], reduction="sum")
        return total / max(1, len(scores))

    def _hide(self, subwords: Tensor) -> tuple[Tensor, Tensor]:
        special = subwords.new_tensor(self._tokenizer.all_special_ids)
        draw = torch.rand(subwords.shape, device=subwords.device) / _HIDDEN
        hidden = (draw < 1) & ~torch.isin(subwords, special)
        swapped = torch.randint_like(subwords, len(self._tokenizer))
        shown = torch.where(hidden & (draw < 0.9), swapped, subwords)
        return hidden, shown.masked_fill(hidden & (draw < 0.8), self._tokenizer.mask_token_id)
