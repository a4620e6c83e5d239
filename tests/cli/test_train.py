import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.learning.files import TrainingFiles
from annotation_platform.spans.span import Span
from tests.spans.learning import shop


@pytest.fixture
def splits(tmp_path):
    corpus = shop.corpus()
    names = "train", "dev", "test"
    return {name: shop.write(getattr(corpus, name), tmp_path / name) for name in names}


def test_train_then_predict_gives_the_reported_score(crowdspan, splits, tmp_path):
    model, predicted, test = tmp_path / "model", tmp_path / "predicted.jsonl", splits["test"]
    options = {**splits, "output": model, "set": "Few-Shot = 3", "seeds": 2}
    record = crowdspan("train", "--json", **options).json()
    assert 0 < record["test"]["span"]["f1"] < 1
    assert "mean dev F1" in crowdspan("train", **options).out

    documents = test / "documents.jsonl"
    assert crowdspan("predict", model=model, documents=documents, output=predicted).status == 0
    files = {"documents": documents, "reference": test / "reference.jsonl", "predicted": predicted}
    assert crowdspan("score", "--json", **files).json()["span"] == record["test"]["span"]

    (model / "crf.json").write_text("{")
    assert "damaged" in crowdspan("predict", model=model, documents=documents, output=predicted).err
    refused = crowdspan("predict", model=documents, documents=documents, output=predicted)
    assert "unpack it" in refused.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": "epochs"}, "--set takes NAME=VALUE"),
        ({"set": "epoch=2"}, "there is no setting 'epoch'"),
        ({"set": "dropout=nan"}, "dropout must be from 0 to 0.9"),
        ({"vary": "epochs=1,x"}, "epochs must be a whole number, not 'x'"),
        ({"vary": "few_shot=10,100"}, "the train split has only 64 listings"),
        ({"seeds": 0}, "at least one seed"),
        ({"dev": "absent.conll"}, "absent.conll: there is no such file"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(crowdspan, splits, tmp_path, options, message):
    result = crowdspan("train", **{**splits, "output": tmp_path / "model", **options})
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert not (tmp_path / "model").exists()


def test_text_that_two_splits_share_is_pointed_out(crowdspan, splits, tmp_path):
    shared = splits["dev"]
    options = {"output": tmp_path / "model", "set": "iterations=1"}
    said = crowdspan("train", train=shared, dev=shared, test=shared, **options).err
    for repeat in "Train repeats 16 dev", "Train repeats 16 test", "Dev repeats 16 test":
        assert repeat in said


def test_a_consensus_brings_its_confidences(splits):
    span = {"start": 0, "end": 2, "label": "Drug", "confidence": 0.4}
    lines = [
        {"document": "train0", "spans": [span], "confidence": 0.7},
        {"document": "train1", "spans": [], "confidence": None},
    ]
    (splits["train"] / "reference.jsonl").write_text("\n".join(map(json.dumps, lines)))
    [example] = TrainingFiles().examples(splits["train"])
    assert (example.confidence, example.span_confidences) == (0.7, {Span(0, 2, "Drug"): 0.4})
    zipped = Path(shutil.make_archive(splits["train"], "zip", splits["train"].parent, "train"))
    assert TrainingFiles().examples(zipped) == [example]

    (splits["train"] / "reference.jsonl").write_text(json.dumps({**lines[0], "confidence": 70}))
    with pytest.raises(InputError, match=r"reference\.jsonl, line 1: .* from 0 to 1"):
        TrainingFiles().examples(splits["train"])


def test_without_torch_or_django_the_crf_trains_and_an_encoder_says_what_to_install(splits):
    script = "import sys; sys.modules.update(torch=None, django=None); import annotation_platform"
    script += ".cli.main as cli; cli.main()"
    files = [f"--{name}={path}" for name, path in splits.items()]

    def run(model):
        options = [*files, f"--model={model}", f"--output={splits['train'].parent / model}"]
        command = [sys.executable, "-c", script, "train", *options]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("crf").returncode == 0
    assert "an encoder needs torch: install crowdspan[training]" in run("bert").stderr
