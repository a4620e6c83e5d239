import pytest
from playwright.sync_api import expect

from annotation_platform.crowd.approval.decisions import reject_assignment
from tests.builders import make_batch, make_paid_batch, settle, work
from tests.money.steps import logged, payout_rows, set_times

pytestmark = pytest.mark.slow


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_from_a_budget_to_a_payout_file(page, browser, log_in, project, lead):
    draft = make_batch(project, ["Pure MDMA"], "draft", answers_wanted=2)
    home = f"/projects/{project.pk}"
    page.on("dialog", lambda dialog: dialog.accept())
    log_in(lead)
    page.goto(f"{home}/money/")
    page.get_by_label("Cap").fill("20")
    press(page, "Save the budget")

    page.goto(f"{home}/batches/{draft.pk}/pay/")
    page.get_by_label("Reward for a HIT").fill("0.50")
    page.get_by_label("Completion code").fill("C0DE-7")
    press(page, "Save and see the cost")
    page.get_by_label("I know that this spends real money").check()
    press(page, "Publish live for 1.00 USD")
    page.get_by_role("link", name="Invitations").click()
    page.get_by_label("Names").fill("A\nB")
    press(page, "Make invitations")
    links = page.get_by_label("Invitation link")
    expect(links).to_have_count(2)

    references = set()
    for link in links.all():
        with browser.new_context() as context:
            visitor = context.new_page()
            visitor.goto(link.input_value())
            press(visitor, "Start")
            visitor.get_by_label("No entities").check()
            press(visitor, "Submit")
            expect(visitor.locator("#code")).to_have_text("C0DE-7", timeout=30_000)
            references.add(visitor.locator("p code").inner_text())

    set_times(draft, 300)
    page.goto(f"{home}/assignments/")
    press(page, "Decide 2")
    expect(page.get_by_text("It pays 1.00 USD in real money")).to_be_visible()
    press(page, "Approve 2")
    page.goto(f"{home}/money/hourly/")
    press(page, "Top up to 12.00 an hour")
    expect(page.get_by_text("Bonuses ordered: 2")).to_be_visible()
    settle()
    page.get_by_role("link", name="Payouts").click()
    press(page, "Make a payout file")
    with page.expect_download() as download:
        page.get_by_role("link", name=".csv").click()
    rows = payout_rows(download.value.path().read_bytes())
    assert {row["reference"]: row["total"] for row in rows} == dict.fromkeys(references, "1.00")


def test_raising_the_limit_of_a_stalled_batch(page, log_in, project, lead):
    batch = make_paid_batch(project, answers_wanted=1)
    for _ in range(3):
        reject_assignment(work(batch), lead, reason="Nothing marked")
    page.on("dialog", lambda dialog: dialog.accept())
    log_in(lead)
    page.goto(f"/projects/{project.pk}/batches/{batch.pk}/")
    expect(page.get_by_text("reached its spending limit of 1.50 USD")).to_be_visible()
    page.get_by_role("link", name="Look into it").click()
    page.get_by_role("button", name="Raise the limit").dblclick()
    expect(page.get_by_text("This batch may cost up to 2.00 USD")).to_be_visible()
    page.reload()
    expect(page.get_by_text("has stalled")).to_have_count(0)
    assert len(logged(project, "spending limit raised")) == 1
