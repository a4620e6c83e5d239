"""A real server with a small real model: llama.cpp, and SmolLM2 converted for it."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.stack.processes import Process, free_port

CONTEXT_TOKENS = 2048


@contextmanager
def llama_server(folder):
    """Yields the endpoint."""
    source = Path(os.environ.get("SMALL_MODEL_FOLDER", ""))
    if not (shutil.which("llama-server") and (source / "model.safetensors").exists()):
        pytest.skip("needs llama-server, and SmolLM2-135M-Instruct in SMALL_MODEL_FOLDER")
    _convert(source, model := folder / "model.gguf")
    port = free_port()
    options = [f"--port={port}", "--host=127.0.0.1", f"--ctx-size={CONTEXT_TOKENS}"]
    options += ["--parallel=1", "--threads=1", f"--model={model}"]
    command = ["llama-server", *(part for each in options for part in each.split("=", 1))]
    with Process(command, folder / "llama.log") as server:
        server.wait_to_print("server is listening")
        yield f"http://127.0.0.1:{port}/v1"


def _convert(source, target):
    """Packaged builds of llama.cpp leave out its converter, and one architecture needs little."""
    gguf, weights = pytest.importorskip("gguf"), pytest.importorskip("safetensors.torch")
    config = json.loads((source / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((source / "tokenizer.json").read_text())
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in weights.load_file(source / "model.safetensors").items():
        values, kind = tensor.float().numpy(), None
        if count := heads.get(name.split(".")[-2]):
            # The rotary embedding pairs neighbours in llama.cpp, and halves in transformers.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if values.ndim == 2:
            values = gguf.quantize(values, kind := gguf.GGMLQuantizationType.Q8_0)
        writer.add_tensor(names.get_name(name, [".weight"]), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
