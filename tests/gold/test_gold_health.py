import random

import pytest

from annotation_platform.crowd.gold.health import judge_questions
from tests.builders import make_annotator
from tests.gold.rows import answer_gold, make_question


def health_of(scores, elsewhere=(1, 1, 1, 1)):
    grades = [(0, who, score) for who, score in enumerate(scores)]
    for who in range(len(scores)):
        grades += [(question, who, score) for question, score in enumerate(elsewhere, 1)]
    return judge_questions(grades)[0]


@pytest.mark.parametrize(
    ("scores", "elsewhere", "suspect"),
    [
        ([0, 0, 0], (1, 1, 1), True),
        ([0, 0], (1, 1, 1), False),
        ([0, 0, 0, 1, 1, 1, 1], (1, 1, 1), False),
        ([0] * 9, (1, 1), False),
        ([0] * 9, (0, 0, 1), False),
        ([0, 0, 0, 1, 1], (1, 1, 0), False),
        ([0] * 9, (1, 1, 0), True),
    ],
)
def test_only_the_failures_of_good_annotators_raise_a_flag(scores, elsewhere, suspect):
    assert health_of(scores, elsewhere).suspect == suspect


def test_wrong_gold_is_found_in_a_simulated_crowd_and_right_gold_is_left_alone():
    rng, wrong = random.Random(1), set(range(20))
    grades = [
        (question, who, float(rng.random() < (0.1 if question in wrong or who % 4 == 0 else 0.85)))
        for who in range(160)
        for question in rng.sample(range(200), 15)
    ]
    flagged = {question for question, health in judge_questions(grades).items() if health.suspect}
    assert len(flagged & wrong) >= 16
    assert len(flagged - wrong) <= 3


def test_the_page_shows_what_they_mark_instead(client, project, lead, batch, question):
    others = [make_question(project, f"MDMA {n}") for n in range(3)]
    for _ in range(3):
        annotator = make_annotator(project)
        answer_gold(batch, question, ["LSD"], annotator)
        for other in others:
            answer_gold(batch, other, ["MDMA"], annotator)
    client.force_login(lead)
    listed = client.get(f"/projects/{project.pk}/gold/?show=suspect")
    assert list(listed.context["page"]) == [question]
    shown = client.get(f"/projects/{project.pk}/gold/{question.pk}/").context["differences"]
    found = [(words, each.marked, each.annotators) for words, each in shown]
    assert found == [("MDMA", False, 3), ("LSD", True, 3)]
