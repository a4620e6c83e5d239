import json
import subprocess
import sys
from pathlib import Path

import pytest

from annotation_platform.cli.main import COMMAND_NAMES

DOCS = Path(__file__).resolve().parents[2] / "docs"
DRUG = {"start": 4, "end": 8, "label": "Drug"}


def write(path, *lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.fixture
def files(tmp_path):
    documents = [{"id": "d1", "text": "Buy MDMA now"}, {"id": "d2", "text": "Buy weed"}]
    answers = [{"document": "d1", "worker": name, "spans": [DRUG]} for name in ("p", "q\x1b[2J")]
    return {
        "documents": write(tmp_path / "documents.jsonl", *documents),
        "answers": write(tmp_path / "answers.jsonl", *answers),
    }


def test_aggregate_writes_a_line_for_every_document(crowdspan, files, tmp_path):
    output = tmp_path / "out.jsonl"
    result = crowdspan("aggregate", **files, method="majority", output=output)
    assert (result.status, result.out) == (0, "")
    assert "1 document had no answer" in result.err
    assert [json.loads(line) for line in output.read_text().splitlines()] == [
        {"document": "d1", "spans": [{**DRUG, "confidence": 1}], "confidence": 1},
        {"document": "d2", "spans": [], "confidence": None},
    ]


def test_aggregate_marks_what_only_machines_answered(crowdspan, files, tmp_path):
    tagger = {"worker": "tagger", "machine": True, "spans": [DRUG]}
    by_person = {"document": "d1", "worker": "p", "spans": []}
    write(files["answers"], by_person, *(tagger | {"document": key} for key in ("d1", "d2")))
    output = tmp_path / "out.jsonl"
    assert "No person has read 1 document" in crowdspan("aggregate", **files, output=output).err
    lines = map(json.loads, output.read_text().splitlines())
    assert [line.get("model_labelled") for line in lines] == [None, True]


def test_aggregate_never_replaces_its_input(crowdspan, files):
    before = files["answers"].read_bytes()
    assert crowdspan("aggregate", **files, output=files["answers"]).status == 1
    assert files["answers"].read_bytes() == before


def test_agreement_prints_three_levels_unless_asked_for_details(crowdspan, files):
    perfect = {"f1_micro": 1, "f1_macro": 1, "kappa": 1}
    levels = dict.fromkeys(("character", "token", "span"), perfect)
    overall = perfect | {"alpha": 1, "f1_micro_interval": None, "alpha_interval": None}
    assert crowdspan("agreement", "--json", **files).json() == dict.fromkeys(levels, overall)
    assert crowdspan("agreement", "--json", "--details", **files).json()["labels"]["Drug"] == levels


def test_a_table_spells_out_terminal_codes(crowdspan, files):
    table = crowdspan("agreement", "--details", **files).out
    assert "character    1.0000    1.0000  1.0000  almost perfect" in table
    assert r"q\x1b[2J" in table


def test_an_undefined_figure_is_a_dash(crowdspan, files):
    write(files["answers"])
    result = crowdspan("agreement", "--details", **files)
    assert result.out.splitlines()[1].split() == ["character", *"-" * 7]
    assert "nothing to compare" in result.err


def test_score_reports_missing_documents_and_ignores_others(crowdspan, files, tmp_path):
    d1, d2, other = ({"document": key, "spans": [DRUG]} for key in ("d1", "d2", "other"))
    options = {
        "documents": files["documents"],
        "reference": write(tmp_path / "reference.jsonl", d1, d2),
        "predicted": write(tmp_path / "predicted.jsonl", d1, other),
    }
    result = crowdspan("score", "--json", **options)
    span = {"precision": 1, "recall": 0.5, "f1": 2 / 3, "tp": 1, "fp": 0, "fn": 1}
    levels = {"span": span, "character": {**span, "tp": 4, "fn": 4}}
    assert result.json() == {**levels, "labels": {"Drug": levels}}
    assert "lacks 1 document of the reference, such as 'd2'" in result.err
    first_row = crowdspan("score", **options).out.splitlines()[1]
    assert first_row.split() == ["(all)", "span", "1.0000", "0.5000", "0.6667", "1", "0", "1"]


def test_bad_input_is_one_line_with_file_line_and_cause(crowdspan, files):
    with files["answers"].open("a") as file:
        print(
            json.dumps({"document": "d1", "worker": "r", "spans": [DRUG | {"end": 99}]}), file=file
        )
    status, out, err = crowdspan("agreement", **files)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "answers.jsonl, line 3: document 'd1': span 4-99 lies outside the text" in err
    result = crowdspan("agreement", "--skip-bad", "--json", **files)
    assert result.json()["reading"]["answers_left_out"] == 1
    assert "answers.jsonl, line 3" in result.err


def test_a_missing_file_is_one_line(crowdspan, files):
    files["documents"].unlink()
    status, _, err = crowdspan("agreement", **files)
    assert (status, err.count("\n")) == (1, 1)
    assert "documents.jsonl" in err


def test_a_file_command_starts_without_django(files, tmp_path):
    options = [f"--{name}={path}" for name, path in {**files, "output": tmp_path / "o"}.items()]
    command = [sys.executable, "-X", "importtime", "-m", "annotation_platform", "aggregate"]
    log = subprocess.run([*command, *options], capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"django", "celery", "sklearn"}


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_every_command_has_help_and_is_documented(crowdspan, name):
    usage = "'crowdspan manage help" if name == "manage" else f"Usage: crowdspan {name}"
    assert usage in crowdspan(name, "--help").out  # Django answers for `manage`
    assert any(f"crowdspan {name}" in page.read_text("utf-8") for page in DOCS.rglob("*.md"))
