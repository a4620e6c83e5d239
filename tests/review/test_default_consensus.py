import pytest

from annotation_platform.consensus.aggregation import create_consensus, delete_consensus
from annotation_platform.review.queue import choose_consensus, review_consensus
from annotation_platform.review.serving import review_item
from annotation_platform.review.withdrawing import withdraw_review
from tests.api.client import in_project
from tests.builders import lead_of, make_batch, make_gold, make_listings, make_machine, settle, work
from tests.review.rows import make_queue, review


def consensus_of(*batches, **options):
    project = batches[0].project
    consensus = create_consensus(project, lead_of(project), batches=batches, **options)
    settle()
    return consensus


@pytest.fixture
def listings(project):
    return make_queue(project, ["MDMA", "LSD, hash"])


@pytest.fixture
def crowd(project, listings):
    return project.batches.get()


@pytest.fixture
def served(project, crowd):
    return consensus_of(crowd)


def small_batch(project):
    batch = make_batch(project, ["More LSD"], quiz_questions=0)
    work(batch)
    return batch


def machine_on_more_listings(project):
    make_listings(project, [f"hash {number}" for number in range(9)])
    make_gold(project, 1)
    return make_machine(project, "hash, Drug").batch


@pytest.mark.parametrize("batch", [machine_on_more_listings, small_batch, make_batch])
def test_a_machine_a_small_batch_or_an_empty_one_does_not_take_over(project, served, batch):
    consensus_of(batch(project))
    assert review_consensus(project) == served


def test_another_method_or_a_part_of_the_batches_does_not_take_over(client, project, crowd, served):
    consensus_of(crowd, method="union")
    assert review_consensus(project) == served
    whole = consensus_of(crowd, small_batch(project))
    consensus_of(crowd, name="A part")
    assert review_consensus(project) == whole
    client.force_login(lead_of(project))
    page = client.get(f"/projects/{project.pk}/review/").text
    assert "A part</a> has not taken the queue over" in page


def test_more_answers_take_over(project, crowd, served):
    assert review_consensus(project) == served  # the default method, after a majority vote
    with_machine = consensus_of(crowd, make_machine(project, "hash, Drug").batch)
    assert review_consensus(project) == with_machine
    make_queue(project, ["a MDMA", "b MDMA", "c MDMA"])
    assert review_consensus(project) == project.consensuses.first()


def test_a_smaller_one_follows_once_all_is_reviewed_but_no_machine(project, lead, listings, served):
    consensus_of(machine_on_more_listings(project))
    reviews = [review(listing) for listing in listings]
    assert review_consensus(project) == served
    later = consensus_of(small_batch(project))
    assert review_consensus(project) == later
    withdraw_review(reviews[0], lead)
    assert review_consensus(project) == served


def test_a_machine_stands_in_neither_for_a_deleted_choice_nor_on_a_sheet(
    project, lead, listings, crowd, served
):
    choose_consensus(project, lead, chosen := consensus_of(crowd, method="union"))
    consensus_of(make_machine(project, "hash, Drug").batch)
    assert review_consensus(project) == chosen
    delete_consensus(chosen, lead)
    assert review_consensus(project) == served
    assert review_item(listings[1], None).answers == 3


def test_an_out_of_date_choice_is_refused(client, project, lead, served):
    api, other = in_project(project, lead), project.consensuses.last()
    seen = api.get("review-queue/figures/")["fingerprint"]
    for _ in range(2):
        api.post(f"review-queue/choose/?seen={seen}", {"consensus": other.pk})
    api.expect(409, "POST", f"review-queue/choose/?seen={seen}", {"consensus": served.pk})
    client.force_login(lead)
    page = client.post(f"/projects/{project.pk}/review/choose/", {"seen": seen}, follow=True)
    assert "the choice of consensus changed" in page.text
    assert review_consensus(project) == other
