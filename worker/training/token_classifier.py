"""A ready-made Hugging Face token classifier, as a source of spans."""

from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.machines.tagged_pieces import Piece, label_of, spans_from_pieces
from annotation_platform.spans.span import Confidences
from worker.training.hardware import choose_device
from worker.training.pretrained import NO_KERNEL

_LONGEST_WINDOW = 512
_WINDOWS_AT_ONCE = 16


class TokenClassifier:
    def __init__(self, name: str) -> None:
        """`name` is a model on the hub, or a folder. No code that comes with it is run."""
        try:
            model, report = AutoModelForTokenClassification.from_pretrained(
                name, trust_remote_code=False, output_loading_info=True, **NO_KERNEL
            )
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"The model “{name}” could not be loaded: {cause}") from None
        if report["missing_keys"]:  # they would be filled at random
            raise InputError(f"“{name}” is not a trained token classifier. Choose a NER model.")
        if not self._tokenizer.is_fast:
            raise InputError(f"The tokenizer of “{name}” cannot say where its tokens stand.")
        self._model = model.to(choose_device()).eval()
        self._tags: dict[int, str] = model.config.id2label
        # RoBERTa's relatives spend two positions on padding.
        positions = getattr(model.config, "max_position_embeddings", _LONGEST_WINDOW) - 2
        self._window = min(self._tokenizer.model_max_length, positions, _LONGEST_WINDOW)
        self.labels = sorted(set(filter(None, map(label_of, self._tags.values()))))

    def predict(self, texts: Sequence[str]) -> list[Confidences]:
        """A long text is read in overlapping windows. Each piece is tagged by the one that
        gives it the most context.
        """
        best: list[dict[tuple[int, int], tuple[int, Piece]]] = [{} for _ in texts]
        for number, pieces in self._tagged_windows(texts):
            for place, piece in enumerate(pieces):
                context = min(place, len(pieces) - 1 - place)
                if context > best[number].get(piece[:2], (-1, piece))[0]:
                    best[number][piece[:2]] = context, piece
        return [
            spans_from_pieces(text, [tags[edges][1] for edges in sorted(tags)])
            for text, tags in zip(texts, best, strict=True)
        ]

    def _tagged_windows(self, texts: Sequence[str]) -> Iterator[tuple[int, list[Piece]]]:
        encoded = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=self._window,
            stride=self._window // 4,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
        by_length = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        for first in range(0, len(ids), _WINDOWS_AT_ONCE):
            rows = by_length[first : first + _WINDOWS_AT_ONCE]
            for row, tags in zip(rows, self._tag([ids[row] for row in rows]), strict=True):
                tagged = zip(offsets[row], tags, strict=False)  # the tags run on over the padding
                pieces = [Piece(a, b, *tag) for (a, b), tag in tagged if a < b]
                yield encoded["overflow_to_sample_mapping"][row], pieces

    def _tag(self, windows: list[list[int]]) -> list[list[tuple[str, float]]]:
        """Each piece's likeliest tag, and its chance."""
        inputs = self._tokenizer.pad(
            {"input_ids": windows}, padding_side="right", return_tensors="pt"
        )
        with torch.inference_mode():
            logits = self._model(**inputs.to(self._model.device)).logits
        chances, tags = logits.float().softmax(-1).max(-1)
        return [
            [(self._tags[tag], chance) for tag, chance in zip(*row, strict=True)]
            for row in zip(tags.tolist(), chances.tolist(), strict=True)
        ]
