import pytest
from playwright.sync_api import expect

from annotation_platform.marketplaces.models import MturkHit
from tests.builders import make_listings, make_machine, run_jobs, settle, spans_of, sync
from tests.machines.rows import TEXT, verify_batch

CHOSEN = spans_of(TEXT, "hash", "hash oil") + spans_of(TEXT, "10 mg", label="Dose")


def tick(page, name):
    return page.get_by_role("checkbox", name=name, exact=True)


def start(page, link):
    page.goto(link)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("0 of 2 decided")).to_be_visible()


def test_from_a_term_list_to_a_verified_listing_by_keyboard(page, log_in, project, lead):
    make_listings(project, [TEXT])
    make_machine(project, "strong hash, Drug\nLSD, Drug")
    log_in(lead)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Collect").click()
    page.get_by_role("link", name="Machines").click()
    page.get_by_role("link", name="Add a machine").click()
    page.get_by_label("Name").fill("Slang")
    page.get_by_label("Terms", exact=True).fill("hash oil, drug\nlsd, drug\n10 mg, Amount")
    page.get_by_role("button", name="Add the machine").click()
    page.get_by_label("Amount").select_option("Read it as Dose")
    page.get_by_role("button", name="Save the mapping").click()
    page.get_by_role("link", name="Answer listings").click()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Waiting for a background worker")).to_be_visible()
    run_jobs()
    expect(page.get_by_role("heading", name="Latest answers")).to_be_visible()
    page.get_by_role("link", name="Machines").click()
    page.get_by_role("link", name="Have a crowd verify them").click()
    page.get_by_label("Send only what the machines disagree on").check()
    page.get_by_label("Name").fill("Verify")
    page.get_by_role("button", name="Create draft").click()
    page.get_by_role("button", name="Open the batch").click()
    batch_page = page.url

    start(page, page.get_by_label("Link for annotators").input_value())
    for key in [*["ArrowDown"] * 3, "1", "ArrowDown", "Space", *["ArrowDown"] * 3, "2"]:
        page.keyboard.press(key)
    page.reload()
    page.get_by_role("button", name="Submit").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give each ticked expression a type")
    expect(tick(page, "hash")).to_be_checked()
    tick(page, "hash").press("1")
    page.get_by_role("button", name="Submit").press("Enter")
    expect(page.get_by_text("Your answers are in")).to_be_visible()
    assert project.batches.get(name="Verify").answers.get().spans == CHOSEN

    settle()
    page.goto(batch_page)
    page.get_by_role("link", name="Candidates").click()
    expect(page.get_by_text("10 mg Dose 1.00")).to_be_visible()


def test_by_touch_on_a_phone(browser, live_server, project):
    batch = verify_batch(project)
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_context(base_url=live_server.url, **phone) as context:
        page = context.new_page()
        start(page, f"/work/{batch.token}/")
        none = tick(page, "None of these")
        page.get_by_label("Type of oil").select_option("Drug")
        none.first.tap()
        expect(tick(page, "oil")).not_to_be_checked()
        none.last.tap()
        tick(page, "mg").tap()
        expect(none.last).not_to_be_checked()
        page.get_by_label("Type of mg").select_option("Dose")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_role("button", name="Submit").tap()
        expect(page.get_by_text("Your answers are in")).to_be_visible()
    assert batch.answers.get().spans == spans_of(TEXT, "mg", label="Dose")


@pytest.mark.slow
@pytest.mark.parametrize("question", ["html", "external"])
def test_in_a_frame_on_mturk(browser, live_server, settings, project, turk, question):
    settings.PUBLIC_URL = live_server.url
    batch = verify_batch(project, pay={"marketplace": "mturk", "options": {"question": question}})
    assert sync(batch) == ""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(turk.page_url("AANN", MturkHit.objects.get().remote_id))
        with page.expect_navigation():
            page.get_by_role("button", name="Accept").click()
        frame = page.frame("question")
        for words, label in (("hash", "Drug"), ("hash oil", "Drug"), ("10 mg", "Dose")):
            frame.get_by_label(f"Type of {words}", exact=True).select_option(label)
        with page.expect_response("**/externalSubmit"):
            frame.get_by_role("button", name="Submit").click()
    assert sync(batch) == ""
    assert batch.answers.get().spans == CHOSEN
