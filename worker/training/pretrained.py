"""Loading an encoder and its tokenizer by name or from a folder. No code in either is run."""

from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from annotation_platform.spans.errors import InputError

# Left to its config.json, a model can name an attention kernel, which is fetched and run.
NO_KERNEL: dict[str, Any] = {"attn_implementation": None}


def load_tokenizer(source: str) -> Any:
    return _load(transformers.AutoTokenizer, source)


def load_encoder(source: str) -> Any:
    encoder = _load(transformers.AutoModel, source, dtype=torch.float32, **NO_KERNEL)
    if encoder.config.is_encoder_decoder:
        raise InputError(
            f"{source!r} is a model that writes text; choose an encoder, such as BERT or RoBERTa"
        )
    return encoder


def load_masked_language_model(source: str) -> Any:
    return _load(transformers.AutoModelForMaskedLM, source, dtype=torch.float32, **NO_KERNEL)


def _load(kind: Any, source: str, **options: Any) -> Any:
    # Left on, these report the pretraining head that every encoder drops as if it were a fault.
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return kind.from_pretrained(source, trust_remote_code=False, **options)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot load the model {source!r}; give a Hugging Face encoder's name that this "
            f"machine can download, a folder that holds one, or, in training, crf ({cause})"
        ) from None
