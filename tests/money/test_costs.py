from annotation_platform.consensus.aggregation import create_consensus
from tests.builders import make_paid_batch, settle
from tests.money.steps import paid_work, texts
from tests.review.rows import review


def test_cost_by_listing_and_accepted_span(api, project, lead):
    def costs():
        (row,) = api.get("money/costs/")
        return row["spent"], row["per_listing"], row["spans"], row["per_span"]

    batch = make_paid_batch(project, texts(2), listings_per_hit=2)
    assert costs() == ("0.00", None, 0, None)
    for name in "ABC":
        paid_work(batch, name)
    assert costs() == ("1.50", "0.7500", 0, None)

    review(batch.entries.first().listing, "MDMA", "LSD", "lot")
    assert costs() == ("1.50", "0.7500", 3, "0.2500")  # that listing's half of the cost
    create_consensus(project, lead, batches=[batch], method="majority")
    settle()
    assert costs() == ("1.50", "0.7500", 5, "0.3000")
