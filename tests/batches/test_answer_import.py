import json
from unittest.mock import Mock

from django.core.files.base import ContentFile

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.batches import imported_batches
from annotation_platform.crowd.batches.answer_import import start_answer_import
from annotation_platform.crowd.batches.progress import batch_progress
from annotation_platform.crowd.models import Answer
from annotation_platform.db.chunks import CHUNK_SIZE
from tests.api.client import in_project
from tests.builders import lead_of, make_listings, run_jobs, spans_of
from tests.machines.rows import consensus_of
from tests.releases.rows import exported_answers, make_release
from tests.shared_data import shared

TEXT = "Pure MDMA and LSD"


def import_files(project, format_name, files, **options):
    uploads = [ContentFile(content, name=name) for name, content in files.items()]
    source = start_answer_import(
        project, lead_of(project), uploads, format_name=format_name, **options
    )
    run_jobs()
    return project.imports.get(pk=source.pk)


def exchange(*pairs, text=TEXT, **more):
    files = {
        "documents": [{"id": "d1", "text": text}],
        "answers": [{"document": "d1", "worker": who, "spans": spans} for who, spans in pairs],
    }
    return {
        f"{name}.jsonl": "\n".join(map(json.dumps, rows)).encode()
        for name, rows in (files | more).items()
    }


def test_the_mturk_batch_comes_in_whole_and_once(project):
    files = {"results.csv": (shared("mturk-batch") / "batch-results.csv").read_bytes()}
    result = import_files(project, "mturk-csv", files).result
    assert (result["listings"], result["answers"], result["spans"]) == (60, 180, 712)
    assert batch_progress(project.batches.get()).answered == 180
    again = import_files(project, "mturk-csv", files).result
    assert (again["listings"], again["answers"], again["duplicates"]) == (0, 0, 180)
    assert project.batches.count() == 1


def test_a_longer_file_adds_to_the_same_batch(project):
    first = ("w1", spans_of(TEXT, "MDMA"))
    import_files(project, "exchange", exchange(first))
    result = import_files(project, "exchange", exchange(first, ("w2", []))).result
    assert (result["answers"], result["duplicates"]) == (1, 1)
    assert batch_progress(project.batches.get()).answered == 2


def test_only_an_annotators_latest_answer_counts(project):
    import_files(project, "exchange", exchange(("w1", []), ("w1", spans_of(TEXT, "LSD"))))
    assert Answer.objects.count() == 2
    assert Answer.objects.counted().get().spans == spans_of(TEXT, "LSD")


def test_the_reference_is_kept_apart_and_new_labels_are_added(project):
    reference = [{"document": "d1", "spans": spans_of(TEXT, "Pure", label="Purity")}]
    import_files(project, "exchange", exchange(("w1", []), reference=reference))
    kinds = [batch.answers.get().annotator.kind for batch in project.batches.order_by("id")]
    assert kinds == ["crowd", "expert"]
    assert project.labels.filter(name="Purity").exists()


def test_a_bad_answer_is_left_out_and_a_mostly_bad_file_is_refused(project):
    beyond = [{"start": 0, "end": 99, "label": "Drug"}]
    answers = [("w1", []), ("w2", beyond), ("w3", beyond)]
    source = import_files(project, "exchange", exchange(*answers))
    assert "answers.jsonl, line 2" in source.job.error
    assert not Listing.including_staged.exists()
    assert not project.batches.exists()

    source = import_files(project, "exchange", exchange(*answers[:2]))
    [finding] = source.report["findings"]
    assert (finding["effect"], finding["places"][0]["line"]) == ("left out", 2)
    assert project.batches.get().answers.count() == 1


def test_answers_find_their_listing_by_text_and_never_by_id_alone(project):
    [listing] = make_listings(project, [{"id": "d1", "text": "Another text"}])
    for _ in range(2):
        import_files(project, "exchange", exchange(("w1", spans_of(TEXT, "LSD"))))
    assert Answer.objects.get().listing.text == TEXT
    import_files(project, "conll", {"x.conll": b"Another O\ntext B-Drug\n"})
    assert listing.answers.get().spans == spans_of(listing.text, "text")
    assert project.listings.count() == 2


def test_files_of_two_people_meet_in_one_batch(project):
    import_files(project, "conll", {"a.conll": b"LSD B-Drug\n"}, annotator="a")
    batch = project.batches.get()
    import_files(project, "conll", {"b.conll": b"LSD O\n"}, annotator="b", batch=batch)
    assert batch.entries.get().answered == 2


def test_a_second_round_that_shares_an_answer_is_a_batch_of_its_own(project):
    import_files(project, "exchange", exchange(("w1", []), ("w2", [])))
    import_files(project, "exchange", exchange(("w1", []), ("w2", spans_of(TEXT, "LSD"))))
    assert [batch.answers.counted().count() for batch in project.batches.all()] == [2, 2]


def test_an_older_file_does_not_overturn_a_rejection(project):
    rejected = [{"document": "d1", "worker": "w1", "spans": [], "rejected": True}]
    for files in (exchange(("w1", [])), exchange(answers=rejected), exchange(("w1", []))):
        import_files(project, "exchange", files)
    assert Answer.objects.get().rejected


def test_one_persons_label_studio_export_keeps_their_name(project):
    task = {"id": 1, "data": {"text": TEXT}, "annotations": [{"completed_by": 7, "result": []}]}
    import_files(project, "label-studio", {"export.json": json.dumps([task]).encode()})
    assert "7" in str(Answer.objects.get().annotator)


def test_a_file_of_several_chunks_is_stored_as_it_was_read(project):
    texts = {f"d{n}": f"LSD 🙂\r\n\u2028{n % CHUNK_SIZE}" for n in range(CHUNK_SIZE + 2)}
    [known] = make_listings(project, [{"id": f"d{CHUNK_SIZE}", "text": texts["d0"]}])
    documents = [{"id": k, "text": t, "title": "%s", "tags": [k, 1.5]} for k, t in texts.items()]
    spans = spans_of(texts["d0"], "LSD")
    answers = [{"document": key, "worker": "w", "spans": spans, "comment": key} for key in texts]
    files = exchange(documents=documents, answers=answers[::-1])
    assert import_files(project, "exchange", files).result["listings"] == len(texts) - 1

    stored = Answer.objects.values_list("comment", "listing__external_id", "listing__text", "spans")
    assert list(stored) == [(key, key, text, spans) for key, text in reversed(texts.items())]
    assert known.answers.get().comment == known.external_id
    first = project.listings.get(external_id="d0")
    assert (first.title, first.metadata, first.length) == ("%s", {"tags": ["d0", 1.5]}, 9)
    assert batch_progress(project.batches.get()).answered == len(texts)
    assert import_files(project, "exchange", files).result["duplicates"] == len(texts)


def test_answers_that_lie_far_apart_in_the_file_meet_at_their_listing(project, monkeypatch):
    monkeypatch.setattr(imported_batches, "_LISTINGS_AT_ONCE", 2)
    documents = [{"id": f"d{n}", "text": f"{TEXT} {n}"} for n in range(5)]
    rounds = [
        {"worker": "w1", "spans": []},
        {"worker": "w2", "spans": [], "rejected": True},
        {"worker": "w1", "spans": spans_of(TEXT, "LSD"), "seconds": 1.5},
        {"worker": "w3", "spans": []},
    ]
    answers = [{"document": document["id"], **line} for line in rounds for document in documents]
    for given, new, counted in [(15, 15, 1), (20, 5, 2), (20, 0, 2)]:
        files = exchange(documents=documents, answers=answers[:given])
        result = import_files(project, "exchange", files).result
        assert (result["answers"], result["duplicates"]) == (new, given - new)
        entries = project.batches.get().entries.values_list("wanted", "answered")
        assert list(entries) == [(counted, counted)] * 5
    latest = Answer.objects.counted().filter(annotator__identity__key="w1")
    assert list(latest.values_list("spans", "seconds")) == [(spans_of(TEXT, "LSD"), 1.5)] * 5


def test_a_failure_while_storing_leaves_nothing(project, monkeypatch):
    monkeypatch.setattr(imported_batches.slots, "note_changed_answers", Mock(side_effect=OSError))
    source = import_files(project, "exchange", exchange(("w1", spans_of(TEXT, "LSD"))))
    assert source.state == "failed"
    assert not Listing.including_staged.exists()
    assert not project.batches.exists()
    assert not project.annotators.exists()


def test_a_named_annotator_takes_a_label_studio_export_as_their_own(project):
    value = {"start": 0, "end": 4, "labels": ["Purity"]}
    task = {"data": {"text": TEXT}, "annotations": [{"result": [{"value": value}]}]}
    files = {"export.json": json.dumps([task]).encode()}
    import_files(project, "label-studio", files, annotator="Ann")
    answer = Answer.objects.get()
    assert (answer.annotator.identity.name, answer.annotator.kind) == ("Ann", "expert")
    assert answer.spans == spans_of(TEXT, "Pure", label="Purity")
    assert project.labels.filter(name="Purity").exists()


def test_a_machines_quotes_and_confidences_are_stored_served_and_exported(project, lead):
    spans = [{"text": "lsd", "label": "Drug", "confidence": 0.75}, {"text": "X", "label": "Drug"}]
    line = {"document": "d1", "worker": "model", "machine": True, "spans": spans}
    source = import_files(project, "exchange", exchange(answers=[line]))
    expected = [spans_of(TEXT, "LSD")[0] | {"confidence": 0.75}]
    assert source.report["spans_lost"] == 1
    assert Answer.objects.get().annotator.kind == "machine"
    assert in_project(project, lead).get("answers/")["results"][0]["spans"] == expected
    assert import_files(project, "exchange", exchange(answers=[line])).result["duplicates"] == 1

    consensus = consensus_of(project.batches.get())
    [exported] = exported_answers(make_release(project, consensus=consensus.pk, min_confidence=0))
    assert (exported["spans"], exported["machine"]) == (expected, True)
