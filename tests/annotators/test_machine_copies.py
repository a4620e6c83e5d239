"""On the site, someone who repeats a machine is flagged, shares its vote, and loses nothing."""

from django.urls import reverse

from annotation_platform.consensus.annotators import machine_copiers
from annotation_platform.crowd.models import Answer
from tests.api.client import in_project
from tests.builders import (
    import_exchange,
    make_annotator,
    make_machine,
    settle,
    spans_of,
    work,
)
from tests.machines.rows import consensus_of, pre_annotated_batch, words

TEXTS = [f"LSD from <b>town{number}</b>" for number in range(10)]
TOWNS = [f"town{number}" for number in range(10)]
TERMS = "\n".join(f"{term}, Drug" for term in ["LSD", *TOWNS])


def imported_crowd(project):
    """Two honest people, and three who also mark what the term list wrongly does."""
    marking = {"h1": [], "h2": [], "c1": TOWNS, "c2": TOWNS, "c3": TOWNS}
    answers = [
        {"document": f"d{number}", "worker": name, "spans": spans_of(text, "LSD", *more)}
        for number, text in enumerate(TEXTS)
        for name, more in marking.items()
    ]
    documents = [{"id": f"d{number}", "text": text} for number, text in enumerate(TEXTS)]
    return import_exchange(project, documents, answers)


def test_a_machine_that_answers_later_shows_its_copiers(project, lead, client):
    consensus = consensus_of(imported_crowd(project), method="weighted")
    settle()
    assert words(consensus.results.first().spans, TEXTS[0]) == ["LSD", "town0"]
    machine = make_machine(project, TERMS, name="<i>Towns")
    settle()

    assert words(consensus.results.first().spans, TEXTS[0]) == ["LSD"]
    assert Answer.objects.counted().count() == Answer.objects.count()
    flags = {
        row["name"]: (row["id"], flag)
        for row in in_project(project, lead).rows("annotators/")
        for flag in (row["figures"] or {}).get("flags", ())
        if flag["sign"] == "machine"
    }
    assert flags.keys() == {"c1", "c2", "c3"}
    pk, flag = flags["c1"]
    assert (flag["count"], flag["chances"], flag["partner"]) == (10, 10, machine.annotator_id)
    client.force_login(lead)
    page = client.get(reverse("annotator", args=[project.pk, pk])).text
    assert "repeated 10 of 10 rare mistakes of the machine <bdi>&lt;i&gt;Towns</bdi>" in page
    assert "“<bdi>town3</bdi>” as Drug" in page
    assert "repeats a machine" in client.get(reverse("annotators", args=[project.pk])).text


def test_leaving_pre_annotated_spans_is_no_copying_of_any_machine(project):
    batch = pre_annotated_batch(project, TERMS, TEXTS, answers_wanted=3, listings_per_hit=10)
    make_machine(project, TERMS)
    for marking in ["LSD", "from"], ["LSD", "from"], ["LSD", *TOWNS]:
        work(batch, make_annotator(project), marking)
    settle()
    assert batch.answers.count() == 30
    assert machine_copiers(project.pk) == set()
