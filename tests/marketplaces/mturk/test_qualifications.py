from decimal import Decimal

from annotation_platform.crowd.annotators.trust import overrule_standing
from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.marketplaces.mturk.runs import extend_run
from annotation_platform.marketplaces.stand_ins.faults import Fault
from tests.builders import make_gold, sync
from tests.marketplaces.mturk.steps import hits, places, publish, work


def test_mturks_own_requirements(project, turk):
    publish(project, options={"countries": "gb; us", "min_approval_rate": 97})
    people = {
        "AOK": {"country": "GB", "approval_rate": 97, "number_approved": 100},
        "AFAR": {"country": "FR"},
        "ALOW": {"approval_rate": 96},
        "ANEW": {"number_approved": 99},
    }
    admitted = [who for who in people if turk.crowd.available(turk.crowd.add(who, **people[who]))]
    assert admitted == ["AOK"]


def test_only_those_who_pass_the_paid_quiz_get_work(project, lead, turk):
    make_gold(project, 8)
    turk.faults.script("CreateQualificationType", Fault.LOSE_REPLY)
    batch = publish(project, options={"quiz_takers": 2})
    quiz, regular = hits(turk)
    assert quiz["reward"] == Decimal("1.00")  # seven questions are more than one HIT's worth
    assert turk.crowd.available("AANN") == [quiz["id"]]
    work(turk, "AANN")
    work(turk, "ABOB", marking=[])
    assert sync(batch) == ""
    assert turk.crowd.available("AANN") == [regular["id"]]
    assert turk.crowd.available("ABOB") == turk.crowd.available("ACAT") == []
    assert len(hits(turk)) == 2
    assert batch.hits.get(is_quiz=False).entries.exclude(gold=None).get().gold.answers.count() == 0

    extend_run(batch, lead, quiz_takers=20)
    overrule_standing(batch, batch.assignments.last().annotator, lead, trusted=True)
    sync(batch)
    assert turk.crowd.available("ABOB") == [regular["id"]]
    assert places(turk) == [(2, 0), (2, 2), (9, 9)]

    work(turk, "AANN"), work(turk, "ABOB")
    sync(batch), sync(batch)
    assert turk.crowd.available("ACAT") == []
    assert not batch.hits.filter(open_places__gt=0).exists()


def test_whoever_is_stopped_is_told_why_once_mturk_passes_it_on(project, lead, turk):
    make_gold(project, 8)
    batch = publish(project, options={"quiz_takers": 2}, gives_feedback=False)
    work(turk, "ABOB", marking=[])
    sync(batch), sync(batch)
    assert turk.books()["messages"] == []
    approve_assignment(batch.assignments.get(), lead)
    assert [sync(batch) for _ in range(3)] == ["", "", ""]
    [message] = turk.books()["messages"]
    assert "differed from the known ones" in message["text"]


def test_the_limit_of_hits(project, turk):
    batch = publish(project, ["MDMA", "LSD"], listings_per_hit=1, max_hits_per_annotator=1)
    work(turk, "AANN")
    sync(batch)
    assert (len(turk.crowd.available("AANN")), len(turk.crowd.available("ABOB"))) == (0, 2)


def test_pools(project, turk):
    first = publish(project)
    work(turk, "AANN"), work(turk, "ABOB")
    sync(first)
    ann, bob = (each.annotator for each in first.assignments.all())
    good, bad = project.pools.create(name="Good"), project.pools.create(name="Bad")
    good.annotators.add(ann, bob)
    bad.annotators.add(bob)
    batch = publish(project, only_pool=good, barred_pool=bad)

    def admitted():
        return [who for who in ("AANN", "ABOB", "ACAT") if turk.crowd.available(who)]

    assert admitted() == ["AANN"]
    good.annotators.remove(ann)
    bad.annotators.clear()
    sync(batch)
    assert admitted() == ["ABOB"]
