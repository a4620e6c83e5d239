import json

import pytest

from annotation_platform.cli.convert import convert
from annotation_platform.spans.errors import InputError


def test_an_exported_consensus_keeps_its_spans(tmp_path):
    spans = [{"start": 5, "end": 9, "label": "Drug", "confidence": 0.5}]
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": "a", "text": "Pure MDMA", "spans": spans}))
    convert(tmp_path / "a.jsonl", "jsonl", "conll", tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text().split() == ["Pure", "O", "MDMA", "B-Drug"]


def test_the_answers_in_a_folder_are_never_emptied(tmp_path):
    (tmp_path / "a.conll").write_text("LSD B-Drug\n")
    (tmp_path / "answers.jsonl").write_text("{}\n")
    with pytest.raises(InputError, match="would be emptied"):
        convert(tmp_path / "a.conll", "conll", "exchange", tmp_path)
    assert not (tmp_path / "documents.jsonl").exists()
