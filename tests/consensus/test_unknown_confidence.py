"""Where nobody marked anything at all, the confidence is unknown wherever it goes."""

import json

import pytest

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.consensus.gold_sources import promote_consensus
from annotation_platform.releases.consensus_export import export_consensus
from annotation_platform.releases.exports import export_release
from annotation_platform.review.queue import main_queue, queue_figures
from annotation_platform.spans.aggregation import METHODS, aggregate
from tests.api.client import in_project
from tests.builders import make_batch, settle, work
from tests.releases.rows import make_release
from tests.spans.crowds import crowd

TEXTS = ["Short", "A longer text, in which more could have been missed"]


@pytest.fixture
def consensus(project, lead):
    batch = make_batch(project, TEXTS)
    for _ in range(2):
        work(batch, marking=[])
    consensus = create_consensus(project, lead, batches=[batch])
    settle()
    consensus.refresh_from_db()
    return consensus


@pytest.mark.parametrize("method", METHODS)
def test_no_method_is_sure_of_empty_answers(method):
    [prediction] = aggregate(crowd("Pure MDMA", p=[], q=[]), method)
    assert (prediction.spans, prediction.confidence) == ({}, None)


def test_page_api_and_export_say_that_it_is_unknown(project, lead, consensus, client):
    results = in_project(project, lead).get(f"consensus/{consensus.pk}/results/")["results"]
    lines = b"".join(export_consensus(consensus, "jsonl").chunks).splitlines()
    rows = [consensus.summary, *results, *map(json.loads, lines)]
    assert [row["confidence"] for row in rows] == [None] * 5
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/consensus/{consensus.pk}/")
    assert "the confidence is unknown" in page.text


def test_the_queue_expects_errors_and_serves_the_longer_text_first(project, consensus):
    assert [listing.text for listing in main_queue(project).waiting] == TEXTS[::-1]
    assert queue_figures(project)["expected_errors"] > 0


def test_it_is_not_among_the_most_confident_for_gold(project, lead, consensus):
    promote_consensus(consensus, lead, count=2)
    assert not project.gold_questions.exists()


def test_a_release_takes_it_only_without_a_bar_and_never_as_reviewed(project, consensus):
    refused = make_release(project, consensus=consensus.pk, min_confidence=0.01)
    assert "No listing" in refused.job.error
    release = make_release(project, consensus=consensus.pk, min_confidence=0)
    rows = map(json.loads, b"".join(export_release(release, "jsonl").chunks).splitlines())
    assert [(row["reviewed"], row["confidence"]) for row in rows] == [(False, None)] * 2
    assert "Their confidence is unknown" in release.card


@pytest.mark.parametrize(("marked_elsewhere", "wanted"), [(False, 3), (True, 2)])
def test_adaptive_overlap_trusts_silence_once_something_is_marked(
    project, marked_elsewhere, wanted
):
    work(make_batch(project, ["Pure MDMA"]), marking=["MDMA"] * marked_elsewhere)
    batch = make_batch(project, ["Short"], answers_wanted=2, max_answers=3)
    for _ in range(2):
        work(batch, marking=[])
    assert batch.entries.get().wanted == wanted


def test_a_consensus_from_older_methods_is_computed_again_by_itself(project, consensus):
    consensus.results.update(confidence=1)
    project.consensuses.update(methods_version=0)
    assert not project.consensuses.get().is_current
    settle()
    assert project.consensuses.get().is_current
    assert list(consensus.results.values_list("confidence", flat=True)) == [None, None]
