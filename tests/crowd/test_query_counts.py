"""Queries are most of what a claim or a submit costs, and so limit the size of a crowd."""

from annotation_platform.crowd.leases import claim_hit
from annotation_platform.workflows.submitting import take_submission
from tests.builders import answers_marking, make_annotator, make_gold, make_paid_batch, work


def test_a_paid_hit_with_gold(project, django_assert_max_num_queries):
    make_gold(project, 2)
    batch = make_paid_batch(project, [f"MDMA {n}" for n in range(8)], quiz_questions=0)
    annotator = make_annotator(project)
    work(batch, annotator)
    with django_assert_max_num_queries(26):
        assignment = claim_hit(batch, annotator)
    answers = answers_marking(assignment, "MDMA", "LSD")
    with django_assert_max_num_queries(26):
        take_submission(assignment, answers)
    assert assignment.answers.graded().count() == 1
