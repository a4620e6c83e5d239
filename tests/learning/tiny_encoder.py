"""A BERT of a few thousand random weights, which needs no download."""

import string

import pytest

from tests.learning import shop


def build_tiny_encoder(folder):
    """Skips the test where torch is absent. It learns `shop` at a learning rate of 0.003."""
    reason = "needs torch and transformers: install the extra `training`"
    torch = pytest.importorskip("torch", reason=reason)
    transformers = pytest.importorskip("transformers", reason=reason)
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *shop.FILLER, *letters]
    pieces += [*(f"##{letter}" for letter in letters), "aspir", "##in", "code", "##ine"]
    pieces += ["blue", "haze", "mg"]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary, model_max_length=32).save_pretrained(folder)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=32,
    )
    torch.manual_seed(0)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder
