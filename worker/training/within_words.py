"""Subwords for a token that follows another with no space between, such as "25" in "LSD-25".

SentencePiece tokenizers, such as XLM-R's and DeBERTa v3's, take the start of any text for the start
of a word. Given one token at a time, they would show the encoder a space before every token.
"""

import json
from typing import Any

from tokenizers import Tokenizer


def without_word_starts(tokenizer: Any) -> Tokenizer | None:
    """A copy that adds no space of its own before a text. None where `tokenizer` adds none."""
    if not tokenizer.is_fast:
        return None
    described = json.loads(tokenizer.backend_tokenizer.to_str())
    steps = {name: _adding_no_space(described[name]) for name in ("normalizer", "pre_tokenizer")}
    if all(step == described[name] for name, step in steps.items()):
        return None
    return Tokenizer.from_str(json.dumps(described | steps | {"padding": None, "truncation": None}))


def _adding_no_space(step: Any) -> Any:
    match step:
        case {"type": "Metaspace"}:
            return step | {"prepend_scheme": "never"}
        case {"type": "ByteLevel", "add_prefix_space": True}:
            return step | {"add_prefix_space": False}
        case {"type": "Sequence", "pretokenizers": parts}:
            return step | {"pretokenizers": [*map(_adding_no_space, parts)]}
        case {"type": "Sequence", "normalizers": parts}:
            kept = [_adding_no_space(part) for part in parts if part["type"] != "Prepend"]
            return step | {"normalizers": kept}
    return step
