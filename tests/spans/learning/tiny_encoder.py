"""Encoders of a few thousand random weights, which need no download."""

import json
import string

import pytest

from tests.spans.learning import shop

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
_RELATIVE = {
    "relative_attention": True,
    "pos_att_type": ["c2p", "p2c"],
    "position_biased_input": False,
    "max_position_embeddings": 64,
}
_DEBERTA_PIECES = {
    **{f"{name}_id": number for number, name in enumerate(("pad", "bos", "eos", "unk"))},
    "pad_piece": "[PAD]",
    "bos_piece": "[CLS]",
    "eos_piece": "[SEP]",
    "unk_piece": "[UNK]",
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


def build_tiny_deberta(folder):
    """Version 1, with the relative attention of the published models."""
    import transformers

    size = json.loads((build_tiny_encoder(folder) / "config.json").read_text())["vocab_size"]
    (folder / "model.safetensors").unlink()
    config = transformers.DebertaConfig(vocab_size=size, **_RELATIVE, **SIZES)
    transformers.set_seed(0)
    transformers.DebertaForMaskedLM(config).save_pretrained(folder)
    return folder


def build_tiny_with_sentencepiece(folder, kind):
    """As DeBERTa v3 is published, its tokenizer is SentencePiece's own file and nothing more."""
    import sentencepiece
    import transformers

    file, options, architecture = {
        "deberta-v3": ("spm.model", _DEBERTA_PIECES, "deberta-v2"),
        "xlm-roberta": ("sentencepiece.bpe.model", {}, "xlm-roberta"),
    }[kind]
    texts = [each.document.text for each in shop.listings("words", 60)] + ["a-b,(c) 北京"]
    folder.mkdir()
    with (folder / file).open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=model,
            vocab_size=100,
            hard_vocab_limit=False,
            character_coverage=1,
            minloglevel=2,
            **options,
        )
    relative = _RELATIVE if kind == "deberta-v3" else {"max_position_embeddings": 66}
    config = transformers.AutoConfig.for_model(architecture, vocab_size=110, **relative, **SIZES)
    transformers.set_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return folder
