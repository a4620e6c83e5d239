from playwright.sync_api import expect

from annotation_platform.guidelines.versions import newest_version
from annotation_platform.projects.labels import add_label, remove_label
from tests.builders import make_batch, spans_of, work


def test_a_guideline_is_written_published_and_revised(page, log_in, project, lead):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    log_in(lead)
    page.goto(f"/projects/{project.pk}/guideline/draft/")
    page.get_by_label("Short text").fill("Mark **drugs**.")
    press("Add an example")
    page.locator("[name=text]").fill("Hash")
    page.locator("#example-editor [tabindex='0']").last.click(position={"x": 25, "y": 22})
    page.keyboard.press("1")
    page.locator("[name=text]").fill("😀 Good\nHash")
    press("Save the example")
    press("Save and preview")
    expect(page.locator(".card strong")).to_have_text("drugs")
    page.get_by_label("Reason").fill("A start")
    press("Publish")
    expect(page.get_by_text("Version 1 is published")).to_be_visible()
    [example] = newest_version(project).examples
    assert (example["text"], example["spans"]) == (
        "😀 Good\nHash",
        spans_of("😀 Good\nHash", "Hash"),
    )

    batch = make_batch(project)
    work(batch)
    remove_label(project.labels.get(name="Drug"), lead)
    add_label(project, lead, name="Substance")
    page.goto(f"/projects/{project.pk}/guideline/draft/publish/")
    page.get_by_label("Drug").select_option(label="Read it as Substance")
    press("Relabel the examples")
    expect(page.locator(".examples")).to_contain_text("Substance")
    page.get_by_label("Reason").fill("A wider word")
    press("Publish")
    page.get_by_label("Drug", exact=True).select_option(label="Read it as Substance")
    press("Map the labels")
    expect(page.get_by_label("Drug", exact=True)).to_have_value("to:Substance")
    page.get_by_label("With the phrase").fill("tabs")
    press("Find listings")
    expect(page.get_by_role("link", name="New batch of 1")).to_be_visible()
    batch.refresh_from_db()
    assert batch.label_map == {"Drug": "Substance"}
