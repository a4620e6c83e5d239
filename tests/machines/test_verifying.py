import pytest

from annotation_platform.consensus.gold_sources import promote_consensus
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.review.comparison import comparison_state, start_comparison
from annotation_platform.review.serving import review_item
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.gold import grade
from annotation_platform.spans.span import spans_from_json
from annotation_platform.web.batches.forms import settings_of_last_batch
from annotation_platform.workflows.rehearsal.running import send_simulated_crowd
from annotation_platform.workflows.submitting import take_submission
from tests.api.client import Api, in_project
from tests.builders import make_annotator, make_gold, run_jobs, settle, spans_of, sync
from tests.machines.rows import TEXT, choose, consensus_of, two_machines, verify_batch, words
from tests.marketplaces.mturk import steps
from tests.releases.rows import make_release
from tests.review.rows import review


@pytest.fixture
def api(project, lead):
    return in_project(project, lead)


def offered(listing):
    return [[listing["text"][start:end] for start, end in each] for each in listing["clusters"]]


def test_only_disagreements_are_sent_and_sampled(api, project):
    machines = [each.pk for each in two_machines(project, [*["LSD"] * 9, TEXT, "Nothing"])]
    make_gold(project, 3)
    everything = api.create("batches/", {"name": "All", "verify": {"machines": machines}})
    assert api.get(f"batches/{everything['id']}/progress/")["listings"] == 10

    verify = {"machines": machines, "only_disputed": True}
    body = {"name": "Some", "verify": verify, "selection": {"sample_size": 2, "include_done": True}}
    batch = api.post(f"batches/{api.create('batches/', body)['id']}/open/")
    hit = Api().post(f"work/{batch['token']}/claim/", {"secret": "sixteen characters or more"})
    [listing] = hit["listings"]
    assert offered(listing) == [
        ["Strong hash oil", "Strong hash", "Strong", "hash oil", "hash", "oil"],
        ["10 mg", "10", "mg"],
    ]
    alone = body | {"verify": verify | {"machines": machines[:1]}}
    assert "two machines" in api.expect(409, "POST", "batches/", alone)["detail"]


@pytest.mark.parametrize("rule", [{"quiz_questions": 3}, {"gold_share": 0.2}, {"max_answers": 5}])
def test_gold_and_adaptive_overlap_are_refused(api, project, rule):
    body = {"name": "Verify", "verify": {"machines": [two_machines(project)[0].pk]}}
    assert "no hidden gold" in str(api.expect(400, "POST", "batches/", body | rule))
    batch = api.create("batches/", body)
    assert "no hidden gold" in str(api.expect(400, "PATCH", f"batches/{batch['id']}/", rule))
    assert settings_of_last_batch(project) == {}  # or the next batch would go without gold


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        (spans_of(TEXT, "LSD"), "not among the candidates"),
        (spans_of(TEXT, "oil") + spans_of(TEXT, "oil", label="Dose"), "two types"),
    ],
)
def test_an_answer_is_checked_against_the_candidates(project, spans, cause):
    assignment = claim_hit(verify_batch(project), make_annotator(project))
    with pytest.raises(InputError, match=f"listing 1: .*{cause}"):
        take_submission(assignment, [{"spans": spans}])
    assert not assignment.answers.exists()


@pytest.mark.parametrize("method", ["crowdtruth", "majority", "sequence"])
def test_valid_alternatives_reach_review_release_and_gold(project, lead, method):
    batch = verify_batch(project, answers_wanted=5)
    for _ in range(4):
        choose(batch, "hash oil", "hash")
    choose(batch, "hash oil", "oil")
    consensus = consensus_of(batch, method=method)
    result = consensus.results.get()
    release = make_release(project, consensus=consensus.pk, min_confidence=0)
    sheet = review_item(result.listing, consensus)
    promote_consensus(consensus, lead, listing_ids=[result.listing_id])
    question = project.gold_questions.get()

    for spans in (sheet.spans, release.entries.get().spans, question.spans):
        assert words(spans) == ["hash oil", "LSD"]  # nobody was asked about LSD
        assert [words(span["alternatives"]) for span in spans] == [["hash"], []]
    assert grade(spans_from_json(spans_of(TEXT, "hash", "LSD")), question.gold).score == 1


def test_methods_are_compared_with_their_alternatives_folded(project, lead):
    batch = verify_batch(project)
    for _ in range(3):
        choose(batch, "hash oil", "hash")
    consensus = consensus_of(batch, method="crowdtruth")
    review(project.listings.get(), "hash oil", "LSD")
    start_comparison(consensus, lead)
    run_jobs()
    rows = comparison_state(consensus).comparison.figures["exact"]
    assert [row["f1"] for row in rows if row["method"] in ("crowdtruth", "share")] == [1, 1]


def test_a_spammer_is_left_out_of_the_scores_and_what_was_not_asked_out_of_agreement(api, project):
    batch = verify_batch(project, [TEXT, f"{TEXT}!", f"{TEXT}?"], answers_wanted=5)
    for _ in range(4):
        choose(batch, "hash oil", "10 mg")
    spammer = choose(batch, "Strong", "mg").annotator
    settle()
    assert [
        row["annotator"] for row in api.rows(f"batches/{batch.pk}/verifiers/") if row["spam"]
    ] == [spammer.pk]
    row, *_ = api.rows(f"batches/{batch.pk}/candidates/")
    chosen = [(each["text"], each["score"]) for c in row["clusters"] for each in c if each["score"]]
    assert (chosen, words(row["settled"])) == ([("hash oil", 1), ("10 mg", 1)], ["LSD"])
    assert batch.agreement.figures["span"]["f1_micro"] == pytest.approx(0.6)


@pytest.mark.parametrize("marketplace", ["mturk", "prolific"])
def test_a_simulated_crowd_fills_it_on_a_marketplace(project, lead, turk, prolific, marketplace):
    batch = verify_batch(project, pay={"marketplace": marketplace})
    make_gold(project, 3)
    send_simulated_crowd(batch, lead)
    run_jobs()
    assert batch.answers.counted().count() == batch.answers.count() == 3
    assert any(answer.spans for answer in batch.answers.all())


def test_on_mturk_a_span_beside_the_candidates_is_kept_as_malformed(project, turk):
    batch = verify_batch(project, pay={"marketplace": "mturk"})
    assert sync(batch) == ""
    steps.work(turk, "AWRONG", marking=["LSD"])
    assert sync(batch) == ""
    assert "not among the candidates" in batch.assignments.get().malformed
