"""Machines, and batches in which a crowd verifies or corrects them."""

from decimal import Decimal

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.crowd.batches.candidates import Verifying
from annotation_platform.crowd.batches.lifecycle import create_batch, move_batch
from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.crowd.work.leases import claim_hit
from annotation_platform.crowd.work.submissions import hit_listings
from annotation_platform.machines.pre_annotating import pre_annotate
from annotation_platform.marketplaces.publishing import estimate, publish_batch, set_pay
from annotation_platform.workflows.submitting import take_submission
from tests.builders import (
    lead_of,
    make_annotator,
    make_batch,
    make_listings,
    make_machine,
    run_jobs,
    spans_of,
)

TEXT = "😀 Strong hash oil and LSD, 10 mg of <b>speed"


def two_machines(project, texts=(TEXT,)):
    make_listings(project, texts)
    return [
        make_machine(project, "hash oil, Drug\nLSD, Drug\n10 mg, Dose"),
        make_machine(project, "strong hash, Drug\nLSD, Drug\n10 mg, Drug"),
    ]


def verify_batch(project, texts=(TEXT,), *, pay=None, **settings):
    """Open, and about the disagreements alone."""
    lead, verify = lead_of(project), Verifying(two_machines(project, texts), only_disputed=True)
    batch = create_batch(project, lead, Selection(), verify=verify, name="Verify", **settings)
    return _opened(batch, pay)


def pre_annotated_batch(project, terms, texts=(TEXT,), *, pay=None, **settings):
    draft = make_batch(project, texts, state="draft", **settings)
    draft = pre_annotate(draft, lead_of(project), make_machine(project, terms, run=False))
    run_jobs()
    return _opened(draft, pay)


def _opened(batch, pay):
    lead = lead_of(batch.project)
    if pay is None:
        return move_batch(batch, lead, "open")
    batch = set_pay(batch, lead, reward=Decimal("0.50"), **({"mode": "rehearsal"} | pay))
    return publish_batch(batch, lead, confirmed_total=estimate(batch).expected.total)


def choose(batch, *words):
    assignment = claim_hit(batch, make_annotator(batch.project))
    answers = [{"spans": spans_of(TEXT, *words)} for _ in hit_listings(assignment.hit)]
    return take_submission(assignment, answers)


def consensus_of(*batches, **options):
    project = batches[0].project
    consensus = create_consensus(project, lead_of(project), batches=batches, **options)
    run_jobs()
    return project.consensuses.get(pk=consensus.pk)


def words(spans, text=TEXT):
    return [text[span["start"] : span["end"]] for span in spans]
