"""Encoders of a few thousand random weights, which need no download."""

import string

import pytest

from tests.learning import shop

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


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
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **SIZES)
    torch.manual_seed(0)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


def build_tiny_roberta(folder):
    """Unlike BERT, it reads spaces and keeps two positions; its tokenizer here states no limit."""
    import transformers

    texts = [each.document.text for each in shop.listings("words", 40)]
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    blank = transformers.RobertaTokenizer(vocab={name: n for n, name in enumerate(special)})
    tokenizer = blank.train_new_from_iterator(texts, vocab_size=330, show_progress=False)
    tokenizer.save_pretrained(folder)
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=34, **SIZES
    )
    transformers.set_seed(0)
    transformers.RobertaForMaskedLM(config).save_pretrained(folder)
    return folder
