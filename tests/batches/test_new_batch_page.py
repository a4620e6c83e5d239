from decimal import Decimal

import pytest

from tests.builders import make_listings


@pytest.fixture
def send(client, project, lead):
    """Send New batch as a browser would, with only the given fields changed."""
    make_listings(project, ["Pure MDMA", "Two tabs of LSD"])
    client.force_login(lead)
    url = f"/projects/{project.pk}/batches/new/"
    context = client.get(url).context
    fields = [field for form in ("form", "selection", "crowd") for field in context[form]]
    defaults = {field.name: field.value() for field in fields if field.value()}
    return lambda **typed: client.post(url, defaults | typed)


def test_the_defaults_make_an_unpaid_draft_at_the_own_link(project, send):
    response, draft = send(), project.batches.get()
    assert (draft.name, draft.marketplace, draft.reward) == ("Batch 1", "link", 0)
    assert response.url.endswith(f"/batches/{draft.pk}/")


@pytest.mark.parametrize(
    ("who", "marketplace", "mode"),
    [
        ("link", "link", "live"),
        ("prolific", "prolific", "live"),
        ("mturk", "mturk", "sandbox"),
        ("rehearsal", "prolific", "rehearsal"),
    ],
)
def test_a_paid_draft_goes_on_to_its_cost(project, send, who, marketplace, mode):
    response, draft = send(who=who, reward="0.50"), project.batches.get()
    assert (draft.marketplace, draft.mode, draft.reward) == (marketplace, mode, Decimal("0.5"))
    assert draft.state == "draft"
    assert response.url.endswith(f"/batches/{draft.pk}/publish/")


@pytest.mark.parametrize("reward", ["", "0", "0.005", "-1", "much"])
def test_a_reward_that_cannot_be_paid_makes_no_draft(project, send, reward):
    assert send(who="prolific", reward=reward).context["crowd"].has_error("reward")
    assert not project.batches.exists()


def test_a_fold_opens_on_its_error(send):
    assert send(gold_share="0.9").text.count('" open>') == 1
    assert send(search="nowhere").text.count('" open>') == 5
