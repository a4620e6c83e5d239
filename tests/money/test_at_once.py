from functools import partial

import pytest

from annotation_platform.costs.hourly_pay import paying_batches
from annotation_platform.costs.top_ups import top_up
from annotation_platform.marketplaces.link.invitations import invite_annotators
from annotation_platform.marketplaces.link.payouts import make_payout
from annotation_platform.marketplaces.link.visitors import Visitor, claim_at_link
from annotation_platform.marketplaces.models import Order
from tests.builders import make_paid_batch
from tests.marketplaces.test_cap_under_contention import at_once
from tests.money.steps import paid_work

pytestmark = pytest.mark.django_db(transaction=True)


def test_one_of_several_browsers_gets_an_invitation(project, lead):
    batch = make_paid_batch(project, pay={"options": {"invitation_only": True}})
    (invitation,) = invite_annotators(batch, lead, count=1)
    visitors = [Visitor(secret, "127.0.0.1", invitation=invitation.token) for secret in "abc"]
    assert sum(at_once(*(partial(claim_at_link, batch, each) for each in visitors))) == 1
    assert batch.assignments.count() == 1


def test_several_tabs_make_one_payout_and_one_top_up(project, lead):
    batch = make_paid_batch(project)
    for name in "AB":
        paid_work(batch, name, 300)
    assert sum(at_once(*[partial(make_payout, project, lead)] * 3)) == 1
    terms = {"confirmed_total": 1}
    at_once(*[lambda: top_up(project, lead, paying_batches(project), **terms)] * 3)
    assert Order.objects.count() == 2
