from playwright.sync_api import expect

from annotation_platform.spans.gold import GoldSpan
from annotation_platform.spans.span import Span
from tests.builders import make_listings
from tests.gold.rows import make_contest


def mark(page, editor, keys):
    page.locator(f"{editor} .se-text").focus()
    for key in keys.split():
        page.keyboard.press(key)


def test_gold_is_marked_varied_tried_and_saved(page, log_in, project, lead):
    make_listings(project, ["Pure \N{PILL} MDMA LSD"])
    log_in(lead)
    page.goto(f"/projects/{project.pk}/gold/new/")
    page.locator("tbody a").click()
    page.get_by_role("button", name="Save gold question").click()
    expect(page.get_by_role("alert")).to_contain_text("Mark a span, or tick")

    mark(page, "#gold-text", "End 1 ArrowLeft 1")
    page.get_by_label("Optional: “LSD” as Drug").check()
    page.get_by_role("button", name="Add an alternative to “MDMA”").click()
    mark(page, "#gold-alternative", "End ArrowLeft Shift+Home 1")
    page.get_by_role("button", name="Accept as an alternative").click()
    mark(page, "#gold-text", "End 2")  # relabelled, it stays optional

    page.get_by_text("Try an answer").click()
    expect(page.locator("#gold-grade")).to_contain_text("Grade 0.00")
    mark(page, "#gold-trial", "End ArrowLeft 1")
    expect(page.locator("#gold-grade")).to_contain_text("Grade 1.00")
    page.get_by_role("button", name="Save gold question").click()
    expect(page.get_by_text("Nobody has answered it yet")).to_be_visible()
    assert project.gold_questions.get().gold == (
        GoldSpan(Span(7, 11, "Drug"), (Span(0, 11, "Drug"),)),
        GoldSpan(Span(12, 15, "Dose"), optional=True),
    )


def test_a_contest_is_upheld_by_a_correction_to_no_entity(client, project, lead, batch, question):
    contest = make_contest(batch, question, marking=[])
    client.force_login(lead)
    url = f"/projects/{project.pk}/gold/{question.pk}/edit/?contest={contest.pk}"
    client.post(url, {"spans": "[]", "no_entity": "on", "reply": "You are right"})
    contest.refresh_from_db()
    assert (contest.state, contest.reply) == ("upheld", "You are right")
    assert question.answers.get().score == 1
