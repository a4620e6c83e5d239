"""Each export, read back by the program that it is for."""

import csv
import io
import json
import shutil
import sys

import pytest

from annotation_platform.releases.exports import RELEASE_FORMATS, export_release
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_dataset
from tests.api.client import in_project
from tests.builders import make_listings, spans_of
from tests.releases.rows import make_awkward_release, make_release
from tests.review.rows import review


@pytest.fixture
def release(project):
    return make_awkward_release(project)


@pytest.fixture
def unpack(tmp_path):
    def saved(release, format_name, **part):
        export = export_release(release, format_name, **part)
        assert (export.losses.lost, export.losses.moved) == (0, 0)
        path = tmp_path / export.name
        path.write_bytes(b"".join(export.chunks))
        if path.suffix not in (".zip", ".gz"):
            return path
        shutil.unpack_archive(path, tmp_path / format_name)
        return tmp_path / format_name

    return saved


def held(release):
    """By id: the text, and its spans."""
    entries = release.entries.all()
    return {e.listing.external_id: (e.listing.text, places(e.spans)) for e in entries}


def places(spans):
    return sorted((span["start"], span["end"], span["label"]) for span in spans)


def squeezed(text, spans):
    """What tokens keep: the characters but for white space, and offsets that count only those."""

    def count(end):
        return len("".join(text[:end].split()))

    return "".join(text.split()), [
        (count(a), count(b), "_".join(name.split())) for a, b, name in spans
    ]


def from_tags(tokens, entities):
    ends = [len("".join(tokens[:count])) for count in range(len(tokens) + 1)]
    spans = [(ends[start], ends[end], label.replace(" ", "_")) for label, start, end in entities]
    return "".join(tokens), sorted(spans)


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_json_lines_hold_everything(release, unpack):
    rows = lines(unpack(release, "jsonl"))
    assert {row["id"]: (row["text"], places(row["spans"])) for row in rows} == held(release)
    assert [row["spans"] for row in rows] == [entry.spans for entry in release.entries.all()]
    assert [row["reviewed"] for row in rows] == [True] * 5 + [False]


@pytest.mark.parametrize(("name", "scheme"), [("conll", "IOB2"), ("conll-bilou", "BILOU")])
def test_seqeval_reads_conll(release, unpack, name, scheme):
    schemes, found = pytest.importorskip("seqeval.scheme"), []
    for path in unpack(release, name).iterdir():
        for block in path.read_text("utf-8").strip().split("\n\n"):
            tokens, tags = zip(*(line.split() for line in block.splitlines()), strict=True)
            entities = schemes.Tokens(list(tags), getattr(schemes, scheme)).entities
            found.append(from_tags(tokens, [(e.tag, e.start, e.end) for e in entities]))
    assert sorted(found) == sorted(squeezed(*row) for row in held(release).values())


@pytest.mark.slow
def test_datasets_loads_the_folder(release, unpack, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    datasets = pytest.importorskip("datasets")
    get_entities = pytest.importorskip("seqeval.metrics.sequence_labeling").get_entities
    loaded = datasets.load_dataset(str(unpack(release, "hugging-face")))
    assert loaded.num_rows == {"train": 4, "validation": 1, "test": 1}
    names = loaded["train"].features["ner_tags"].feature.names
    rows = {row["id"]: row for split in loaded.values() for row in split}
    for entry in release.entries.all():
        row = rows[entry.listing.external_id]
        assert (row["text"], row["spans"]) == (entry.listing.text, entry.spans)
        tagged = get_entities([names[tag] for tag in row["ner_tags"]])
        found = from_tags(row["tokens"], [(label, a, b + 1) for label, a, b in tagged])
        assert found == squeezed(row["text"], places(entry.spans))


@pytest.mark.slow
def test_spacy_reads_the_folder_as_a_corpus(release, unpack):
    spacy = pytest.importorskip("spacy")
    corpus = spacy.training.Corpus(unpack(release, "spacy"))
    docs = {
        e.reference.user_data["crowdspan"]["id"]: e.reference for e in corpus(spacy.blank("xx"))
    }
    for entry in release.entries.all():
        doc = docs[entry.listing.external_id]
        assert (doc.text, json.dumps(doc.user_data["spans"])) == (
            entry.listing.text,
            json.dumps(entry.spans),
        )
        for spans in (doc.ents, doc.spans["sc"]):
            assert [(s.start_char, s.end_char, s.label_) for s in spans] == places(entry.spans)


def test_brat_offsets_quote_their_text(release, unpack):
    folder, found = unpack(release, "brat"), {}
    shown = (folder / "visual.conf").read_text("utf-8").splitlines()
    labels = dict(line.split(" | ") for line in shown if " | " in line)
    for index in folder.glob("*/index.jsonl"):
        for row in lines(index):
            text, spans = (index.parent / f"{row['file']}.txt").read_bytes().decode(), []
            for line in (index.parent / f"{row['file']}.ann").read_text("utf-8").splitlines():
                if line.startswith("T"):
                    _, where, quote = line.split("\t")
                    kind, offsets = where.split(" ", 1)
                    pieces = [tuple(map(int, piece.split())) for piece in offsets.split(";")]
                    assert quote == " ".join(text[start:end] for start, end in pieces)
                    spans.append((pieces[0][0], pieces[-1][1], labels[kind]))
            found[row["id"]] = text, spans
    assert found == held(release)
    notes = "".join(path.read_text("utf-8") for path in folder.glob("*/*.ann"))
    assert all(kept in notes for kept in ("Optional T2", "alternative Drug", "confidence 0.66"))


@pytest.mark.parametrize(("name", "reader"), [("label-studio",) * 2, ("answers", "exchange")])
def test_our_own_readers_find_every_text_and_span(release, unpack, name, reader):
    data = read_dataset(unpack(release, name), reader)
    found = {key: (row.text, list(data.reference[key])) for key, row in data.documents.items()}
    assert found == held(release)


def test_csv_cells_stay_text_and_offsets_still_fit(release, unpack):
    folder = unpack(release, "csv")
    listings, spans = (
        list(csv.DictReader(io.StringIO((folder / name).read_bytes().decode("utf-8-sig"), "")))
        for name in ("listings.csv", "spans.csv")
    )
    assert not any(cell.startswith(tuple("=+-@")) for r in listings + spans for cell in r.values())
    found = {
        row["id"].removeprefix("'"): (
            row["text"][int(row["text_offset"]) :],
            [(int(s["start"]), int(s["end"]), s["label"]) for s in spans if s["id"] == row["id"]],
        )
        for row in listings
    }
    assert found == held(release)


def test_few_shot_subsets_nest_and_leave_dev_and_test_whole(release, unpack):
    small, large = (lines(unpack(release, "jsonl", shots=shots)) for shots in (1, 3))
    assert sorted(row["split"] for row in small) == ["dev", "test", "train"]
    assert (len(large), all(row in large for row in small)) == (5, True)
    with pytest.raises(InputError, match="1 to 4 listings"):
        export_release(release, "jsonl", shots=5)


def test_what_a_format_cannot_hold_is_said_before_the_download(client, project, lead):
    [listing] = make_listings(project, ["Pure MDMA pills"])
    review(listing, spans=spans_of(listing.text, "MDMA pills", "pills", "Pure "))
    path = f"releases/{make_release(project).pk}/export/?format="
    api = in_project(project, lead)
    said = {name: api.send("GET", path + name)["Crowdspan-Losses"] for name in RELEASE_FORMATS}
    assert said["conll"] == "1 span lost, 1 moved"
    whole = {name for name in said if said[name] == "0 spans lost, 0 moved"}
    assert whole == {"jsonl", "brat", "label-studio", "csv", "answers"}
    client.force_login(lead)
    assert "1 span lost" in client.get(f"/projects/{project.pk}/{path}conll").text
    assert b"B-Drug" in client.get(f"/projects/{project.pk}/{path}conll&anyway").getvalue()


def test_spacy_is_offered_only_where_it_is_installed(project, lead, client, monkeypatch):
    release = make_release(project)
    client.force_login(lead)
    page = f"/projects/{project.pk}/releases/{release.pk}/"
    assert 'value="spacy"' in client.get(page).text
    monkeypatch.setitem(sys.modules, "spacy", None)
    assert 'value="spacy"' not in client.get(page).text
    with pytest.raises(InputError, match=r"crowdspan\[spacy\]"):
        export_release(release, "spacy")
