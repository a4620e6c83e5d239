"""A language model's runs: failures, money, and where the text goes."""

import random
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.crowd.models import Freeze, ModelCall
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.installation.freeze import freeze_state
from annotation_platform.machines.language_model import calls
from annotation_platform.machines.language_model.usage import outlook_of, retry_failures, usage_of
from annotation_platform.machines.running import resume_run, start_run
from annotation_platform.projects import jobs
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.jobs import cancel_job
from annotation_platform.workflows import background
from tests.builders import make_gold, make_listings, run_jobs
from tests.machines.language_model.stand_in import KEY, bill
from tests.machines.language_model.steps import add_model, marked, run

MILLIONTH = Decimal("0.000001")


def listings(project, count):
    return make_listings(project, [f"Listing {n} offers MDMA" for n in range(count)])


def test_no_failure_becomes_an_empty_answer_and_only_a_retry_buys_it_again(project, lead, server):
    expected = {
        "cut off": "cut off",
        "no ending": "cut off",
        "refused": "refused",
        "filtered": "refused",
        "chatty": "unreadable",
        "invented": "not in the text",
        "prompt cut": "prompt cut",
        "too long": "rejected",
        "forbidden": "rejected",
        "error": "rejected",
        "lost": "lost",
    }
    make_listings(project, [*expected, "Pure MDMA", "in parts"])
    server.fault = lambda text: text
    machine = run(run(add_model(project)))
    assert marked(machine) == {"Pure MDMA": ["MDMA"], "in parts": []}
    failed = machine.calls.filter(state="failed")
    assert dict(failed.values_list("listing__text", "failure")) == expected
    assert (len(server.requests), machine.skipped) == (11 + 3 + 3, 11)
    assert not machine.calls.filter(reply__contains=KEY)
    server.fault = lambda text: None
    retry_failures(machine, lead)
    run_jobs()
    assert (len(marked(machine)), len(server.requests)) == (13, 17 + 11)
    assert not usage_of(machine).failures


@pytest.mark.parametrize("seed", range(3))
def test_the_ledger_agrees_with_the_server(project, server, seed):
    draw = random.Random(seed)
    make_listings(
        project, [f"{n} MDMA too. " + "And LSD too. " * draw.randrange(30) for n in range(20)]
    )
    server.offer(passage_characters=150)
    server.fault = lambda text: draw.choice(["busy", "lost", "cut off", *[None] * 12])
    machine, totals = run(add_model(project)), ledger.totals(project)
    lost = machine.calls.filter(failure="lost")
    unseen = [call for call in server.billed if call.fault == "lost"]
    assert (machine.calls.count(), lost.count()) == (len(server.billed), len(unseen))
    assert (counted := sum(call.cost for call in lost)) >= bill(unseen)
    assert abs(totals.spent - counted - (bill(server.billed) - bill(unseen))) <= MILLIONTH * (
        1 + len(unseen)
    )
    assert (totals.reserved, totals.spent) == (0, usage_of(machine).spent)
    assert all(found[1:] == ["LSD"] * text.count("LSD") for text, found in marked(machine).items())


def test_a_run_stops_under_the_cap_and_goes_on_when_it_is_raised(project, lead, server):
    listings(project, 60)
    server.offer(input_price=1.5, output_price=6, reply_tokens=100)
    machine = run(add_model(project, cap="0.01"))
    assert "must first reserve" in machine.job.error
    totals = ledger.totals(project)
    assert Decimal("0.007") < totals.spent <= totals.cap
    assert max(project.ledger.values_list("committed", flat=True)) <= totals.cap
    assert totals.reserved == 0
    expected = totals.spent + outlook_of(machine).estimate.cost
    set_budget(project, lead, cap=Decimal(1))
    jobs.retry_job(machine.job, lead)
    run_jobs()
    assert len(marked(machine)) == len(server.billed) == 60
    assert abs(ledger.totals(project).spent - 10 * bill(server.billed)) <= 2 * MILLIONTH
    assert ledger.totals(project).spent == pytest.approx(expected, rel=Decimal("0.02"))
    Freeze.objects.create()
    assert not freeze_state(lead).agrees


def test_cancelling_keeps_the_replies_that_were_under_way(project, lead, server, monkeypatch):
    listings(project, 30)
    machine = start_run(add_model(project), lead, Selection())
    end = calls._Rows.end
    with monkeypatch.context() as patch:
        patch.setattr(calls._Rows, "end", lambda *given: (end(*given), cancel_job(machine.job)))
        run_jobs()
    assert 8 <= len(marked(machine)) == len(server.billed) < 30
    resume_run(machine, lead)
    run_jobs()
    background.run_job(machine.job_id)  # delivered twice
    assert len(marked(machine)) == len(server.billed) == 30


def test_the_calls_of_a_dead_worker_count_as_spent(project, server):
    [listing] = listings(project, 1)
    machine, most = add_model(project), Decimal("0.002")
    ModelCall.objects.create(machine=machine, listing=listing, start=0, end=5, cost=most)
    ledger.reserve(machine.batch, "calls", most)
    assert len(marked(run(machine))) == 1
    totals = ledger.totals(project)
    assert totals.reserved == 0
    assert abs(totals.spent - most - bill(server.billed)) < MILLIONTH


def test_a_long_run_makes_way_for_waiting_jobs(project, lead, server, monkeypatch):
    listings(project, 30)
    monkeypatch.setattr(calls, "TURN_SECONDS", 0)
    machine = start_run(add_model(project), lead, Selection())
    other = jobs.enqueue(project, "load machine", machine.pk)
    project.jobs.filter(pk=other.pk).update(seen_at=timezone.now() - timedelta(minutes=1))
    background.run_job(machine.job_id)
    assert list(jobs.runnable_jobs()) == [other, machine.job]
    assert 0 < len(marked(machine)) < 30
    run_jobs()
    assert len(marked(machine)) == len(server.billed) == 30


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("chatty", "25 failures in a row"), ("busy", "Rate limit"), ("no credit", "quota")],
)
def test_a_server_that_only_fails_ends_the_run_early(project, server, fault, cause):
    listings(project, 100)
    server.fault = lambda text: fault
    assert cause in run(add_model(project)).job.error
    assert len(server.requests) < 50
    assert ledger.totals(project).reserved == 0


def test_nothing_is_sent_without_the_right_to_pay_for_it(project, lead, server):
    listings(project, 1)
    machine = add_model(project, cap=None)
    for cause, budget in [
        ("no budget", None),
        ("budget is in EUR", {"currency": "EUR"}),
        ("has not allowed", {"currency": "USD"}),
    ]:
        if budget:
            set_budget(project, lead, cap=Decimal(5), **budget)
        with pytest.raises(Refusal, match=cause):
            run(machine)
    set_budget(project, lead, cap=Decimal(5), may_use_accounts=True)
    Freeze.objects.create()
    assert "frozen" in run(machine).job.error
    assert not server.requests
    server.offer(input_price=0, output_price=0)
    assert len(marked(run(machine))) == 1
    assert not project.ledger.exists()


def test_text_goes_only_where_and_as_the_lead_agreed(project, server):
    listings(project, 1)
    with pytest.raises(Refusal, match="never cleaned"):
        add_model(project, send_uncleaned=False)
    machine = add_model(project)
    server.offer(endpoint=server.endpoint.replace("127.0.0.1", "localhost"))
    with pytest.raises(Refusal, match="no longer offers"):
        run(machine)
    server.offer()
    [question] = make_gold(project, 1, "Call {} for LSD")
    project.listings.filter(pk=question.listing_id).update(holds_contacts=True)
    assert list(marked(run(machine))) == ["Listing 0 offers MDMA"]
    assert len(server.requests) == 1


def test_gold_in_the_prompt_grades_nothing(project, server):
    quoted, other = make_gold(
        project, 2, "Question {} is a rather long one that names LSD here. More."
    )
    machine = run(add_model(project, addition=f"For example: {quoted.listing.text[:-7].upper()}"))
    assert list(machine.batch.answers.values_list("gold", "score")) == [(other.pk, 1)]
