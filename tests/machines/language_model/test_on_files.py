"""`crowdspan annotate`."""

import json

import pytest

from tests.machines.language_model.stand_in import KEY
from tests.stack.processes import free_port

TEXTS = ["Pure MDMA and more MDMA", "Nothing here", "LSD first. " + "Filler words. " * 20 + "MDMA"]


@pytest.fixture
def annotate(crowdspan, server, tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDSPAN_MODEL_KEY", KEY)
    (tmp_path / "guideline.md").write_text("Mark every drug.")
    lines = (json.dumps({"id": f"d{n}", "text": text}) + "\n" for n, text in enumerate(TEXTS))
    (tmp_path / "documents.jsonl").write_text("".join(lines))
    usual = {"labels": "Drug, Dose", "endpoint": server.endpoint, "model": "stand-in"}
    usual |= {"documents": tmp_path / "documents.jsonl", "guideline": tmp_path / "guideline.md"}
    usual |= {"output": tmp_path / "answers.jsonl", "passage-characters": 200}
    return lambda **options: crowdspan("annotate", **(usual | options))


def starts(tmp_path):
    lines = map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines())
    return {line["document"]: [span["start"] for span in line["spans"]] for line in lines}


def test_a_second_run_buys_only_what_is_missing(annotate, crowdspan, server, tmp_path):
    server.fault = lambda text: "refused" if text.endswith(". MDMA") else None
    first = annotate()
    assert first.status == 1
    assert "Refused: 1 ('d2')" in first.err
    assert starts(tmp_path) == {"d0": [5, 19], "d1": []}
    with (tmp_path / "answers.jsonl").open("a") as file:
        file.write('{"document": "d2", "wor')  # as a kill leaves it
    server.fault = lambda text: None
    assert annotate().status == annotate().status == 0
    assert starts(tmp_path) == {"d0": [5, 19], "d1": [], "d2": [0, 291]}
    assert len(server.billed) == 5
    assert "Filler" in json.loads(server.requests[-1]["messages"][1]["content"])["before"]
    files = {name: tmp_path / f"{name}.jsonl" for name in ("documents", "answers", "output")}
    assert crowdspan("aggregate", **files).status == 0


def test_no_file_of_other_making_is_added_to(annotate, tmp_path):
    assert annotate().status == 0
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    others = {"model": "other"}, {"labels": "Drug"}, {"output": tmp_path / "documents.jsonl"}
    for options in (*others, {"output": tmp_path / "guideline.md"}):
        assert "name a new output" in annotate(**options).err
    assert {path: path.read_bytes() for path in before} == before


def test_a_wrong_key_or_address_stops_at_once(annotate, server, monkeypatch):
    assert "cannot be reached" in annotate(endpoint=f"http://127.0.0.1:{free_port()}").err
    assert "HTTP 404" in annotate(endpoint=f"{server.endpoint}/wrong").err
    monkeypatch.setenv("CROWDSPAN_MODEL_KEY", "s3cret")
    result = annotate()
    assert "does not accept the key" in result.err
    assert "s3cret" not in result.err


def test_a_model_does_not_count_in_the_agreement_of_people(annotate, crowdspan, tmp_path):
    annotate()
    with (tmp_path / "answers.jsonl").open("a") as file:
        for worker in ("w1", "w2"):
            spans = [{"start": 0, "end": 4, "label": "Drug"}]
            print(json.dumps({"document": "d0", "worker": worker, "spans": spans}), file=file)
    files = {name: tmp_path / f"{name}.jsonl" for name in ("documents", "answers")}
    result = crowdspan("agreement", "--json", **files)
    assert result.json()["span"]["f1_micro"] == 1
    assert "Left out 3 answers of machines" in result.err
