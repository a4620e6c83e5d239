"""An encoder with a head, which finds spans."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor, nn

from annotation_platform.spans.dataset import Document, Prediction
from annotation_platform.spans.learning.decoding import Decoder, Scores
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.tags import tag_count
from annotation_platform.spans.learning.windows import batches_by_length
from worker.training.encoding import VERSION, Batch, Encoding, Passage
from worker.training.hardware import Hardware, explaining_out_of_memory
from worker.training.heads import make_head
from worker.training.pretrained import load_encoder, load_tokenizer

ENCODER, HEAD = "encoder", "head.safetensors"
_DOCUMENTS_AT_ONCE = 1000


class Tagger(nn.Module):
    def __init__(
        self, source: str, settings: Settings, labels: tuple[str, ...], encoding: int = VERSION
    ) -> None:
        super().__init__()
        self.settings, self.labels = settings, labels
        hardware = Hardware.choose(settings)
        self.encoder = load_encoder(source)
        self.encoding = Encoding(load_tokenizer(source), self.encoder.config, settings, encoding)
        self.head = make_head(settings, self.encoder.config.hidden_size, tag_count(labels))
        self.to(hardware.device)
        self.hardware = hardware.able_to_run(self.encoder)

    def forward(self, batch: Batch) -> Tensor:
        """A score for each token and tag. The head is small, so it keeps full precision."""
        with self.hardware.autocast():
            states = self.encoder(input_ids=batch.subwords, attention_mask=batch.attention)[0]
        vectors = states.take_along_dim(batch.firsts[..., None], dim=1).float()
        scores: Tensor = self.head(vectors, batch.is_token)
        return scores

    def predict(self, documents: Iterable[Document]) -> list[Prediction]:
        moves = self.head.transitions
        decoder = Decoder(self.labels, None if moves is None else _to_numpy(moves))
        predictions, remaining = [], iter(documents)
        while some := list(islice(remaining, _DOCUMENTS_AT_ONCE)):
            encoded = [self.encoding.passages(document) for document in some]
            scores = iter(self._scores([each for _, passages in encoded for each in passages]))
            for document, (tokens, passages) in zip(some, encoded, strict=True):
                none = np.zeros((0, tag_count(self.labels)))
                joined = np.concatenate([none, *islice(scores, len(passages))])
                predictions.append(decoder.decode(document.id, tokens[: len(joined)], joined))
        return predictions

    def save(self, folder: Path) -> None:
        self.save_encoder(folder / ENCODER)
        save_file(self.head.state_dict(), folder / HEAD)

    def save_encoder(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.encoding.tokenizer.save_pretrained(folder)

    def environment(self) -> dict[str, str]:
        return {
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
            "encoding": str(self.encoding.version),
            "device": self.hardware.device,
            "precision": "bf16" if self.hardware.bf16 else "fp32",
        }

    def _scores(self, passages: Sequence[Passage]) -> list[Scores]:
        """For the tokens that each passage decides."""
        self.eval()
        found: dict[int, Scores] = {}
        lengths = [len(passage.subwords) for passage in passages]
        with explaining_out_of_memory(), torch.no_grad():
            for chosen in batches_by_length(lengths, self.settings.batch_size):
                batch = self.encoding.batch([passages[i] for i in chosen], self.hardware.device)
                for index, rows in zip(chosen, _to_numpy(self(batch)), strict=True):
                    reads, decides = passages[index].window
                    found[index] = rows[decides.start - reads.start : decides.stop - reads.start]
        return [found[index] for index in range(len(passages))]


def _to_numpy(tensor: Tensor) -> Scores:
    return tensor.detach().cpu().double().numpy()
