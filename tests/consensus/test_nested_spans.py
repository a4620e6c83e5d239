"""A stored consensus keeps nested spans, or says how many it leaves out."""

import pytest

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.spans.span import spans_from_json, spans_to_json
from tests.builders import make_batch, settle, work
from tests.releases.rows import make_release
from tests.review.rows import marks, review_as_served


@pytest.mark.parametrize(("method", "kept"), [("sequence", 2), ("majority", 1)])
def test_an_inner_span_reaches_the_review_or_is_counted(project, lead, client, method, kept):
    batch = make_batch(project, ["Pure MDMA, 1 g"])
    for _ in range(2):
        work(batch, marking=["Pure MDMA", "MDMA"])
    consensus = create_consensus(project, lead, batches=[batch], method=method)
    settle()
    card = make_release(project, consensus=consensus.pk, min_confidence=0).card
    assert ("leaves out 1 span " in card) == (kept == 1)
    result = consensus.results.get()
    review_as_served(result.listing, spans_to_json(spans_from_json(result.spans)))
    assert len(marks(result.listing)) == kept
    client.force_login(lead)
    page = client.get(f"/projects/{project.pk}/consensus/{consensus.pk}/")
    assert ("leaves out 1 span " in page.text) == (kept == 1)
