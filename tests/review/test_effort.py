import pytest

from annotation_platform.guidelines.drafts import edit_draft
from annotation_platform.guidelines.versions import publish_draft
from tests.api.client import in_project
from tests.builders import make_listings, make_machine, spans_of
from tests.review.rows import make_queue, review, review_as_served

SHARES = ("characters_added", "characters_deleted", "spans_added", "spans_deleted")


@pytest.fixture
def api(project, lead):
    """The consensus is MDMA and LSD. One review keeps it; one widens LSD and adds a dose."""
    [kept] = make_queue(project, ["MDMA or LSD"])
    review_as_served(kept, spans_of(kept.text, "MDMA", "LSD"))
    edit_draft(project, lead, short_text="Mark doses too.")
    publish_draft(project, lead, reason="Doses")
    [changed] = make_queue(project, ["MDMA, LSD25, 1 g"])
    dose = spans_of(changed.text, "1 g", label="Dose")
    review_as_served(changed, spans_of(changed.text, "MDMA", "LSD25") + dose)
    review(make_listings(project, ["Hash"])[0], "Hash")
    return in_project(project, lead)


def shares(effort):
    return [effort[name] for name in SHARES]


def test_effort_worked_out_by_hand(api):
    report = api.get("reviews/effort/")
    assert shares(report["overall"]) == pytest.approx([5 / 19, 0, 2 / 5, 1 / 4])
    assert (report["overall"]["reviews"], report["without_consensus"]) == (2, 1)
    for table in ("batches", "guidelines"):
        first, second = (shares(row["effort"]) for row in report[table])
        assert (first, second) == ([0, 0, 0, 0], pytest.approx([5 / 12, 0, 2 / 3, 1 / 2]))
    assert {row["name"]: shares(row["effort"]) for row in report["labels"]} == {
        "Drug": [2 / 16, 0, 1 / 4, 1 / 4],
        "Dose": [1, None, 1, None],
    }


def test_a_machine_has_a_row_only_if_it_votes(api, project):
    machine = make_machine(project, "MDMA, Drug")
    assert machine.batch_id not in [row["id"] for row in api.get("reviews/effort/")["batches"]]
    api.create("consensus/", {"batches": [machine.batch_id]})
    assert machine.batch_id in [row["id"] for row in api.get("reviews/effort/")["batches"]]


def test_a_correction_is_still_measured_against_the_consensus(api, project):
    review(project.listings.get(text="MDMA or LSD"), "MDMA")
    assert shares(api.get("reviews/effort/")["batches"][0]["effort"]) == [0, 3 / 7, 0, 1 / 2]


def test_an_annotator_is_scored_against_the_closest_accepted_version(api, project):
    listing = project.listings.get(text__contains="LSD25")
    score = f"annotators/{listing.answers.first().annotator_id}/expert-score/"
    assert api.get(score)["span"]["f1"] == pytest.approx(2 / 5)
    [wide] = spans_of(listing.text, "LSD25")
    either = wide | {"alternatives": spans_of(listing.text, "LSD")}
    review(listing, spans=[*spans_of(listing.text, "MDMA"), either])
    assert api.get(score)["span"]["f1"] == 1
