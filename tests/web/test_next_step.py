"""The pages lead from each step of a campaign to the next."""

import pytest

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.crowd.approval.decisions import approve_assignment
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.releases.recipe import Recipe
from annotation_platform.workflows.overview import project_overview
from tests.builders import make_batch, make_gold, make_listings, work
from tests.corpus.test_cleaning import clean


@pytest.fixture
def visit(client, project, lead):
    client.force_login(lead)
    return lambda path="": client.get(f"/projects/{project.pk}/{path}")


def test_the_home_page_names_each_step_of_a_campaign(project, lead, visit):
    def is_next(step, button):
        assert project_overview(project).next_step == step
        assert f">{button}</a>" in visit().text

    is_next("import", "Import listings")
    make_listings(project, ["Two tabs of LSD, sent in a plain envelope"])
    is_next("clean", "Clean the listings")
    clean(project, lead, languages="")
    is_next("guideline", "Write the guideline")
    publish_draft(project, lead, reason="First")
    is_next("pilot", "New pilot")

    def answered_batch(**settings):
        batch = make_batch(project, answers_wanted=1, **settings)
        is_next("wait", "Get the link")
        assignment = work(batch)
        is_next("decide", "Approve work")
        approve_assignment(assignment, lead)
        return batch

    project.cleanings.all().delete()  # or the listings of each batch would need a cleaning
    answered_batch(is_pilot=True)
    is_next("learn", "Read the disputes")
    for name in ("Main", "A later round"):
        batch = answered_batch(name=name)
        is_next("consensus", "New consensus")
        newest = create_consensus(project, lead, batches=[batch], method="majority")
        is_next("review", "Review listings")
    assert visit("releases/new/").context["form"]["consensus"].value() == newest.pk


def test_a_new_pilot_is_a_small_sample(visit):
    page = visit("batches/new/?pilot")
    assert page.context["form"]["is_pilot"].value()
    assert page.context["selection"]["sample_size"].value() == 20
    assert visit("batches/new/").context["selection"]["sample_size"].value() is None


def test_gold_in_an_assignment_stands_without_the_rest_of_the_crowd(project, visit):
    make_gold(project, 1)
    batch = make_batch(project, quiz_questions=1)
    quizzes = [work(batch) for _ in range(3)]
    (shown,) = visit(f"assignments/{quizzes[1].pk}/").context["listings"]
    assert [answer.assignment_id for answer in shown.answers] == [quizzes[1].pk]
    assert "Gold: Drug" in shown.html


def test_a_failed_release_is_tried_again_as_it_was_asked_for(project, lead, visit):
    make_listings(project, [{"text": "Pure MDMA", "Vendor": "Kiosk"}])
    recipe = vars(Recipe(group_by="Vendor", keep_sides=False))
    project.releases.create(name="v1", recipe=recipe, created_by=lead)
    form = visit("releases/new/").context["form"]
    assert (form["name"].value(), form["keep_sides"].value()) == ("v1", False)
    assert '<option value="Vendor" selected>' in str(form["group_by"])
