"""A seeded, simulated crowd works through the real endpoints, under the default trust rules."""

import random
from collections import defaultdict

import pytest
from django.urls import reverse

from annotation_platform.crowd.gold.questions import create_gold
from annotation_platform.spans.annotators.simulation import Kind, simulate_answer
from annotation_platform.spans.span import Span, spans_to_json
from annotation_platform.workflows.demo.listings import demo_listings
from tests.builders import make_batch, make_listings

LABELS = ["Drug", "Amount"]
EVERYTHING = "everything"
CARELESS = [Kind.EMPTY, Kind.RANDOM, EVERYTHING]


def marks(kind, text, truth, rng):
    if kind == EVERYTHING:
        return (Span(0, len(text), rng.choice(LABELS)),)
    return simulate_answer(kind, text, truth, LABELS, rng).spans


def hits_until_stopped(client, batch, kind, truths, rng):
    """Everyone is careful in the quiz. None for someone who is never stopped."""
    secret, hits = {"secret": f"{rng.getrandbits(128):032x}"}, 0
    while True:
        hit = client.post(
            reverse("api:claim", args=[batch.token]), secret, "application/json"
        ).json()
        if "token" not in hit:
            return hits if "differed" in hit["detail"] else None
        acts_as = Kind.CAREFUL if hit["is_quiz"] else kind
        texts = [listing["text"] for listing in hit["listings"]]
        given = [marks(acts_as, text, truths[text], rng) for text in texts]
        body = {"answers": [{"spans": spans_to_json(spans)} for spans in given]}
        reply = client.post(reverse("api:submit", args=[hit["token"]]), body, "application/json")
        assert reply.status_code == 200
        hits += not hit["is_quiz"]


@pytest.mark.slow
@pytest.mark.parametrize(("gold", "answers"), [(30, 1), (30, 10), (7, 10), (0, 10)])
def test_whoever_turns_careless_is_stopped_and_nobody_else(client, project, lead, gold, answers):
    random.seed(1)  # the product draws gold from this generator
    rng = random.Random(2)
    project.labels.filter(name="Dose").update(name="Amount")
    truths = {listing.text: listing.spans for listing in demo_listings()}
    texts = rng.sample(list(truths), len(truths))
    for listing in make_listings(project, texts[:30])[:gold]:
        create_gold(listing, lead, spans=spans_to_json(truths[listing.text]))
    hits, willing = defaultdict(list), [Kind.CAREFUL, Kind.CAREFUL, Kind.SLOPPY]
    crowd = willing + CARELESS * 2
    for place, kind in enumerate(crowd * 4):
        if answers == 1 or place % len(crowd) == 0:
            batch = make_batch(project, texts[30:], answers_wanted=answers, max_redone_share=1)
        hits[kind].append(hits_until_stopped(client, batch, kind, truths, rng))
    print({str(kind): own for kind, own in hits.items()})
    assert set(hits[Kind.CAREFUL] + hits[Kind.SLOPPY]) == {None}
    assert all(own is not None and own <= 5 for kind in CARELESS for own in hits[kind])
