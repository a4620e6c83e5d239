from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError

from annotation_platform.marketplaces.stand_ins.faults import Fault, Faults
from annotation_platform.marketplaces.stand_ins.server import Response
from tests.marketplaces.stand_ins.mturk_builders import make_hit, refused


def test_only_a_lost_reply_leaves_an_effect(turk, requester):
    turk.faults.script("CreateHIT", Fault.THROTTLE, Fault.FAIL, Fault.LOSE_REPLY)
    for code in ("ThrottlingException", "ServiceFault"):
        with refused(code):
            make_hit(requester)
    assert turk.books()["hits"] == []
    with pytest.raises(ConnectionClosedError):
        make_hit(requester)
    assert len(turk.books()["hits"]) == 1


@pytest.mark.parametrize(("fault", "made"), [(Fault.SLOW_REPLY, 1), (Fault.SLOW_REQUEST, 0)])
def test_a_stalled_call_blocks_no_other(turk, requester, fault, made):
    turk.faults.stall_seconds = 30
    turk.faults.script("CreateHIT", fault)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(make_hit, requester)
        assert turk.faults.wait_for_stall()
        assert requester.list_hits()["NumResults"] == made
        turk.faults.release()
        assert [call.result()] == [hit["id"] for hit in turk.books()["hits"]]


def test_racing_calls_with_one_token_make_one_hit(turk, requester):
    def publish(_):
        with suppress(ClientError):
            make_hit(requester, UniqueRequestToken="same")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(publish, range(16)))
    assert len(turk.books()["hits"]) == 1


def statuses(faults, operation, count):
    replies = {"throttled": Response(429), "failed": Response(500)}
    return [faults.run(operation, Response, **replies).status for _ in range(count)]


def test_a_seed_repeats_its_faults_on_the_chosen_operations():
    first, second = Faults(), Faults()
    for faults in (first, second):
        faults.seed(7, {Fault.FAIL: 0.3}, ["Pay"])
    seen = statuses(first, "Pay", 1000)
    assert seen == statuses(second, "Pay", 1000)
    assert 250 < seen.count(500) < 350
    assert set(statuses(first, "List", 50)) == {200}


def test_calls_past_the_rate_are_throttled():
    faults = Faults()
    faults.calls_per_second = 2
    assert statuses(faults, "Pay", 3) == [200, 200, 429]
