"""What an encoder makes of each token, without any training."""

import numpy as np
import torch

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.learning.second_opinion import Vectors
from annotation_platform.spans.learning.settings import Settings
from worker.training.encoding import Encoding
from worker.training.hardware import Hardware, explaining_out_of_memory
from worker.training.pretrained import load_encoder, load_tokenizer


class TokenVectors:
    def __init__(self, source: str) -> None:
        settings = Settings(source)
        hardware = Hardware.choose(settings)
        self._encoder = load_encoder(source).to(hardware.device).eval()
        self._hardware = hardware.able_to_run(self._encoder)
        self._encoding = Encoding(load_tokenizer(source), self._encoder.config, settings)

    @explaining_out_of_memory()
    @torch.inference_mode()
    def __call__(self, document: Document) -> Vectors:
        rows = [np.zeros((0, self._encoder.config.hidden_size), np.float32)]
        for subwords, firsts, (reads, decides) in self._encoding.passages(document)[1]:
            with self._hardware.autocast():
                ids = subwords[None].to(self._hardware.device)
                layers = self._encoder(input_ids=ids, output_hidden_states=True).hidden_states
            # The last layers serve the pretraining task, and say less about the words.
            states = layers[2 * len(layers) // 3][0].float().cpu()
            own = firsts[decides.start - reads.start : decides.stop - reads.start]
            rows.append(states[own].numpy())
        return np.concatenate(rows)
