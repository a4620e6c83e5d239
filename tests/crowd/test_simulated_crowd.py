"""A seeded, simulated crowd works through the real endpoints, under the default trust rules."""

import random
from collections import defaultdict

import pytest
from django.urls import reverse

from annotation_platform.guidelines.gold import create_gold
from annotation_platform.spans.simulation import Kind, simulate_answer
from annotation_platform.spans.span import spans_to_json
from annotation_platform.workflows.demo.listings import demo_listings
from tests.builders import make_batch, make_listings

LABELS = ["Drug", "Amount"]
CROWD = {Kind.CAREFUL: 50, Kind.SLOPPY: 10, Kind.EMPTY: 30, Kind.RANDOM: 30}


def listings_until_stopped(client, batch, kind, truths, rng):
    """None for someone who is still trusted when the batch has nothing left for them."""
    secret, seen = {"secret": f"{rng.getrandbits(128):032x}"}, 0
    while True:
        hit = client.post(
            reverse("api:claim", args=[batch.token]), secret, "application/json"
        ).json()
        if "token" not in hit:
            return seen if "differed" in hit["detail"] else None
        texts = [listing["text"] for listing in hit["listings"]]
        given = [simulate_answer(kind, text, truths[text], LABELS, rng) for text in texts]
        body = {"answers": [{"spans": spans_to_json(answer.spans)} for answer in given]}
        reply = client.post(reverse("api:submit", args=[hit["token"]]), body, "application/json")
        assert reply.status_code == 200
        seen += len(texts)


@pytest.mark.slow
def test_spammers_are_stopped_early_and_careful_annotators_are_not(client, project, lead):
    random.seed(1)  # the product draws gold from this generator
    rng = random.Random(2)
    project.labels.filter(name="Dose").update(name="Amount")
    truths = {listing.text: listing.spans for listing in demo_listings()}
    texts = rng.sample(list(truths), len(truths))
    for listing in make_listings(project, texts[:30]):
        create_gold(listing, lead, spans=spans_to_json(truths[listing.text]))
    outcomes = defaultdict(list)
    for kind, count in CROWD.items():
        batch = make_batch(project, texts[30:], answers_wanted=100)
        for _ in range(count):
            outcomes[kind].append(listings_until_stopped(client, batch, kind, truths, rng))
    stopped = {kind: [seen for seen in outcomes[kind] if seen is not None] for kind in CROWD}
    print({kind.value: sorted(seen) for kind, seen in stopped.items()})
    spammers = stopped[Kind.EMPTY] + stopped[Kind.RANDOM]
    assert sum(seen <= 20 for seen in spammers) >= 0.95 * (CROWD[Kind.EMPTY] + CROWD[Kind.RANDOM])
    assert len(stopped[Kind.CAREFUL]) <= 0.02 * CROWD[Kind.CAREFUL]
