"""Encoders, with tiny ones that are built here."""

import itertools
import json
import random
import shutil
from dataclasses import replace

import pytest

from annotation_platform.spans.dataset import Document
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.engine import load_model, train
from annotation_platform.spans.learning.plans import Plan
from annotation_platform.spans.learning.search import search
from annotation_platform.spans.learning.settings import Settings
from tests.spans.learning import shop
from tests.spans.learning.tiny_encoder import build_tiny_encoder, build_tiny_roberta

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = build_tiny_encoder(tmp_path_factory.mktemp("tiny"))
    return Settings(str(folder), epochs=6, batch_size=8, learning_rate=3e-3, device="cpu")


def adapting():
    task = shop.listings("task", 24, names={"Product": shop.NAMES["Drug"]})
    return shop.corpus(domain=[each.document.text for each in shop.listings("web", 24)], task=task)


def weights(folder):
    return [path.read_bytes() for path in sorted(folder.rglob("*.safetensors"))]


@pytest.mark.parametrize("head", ["linear", "two-layer", "bilstm-crf"])
def test_each_head_learns_and_loads(tiny, tmp_path, head):
    record = train(replace(tiny, head=head), shop.corpus(), tmp_path)
    assert record.test["span"]["f1"] > 0.9
    assert {"torch", "transformers", "crowdspan"} <= record.environment.keys()
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".json", ".safetensors", ".txt"}


def test_roberta_adapts_learns_and_reads_what_its_own_tokenizer_would(tiny, tmp_path):
    settings = replace(tiny, model=str(build_tiny_roberta(tmp_path / "roberta")))
    assert train(settings, adapting(), tmp_path / "model").test["span"]["f1"] > 0.9
    model, text = load_model(tmp_path / "model"), "buy codeine, 10 mg"
    _, [passage] = model.encoding.passages(Document("d", text))
    assert passage.subwords.tolist() == model.encoding.tokenizer(f" {text}")["input_ids"]
    long = shop.listing("long", random.Random(0), pieces=100)
    assert long.spans[-1] in model.predict([long.document])[0].spans


def test_a_model_cannot_choose_code_to_fetch(tiny, tmp_path):
    from worker.training.pretrained import load_encoder, load_masked_language_model

    config = shutil.copytree(tiny.model, tmp_path / "asking") / "config.json"
    asking = json.loads(config.read_text()) | {"attn_implementation": "someone/kernel"}
    config.write_text(json.dumps(asking))
    for load in load_encoder, load_masked_language_model:
        assert load(str(config.parent)).config._attn_implementation == "sdpa"


def test_a_model_that_writes_text_is_refused(tiny, tmp_path):
    import transformers

    config = transformers.T5Config(vocab_size=8, d_model=8, d_ff=8, num_layers=1, num_heads=1)
    transformers.T5Model(config).save_pretrained(tmp_path / "t5")
    with pytest.raises(InputError, match="writes text; choose an encoder"):
        train(replace(tiny, model=str(tmp_path / "t5")), shop.corpus(), tmp_path / "model")


def test_a_run_interrupted_in_every_stage_ends_as_an_unbroken_one(tiny, tmp_path, monkeypatch):
    settings = replace(tiny, epochs=3)
    unbroken = train(settings, adapting(), tmp_path / "unbroken")
    monkeypatch.setattr("worker.training.loop.CHECKPOINT_SECONDS", 0)
    for stage, step in ("domain", 4), ("task", 2), ("train", 11):
        with pytest.raises(shop.Interrupted):
            train(settings, adapting(), tmp_path / "broken", shop.interrupt_at(stage, step))
    reports = []

    resumed = train(settings, adapting(), tmp_path / "broken", reports.append)

    assert (reports[0].stage, reports[0].step) == ("train", 12)
    assert resumed == unbroken
    assert resumed.labels == ("Dose", "Drug")
    assert weights(tmp_path / "broken") == weights(tmp_path / "unbroken")


def test_adaptations_change_the_model_and_trials_share_them(tiny, tmp_path):
    found = []
    for domain, task in (0, 0), (1, 0), (0, 1), (1, 1):
        settings = replace(tiny, epochs=1, domain_epochs=domain, task_epochs=task)
        train(settings, adapting(), tmp_path / f"{domain}{task}")
        found.append(weights(tmp_path / f"{domain}{task}")[0])
    assert len(set(found)) == 4
    stages = set()
    plan, folder = Plan({"few_shot": [8, 16]}), tmp_path / "search"
    search(settings, plan, adapting(), folder, lambda n, _, each: stages.add((n, each.stage)))
    assert stages == {(1, "domain"), (1, "task"), (1, "train"), (2, "train")}


def test_it_stops_early_and_keeps_the_best_epoch(tiny, tmp_path, monkeypatch):
    scripted, seen = iter([0, 0, 0, 0.5, 0.9, 0.7, 0.8]), []

    def dev_f1(tagger, dev):
        seen.append(tagger.predict([dev[0].document]))
        return next(scripted)

    monkeypatch.setattr("worker.training.backend.f1_on", dev_f1)
    train(replace(tiny, epochs=20, patience=2), shop.corpus(), tmp_path)
    assert len(seen) == 7
    assert (
        load_model(tmp_path, "cpu").predict([shop.corpus().dev[0].document]) == seen[4] != seen[6]
    )


@pytest.mark.parametrize("way", ["windows", "cut"])
def test_a_long_text_under_a_long_title(tiny, tmp_path, way):
    train(replace(tiny, long_text=way), shop.corpus(), tmp_path)
    long = shop.listing("long", random.Random(0), pieces=300)
    titled = replace(long.document, title="codeine " * 50)
    odd = [Document("blank", " "), Document("odd", "\u200b 🌿 " + "a" * 90)]
    found, plain, blank, _ = load_model(tmp_path).predict([titled, long.document, *odd])
    right = len(found.spans.keys() & set(long.spans)) / len(long.spans)
    assert right > 0.85 if way == "windows" else 0 < right < 0.2
    assert found != plain
    assert blank.spans == {}


@pytest.mark.parametrize("use_confidence", [True, False])
def test_confidence_outweighs_numbers(tiny, tmp_path, monkeypatch, use_confidence):
    monkeypatch.setattr("worker.training.backend.f1_on", lambda tagger, dev: 0)  # the last epoch
    corpus, document, span = shop.disputed()
    train(replace(tiny, use_confidence=use_confidence), corpus, tmp_path)
    assert (span in load_model(tmp_path).predict([document])[0].spans) != use_confidence


def test_the_crf_heads_chances_sum_to_one(tiny):
    import torch

    from worker.training.heads import BiLstmCrfHead

    torch.manual_seed(0)
    head, scores, is_token = BiLstmCrfHead(4, 3, 0), torch.randn(1, 4, 3), torch.arange(4)[None] < 3
    torch.nn.init.normal_(head.transitions)
    paths = (torch.tensor([[*path, 0]]) for path in itertools.product(range(3), repeat=3))
    chances = [(-head.loss(scores, path, is_token.float(), is_token)).exp() for path in paths]
    assert sum(chances).item() == pytest.approx(1, abs=1e-5)


def test_a_missing_model_is_named_and_leaves_the_folder_usable(tiny, tmp_path):
    with pytest.raises(InputError, match=r"cannot load the model '.*absent'"):
        train(replace(tiny, model=str(tmp_path / "absent")), shop.corpus(), tmp_path)
    assert train(Settings(), shop.corpus(), tmp_path).dev_f1 > 0.9


def test_running_out_of_memory_says_what_to_lower(tiny, tmp_path, monkeypatch):
    import torch

    monkeypatch.setattr("worker.training.tagger.Tagger.forward", lambda *_: torch.empty(2**60))
    with pytest.raises(InputError, match="ran out of memory; lower batch_size"):
        train(tiny, shop.corpus(), tmp_path)
