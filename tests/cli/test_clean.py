import json

import pytest

TABLE = """Export of May
ID;Description;Vendor
1;Pure MDMA from DrGreen420, 0.5g for $20. Mail bob@example.org;DrGreen420
2;Pure MDMA from DrGreen420, 0.5g for $20. Mail bob@example.org;DrGreen420
3;;DrGreen420
4;Hash;Alice
1;Two tabs of LSD, sent on the day of your order;Alice
"""


@pytest.fixture
def clean(crowdspan, tmp_path):
    def run(*arguments, table=TABLE, name="in.csv"):
        (tmp_path / name).write_text(table, encoding="utf-8")
        output = tmp_path / "documents.jsonl"
        result = crowdspan("clean", tmp_path / name, "--json", *arguments, output=output)
        return result, output.read_text(encoding="utf-8") if output.exists() else None

    return run


def test_every_row_is_kept_or_counted(clean):
    result, written = clean("--text-column", "description")
    report = result.json()
    dropped = {step["name"]: step["dropped"] for step in report["steps"] if step["dropped"]}
    assert (report["read"], report["kept"]) == (5, 2)
    assert dropped == {"empty": 1, "exact_duplicates": 1, "length": 1}
    first, second = map(json.loads, written.splitlines())
    assert (first["id"], second["id"]) == ("1", "1~5")
    assert first["text"].startswith(f"Pure MDMA from {first['metadata']['Vendor']}, 0.5g for $20.")
    assert not any(name in written for name in ("DrGreen", "Alice", "example.org"))


def test_only_a_key_makes_runs_agree(clean, monkeypatch):
    assert clean()[1] != clean()[1]
    monkeypatch.setenv("CROWDSPAN_PSEUDONYM_KEY", "secret")
    assert clean()[1] == clean("--key", "secret")[1] != clean("--key", "other")[1]


def test_the_output_is_clean_already(clean):
    _, once = clean()
    assert clean(table=once, name="in.jsonl")[1] == once


def test_steps_can_be_switched_off(clean):
    off = ["--no-exact-duplicates", "--keep-emails", "--vendor-column", "", "--languages", ""]
    result, written = clean(*off, "--min-length", 0, "--prefix-length", 0, "--similarity", 0)
    assert result.json()["kept"] == 4
    assert written.count("DrGreen420, 0.5g for $20. Mail bob@example.org") == 2


def test_a_broken_row_is_named_and_a_mostly_broken_table_is_refused(clean):
    result, written = clean(table=TABLE + "6;one;too;many\n" * 6)
    assert (result.status, written) == (1, None)
    assert "in.csv, line 8: the header has 3 cells" in result.err
    result, written = clean(table=TABLE + "6;one;too;many\n")
    assert (result.json()["kept"], written.count("\n")) == (2, 2)
    assert "in.csv, line 8: the header has 3 cells" in result.err


def test_a_table_in_a_named_encoding(crowdspan, tmp_path):
    text = "Thé vert du printemps, en boîte, 5 €"
    (tmp_path / "in.csv").write_text(f'text\n"{text}"\n', "windows-1252")
    crowdspan("clean", tmp_path / "in.csv", encoding="windows-1252", output=tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text("utf-8"))["text"] == text


def test_long_and_foreign_texts_go_only_by_choice(clean):
    german = "Frische Ware aus Deutschland und sehr schneller Versand"
    table = f"text\n{german}\n{'We have the tea that you want. ' * 100}\n"
    assert clean(table=table)[0].json()["kept"] == 2
    assert clean("--preset", "thesis", table=table)[0].json()["kept"] == 0
    assert clean("--preset", "thesis", "--languages", "", table=table)[0].json()["kept"] == 1
    assert "choose standard or thesis" in clean("--preset", "paper")[0].err


def test_values_are_listed_in_a_file_and_can_be_kept_or_removed(clean, tmp_path):
    table = "text\nAsk for 41555173 or write to help@example.org about the tea\n"
    result, _ = clean("--values", tmp_path / "values.jsonl", table=table)
    lines = map(json.loads, (tmp_path / "values.jsonl").read_text(encoding="utf-8").splitlines())
    listed = [(line["kind"], line["value"]) for line in lines]
    assert listed == [("suspect", "41555173"), ("email", "help@example.org")]
    assert "still look like a contact: 1" in result.err
    _, written = clean("--keep", "help@example.org", "--remove", "41555173", table=table)
    assert ("help@example.org" in written, "41555173" in written) == (True, False)


@pytest.mark.parametrize("name", ["in.csv", "documents.jsonl"])
def test_the_values_overwrite_neither_input_nor_output(clean, tmp_path, name):
    result, written = clean("--values", tmp_path / name)
    assert (result.status, written) == (1, None)
