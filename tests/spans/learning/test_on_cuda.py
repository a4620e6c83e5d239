"""Training and predicting on a GPU. `TEST_DEVICE=cpu` tries these tests themselves without one."""

import os
from dataclasses import replace

import pytest

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.engine import load_model, train
from annotation_platform.spans.learning.settings import Settings
from tests.spans.learning import shop, tiny_encoder

pytestmark = [pytest.mark.gpu, pytest.mark.slow]

DEVICE = os.environ.get("TEST_DEVICE", "cuda")
QUICK = Settings(epochs=8, batch_size=8, learning_rate=3e-3, domain_epochs=1, device=DEVICE)
BUILDERS = {
    "bert": tiny_encoder.build_tiny_encoder,
    "roberta": tiny_encoder.build_tiny_roberta,
    "deberta": tiny_encoder.build_tiny_deberta,
    "deberta-v3": lambda folder: tiny_encoder.build_tiny_with_sentencepiece(folder, "deberta-v3"),
    "xlm-roberta": lambda folder: tiny_encoder.build_tiny_with_sentencepiece(folder, "xlm-roberta"),
}


@pytest.fixture(autouse=True)
def torch(monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the extra `training`")
    if DEVICE == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU that torch can use")
    monkeypatch.setenv("CROWDSPAN_DEVICE", DEVICE)
    return torch


@pytest.fixture
def bert(torch, tmp_path):
    return replace(QUICK, model=str(tiny_encoder.build_tiny_encoder(tmp_path / "bert")))


def with_domain():
    return shop.corpus(domain=[each.document.text for each in shop.listings("web", 8)])


@pytest.mark.parametrize("kind", BUILDERS)
def test_each_kind_adapts_and_learns_and_a_cpu_reads_its_model(tmp_path, kind):
    settings = replace(QUICK, model=str(BUILDERS[kind](tmp_path / kind)), device="auto")
    record = train(settings, with_domain(), tmp_path / "model")
    assert (record.environment["device"], record.test["span"]["f1"] > 0.9) == (DEVICE, True)
    documents = [each.document for each in shop.corpus().test]
    here, on_cpu = (load_model(tmp_path / "model", d).predict(documents) for d in (DEVICE, "cpu"))
    same = sum(a.spans.keys() == b.spans.keys() for a, b in zip(here, on_cpu, strict=True))
    assert same >= 0.9 * len(documents)


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
@pytest.mark.parametrize("head", ["two-layer", "bilstm-crf"])
def test_each_head_learns_in_each_precision(bert, tmp_path, head, precision):
    record = train(replace(bert, head=head, precision=precision), shop.corpus(), tmp_path / "model")
    assert (record.environment["precision"], record.test["span"]["f1"] > 0.9) == (precision, True)


def test_a_run_goes_on_from_its_checkpoint(bert, tmp_path, monkeypatch):
    monkeypatch.setattr("worker.training.loop.CHECKPOINT_SECONDS", 0)
    with pytest.raises(shop.Interrupted):
        train(bert, shop.corpus(), tmp_path / "model", shop.interrupt_at("train", 11))
    reports = []
    record = train(bert, shop.corpus(), tmp_path / "model", reports.append)
    assert (reports[0].step, record.test["span"]["f1"] > 0.9) == (12, True)


def test_vectors_and_a_ready_made_classifier(bert):
    import transformers

    from worker.training.token_classifier import TokenClassifier
    from worker.training.vectors import TokenVectors

    assert TokenVectors(bert.model)(Document("d", "buy codeine")).shape == (2, 32)
    kind = transformers.AutoModelForTokenClassification
    kind.from_pretrained(bert.model, id2label={0: "B-Drug"}).save_pretrained(bert.model)
    [spans] = TokenClassifier(bert.model).predict(["buy codeine"])
    assert spans == ((0, 3, "Drug"), (4, 11, "Drug"))


def test_running_out_of_memory_says_what_to_lower(torch, bert, tmp_path, monkeypatch):
    too_much = "worker.training.tagger.Tagger.forward"
    monkeypatch.setattr(too_much, lambda *_: torch.empty(2**50, device=DEVICE))
    with pytest.raises(InputError, match="ran out of memory; lower batch_size"):
        train(bert, shop.corpus(), tmp_path / "model")
