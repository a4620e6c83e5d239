"""doccano, Prodigy, SageMaker and spaCy's JSON."""

import pytest

from annotation_platform.spans.errors import InputError
from tests.spans.formats.files import answered, found, marked, texts
from tests.spans.formats.test_readers import TEXT, XANAX

TEA, GREEN = {"start": 6, "end": 9, "label": "Drink"}, {"start": 0, "end": 5, "label": "Colour"}


def member(*has_span):
    return tuple(
        {"id": number, "text": "Green tea", "label": [[6, 9, "Drink"]] * marks}
        for number, marks in enumerate(has_span, 1)
    )


def prodigy_task(*spans, text="Green tea", answer="accept", **more):
    return {"text": text, "spans": list(spans), "answer": answer, **more}


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[6, 11, "Drug"]], "Comments": []},
        {"labels": [[7, 12, "Drug"]]},
        {"entities": [{"id": 1, "start_offset": 6, "end_offset": 11, "label": "Drug"}]},
    ],
)
def test_doccano_forms(read, spans):
    line = {"id": 1, "text": TEXT, **spans}
    assert read("doccano", line).reference == read("doccano", [line]).reference == {"1": XANAX}


def test_only_doccano_members_who_worked_vote_and_only_where_they_came(read_zip):
    files = {"boss.jsonl": member(0, 0, 0), "v.jsonl": member(1, 1, 0), "w.jsonl": member(1, 0, 0)}
    dataset = read_zip("doccano", files)
    assert [(a.annotator, a.document, len(a.spans)) for a in dataset.answers] == [
        ("v", "1", 1), ("v", "2", 1), ("w", "1", 1), ("w", "2", 0),
    ]  # fmt: skip
    assert (found(dataset, "nothing at all"), found(dataset, "after the last")) == (
        [1, 2, 3],
        [3, 3],
    )


def test_doccanos_unknown_file_holds_documents_that_nobody_annotated(read_zip):
    dataset = read_zip("doccano", {"unknown.jsonl": member(0, 0)[:1], "v.jsonl": member(1, 1)[1:]})
    assert (len(dataset.documents), list(dataset.reference)) == (2, ["2"])


def test_a_long_run_of_empty_lists_shows_where_the_work_stopped(read):
    assert len(read("doccano", member(1, 0, 1, 0)).reference) == 4
    assert len(read("doccano", member(1, 0, 1, *[0] * 20)).reference) == 3


def test_doccanos_relations_are_counted(read):
    line = {"text": "Green tea", "entities": [TEA], "relations": [{"from_id": 1, "to_id": 1}]}
    assert found(read("doccano", line), "relations") == [1]


def test_only_prodigys_accepted_tasks_are_answers(read):
    tasks = (
        prodigy_task(TEA, meta={"shop": "A"}, _input_hash=1, tokens=[]),
        prodigy_task(TEA, text="Black tea", answer="reject"),
        prodigy_task(TEA, text="White tea", answer="ignore"),
        {"text": "Thank you", "answer": "accept"},
        prodigy_task(TEA, text="Other tea", _view_id="ner"),
        prodigy_task(text=" "),
    )
    dataset = read("prodigy", tasks)
    assert dataset.reference == {"in-1": ((6, 9, "Drink"),), "in-4": ()}
    assert dataset.documents["in-1"].metadata == {"shop": "A"}
    kinds = ("reject", "ignore", "yes or no", "without text")
    assert [found(dataset, kind) for kind in kinds] == [[2], [3], [5], [6]]


def test_prodigys_annotators_share_a_document(read):
    tasks = (
        prodigy_task(TEA, _annotator_id="v"),
        prodigy_task(TEA | {"start": 0}, _session_id="w"),
        prodigy_task(GREEN, _annotator_id="v"),
        prodigy_task(TEA, _session_id="w"),
    )
    dataset = read("prodigy", tasks)
    assert texts(dataset) == ["Green tea"]
    assert answered(dataset) == [
        ("v", [("Green", "Colour"), ("tea", "Drink")]),
        ("w", [("tea", "Drink")]),
    ]
    assert (found(dataset, "joined"), found(dataset, "again")) == ([3], [4])


def test_a_prodigy_review_is_the_reference(read):
    versions = [prodigy_task(TEA, sessions=["u", "v"]), prodigy_task(sessions=["w"])]
    dataset = read("prodigy", (prodigy_task(TEA, _view_id="review", versions=versions),))
    assert marked(dataset) == [("tea", "Drink")]
    assert [(name, len(spans)) for name, spans in answered(dataset)] == [
        ("u", 1),
        ("v", 1),
        ("w", 0),
    ]


def test_sagemaker(read):
    job = {"annotations": {"entities": [{"startOffset": 7, "endOffset": 12, "label": "Drug"}]}}
    about = {"entities": [{"confidence": 0.9}], "human-annotated": "yes"}
    lines = (
        {"source": TEXT, "first": job, "first-metadata": about},
        {"source": "Not done", "first-metadata": {"failure-reason": "Task expired"}},
        {"source-ref": "s3://bucket/a.txt", "first": job},
    )
    dataset = read("sagemaker", lines)
    assert (dataset.reference, dataset.documents["in-1"].metadata) == ({"in-1": XANAX}, {})
    assert (found(dataset, "failed"), found(dataset, "cannot be read")) == ([2], [3])
    adjusted = read("sagemaker", (lines[0] | {"second": {"annotations": {"entities": []}}},))
    assert answered(adjusted) == [("first", [("Xanax", "Drug")]), ("second", [])]


def test_what_spacy_writes_as_json(read):
    from spacy.tokens import Doc
    from spacy.training import docs_to_json
    from spacy.vocab import Vocab

    words, tags = ["😀", "Earl", "Grey", "!"], ["O", "B-Tea", "I-Tea", "O"]
    doc = Doc(Vocab(), words, [True, True, False, False], ents=tags, sent_starts=[1, -1, -1, -1])
    pair = [doc.text, {"entities": [[2, 11, "Tea"]]}]
    tags_only = docs_to_json(doc)
    del tags_only["paragraphs"][0]["entities"]
    forms = [(doc.to_json(),), [docs_to_json(doc)], [tags_only], [pair], (pair,)]
    for content in [*forms, {"classes": ["Tea"], "annotations": [None, pair]}]:
        dataset = read("spacy-json", content)
        assert (texts(dataset), marked(dataset)) == ([doc.text], [("Earl Grey", "Tea")])
    assert read("spacy-json", (Doc(Vocab(), words).to_json(),)).reference == {}
    tags_only["paragraphs"][0]["sentences"][0]["tokens"][0]["ner"] = "-"
    with pytest.raises(InputError, match="unknown entity tag"):
        read("spacy-json", [tags_only])
