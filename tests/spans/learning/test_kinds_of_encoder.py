"""What differs between encoders: their tokenizers, and the precision that they can run in."""

import json
from dataclasses import replace

import pytest

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.engine import load_model, train
from annotation_platform.spans.learning.settings import Settings
from tests.spans.learning import shop
from tests.spans.learning.tiny_encoder import build_tiny_deberta, build_tiny_with_sentencepiece

pytestmark = pytest.mark.slow

QUICK = Settings(epochs=8, batch_size=8, learning_rate=3e-3, domain_epochs=1, device="cpu")
GLUED = Document("d", "buy (codeine-10mg), 北京")


@pytest.fixture(autouse=True)
def torch():
    return pytest.importorskip("torch", reason="needs the extra `training`")


def with_domain():
    return shop.corpus(domain=[each.document.text for each in shop.listings("web", 8)])


def text_as_the_encoder_sees(model, document):
    _, [passage] = model.encoding.passages(document)
    pieces = model.encoding.tokenizer.convert_ids_to_tokens(passage.subwords[1:-1].tolist())
    return "".join(pieces).replace("▁", " ").strip()


@pytest.mark.parametrize("kind", ["deberta-v3", "xlm-roberta"])
def test_sentencepiece_begins_words_only_where_the_text_does(tmp_path, kind):
    source = build_tiny_with_sentencepiece(tmp_path / kind, kind)
    settings = replace(QUICK, model=str(source), precision="bf16")

    record = train(settings, with_domain(), tmp_path / "model")

    assert record.test["span"]["f1"] > 0.9
    assert record.environment["precision"] == "bf16"
    assert text_as_the_encoder_sees(load_model(tmp_path / "model"), GLUED) == GLUED.text


def test_a_model_that_was_trained_on_false_word_starts_keeps_them(tmp_path):
    source = build_tiny_with_sentencepiece(tmp_path / "xlm-r", "xlm-roberta")
    train(replace(QUICK, model=str(source), epochs=1), shop.corpus(), tmp_path / "model")
    file = tmp_path / "model/crowdspan.json"
    record = json.loads(file.read_text())
    del record["environment"]["encoding"]  # as version 0.1.0 wrote it
    file.write_text(json.dumps(record))

    seen = text_as_the_encoder_sees(load_model(tmp_path / "model"), GLUED)

    assert seen == "buy ( codeine - 10mg ) , 北 京"


def test_deberta_v1_runs_in_full_precision_where_others_use_bf16(tmp_path, monkeypatch):
    from worker.training.vectors import TokenVectors

    monkeypatch.setattr("worker.training.hardware._has_bf16", lambda device: True)
    source = str(build_tiny_deberta(tmp_path / "deberta"))

    record = train(replace(QUICK, model=source), with_domain(), tmp_path / "model")

    assert (record.environment["precision"], record.test["span"]["f1"] > 0.9) == ("fp32", True)
    assert TokenVectors(source)(Document("d", "buy codeine")).shape == (2, 32)


def test_a_gpu_that_cannot_be_used_is_not_passed_over_in_silence(torch, monkeypatch, caplog):
    from worker.training.hardware import choose_device

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("shutil.which", lambda name: f"/usr/bin/{name}")
    assert choose_device() == "cpu"
    assert "cannot use this machine's GPU" in caplog.text
    monkeypatch.setenv("CROWDSPAN_DEVICE", "cuda")
    with pytest.raises(InputError, match="cannot use CUDA here: it was built for"):
        choose_device()
    assert choose_device("cpu") == "cpu"
