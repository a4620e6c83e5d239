import json

import pytest
from playwright.sync_api import expect

from annotation_platform.spans.formats import read_dataset
from annotation_platform.spans.formats.exchange import read_reference
from annotation_platform.spans.measures.scores import score
from tests.builders import PASSWORD, settle
from tests.shared_data import shared


def test_news_gives_the_published_figures(page, log_in, project, lead, tmp_path):
    news = shared("news")
    log_in(lead)
    page.goto(f"/projects/{project.pk}/imports/")
    page.get_by_label("Files").set_input_files(sorted(news.glob("*.jsonl")))
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("Waiting for a background worker")).to_be_visible()
    settle()
    page.get_by_role("button", name="Import answers").click()
    expect(page.get_by_text("Waiting for a background worker")).to_be_visible()
    settle()
    page.locator("a.primary", has_text="Go to").click()
    cells = page.locator("#agreement tbody tr").first.locator("td")
    expect(cells).to_contain_text(["0.5367", "0.5078", "0.5134", "moderate"])

    page.get_by_role("link", name="New consensus").click()
    page.get_by_label("majority:").check()
    page.get_by_role("button", name="Compute consensus").click()
    settle()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download JSON Lines").click()
    download.value.save_as(tmp_path / "export.jsonl")
    data = read_dataset(news, "exchange")
    predicted = read_reference(tmp_path / "export.jsonl", data.documents).reference
    scores = score(data.documents, data.reference, predicted)
    assert scores.span.f1 == pytest.approx(0.602, abs=0.005)


def test_a_table_is_previewed_imported_and_searched(page, log_in, project, lead, tmp_path):
    rows = [{"Heading": "Pills", "about": "Strong MDMA pills"}, {"Heading": "Empty", "about": ""}]
    (tmp_path / "shop.json").write_text(json.dumps(rows, indent=1))
    log_in(lead)
    page.goto(f"/projects/{project.pk}/")
    page.get_by_role("link", name="Import listings").click()
    page.get_by_label("File").set_input_files(tmp_path / "shop.json")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_label("Text")).to_have_value("about")
    page.get_by_label("Title").select_option("Heading")
    page.get_by_role("button", name="Import listings").click()
    settle()
    expect(page.get_by_role("row", name="6 The text is empty")).to_be_visible()
    page.get_by_role("link", name="Browse listings").click()
    page.get_by_label("Search listings").fill("mdma")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Pills").click()
    expect(page.locator(".aligned")).to_have_text("Strong MDMA pills")


def test_an_invited_reviewer_joins(page, log_in, project, lead):
    log_in(lead)
    page.goto(f"/projects/{project.pk}/members/")
    page.get_by_role("button", name="Make an invitation link").click()
    link = page.get_by_label("Invitation link").input_value()
    page.get_by_role("button", name="Log out").click()
    page.goto(link)
    page.get_by_label("Your name").fill("Reviewer")
    page.get_by_label("E-mail address").fill("reviewer@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Join").click()
    expect(page.get_by_text("No assignment waits")).to_be_visible()


def test_a_fold_of_new_batch_says_what_is_typed(page, log_in, project, lead):
    log_in(lead)
    page.goto(f"/projects/{project.pk}/batches/new/")
    line = page.locator("summary", has_text="Work")
    expect(line).to_have_text(
        "Work 3 answers for each listing, 5 listings in a HIT, 45 minutes allowed"
    )
    line.click()
    page.get_by_role("button", name="Adaptive").click()
    expect(line).to_contain_text("up to 5 where annotators disagree, until the confidence is 0.8")
    page.get_by_label("Listings in a HIT").fill("-1")
    expect(line).to_contain_text("-1 listings in a HIT")
    line.click()
    page.get_by_role("button", name="Create draft").click()
    expect(page.get_by_label("Listings in a HIT")).to_be_focused()
