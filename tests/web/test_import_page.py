"""The one import page: a preview first, and nothing stored before the lead confirms it."""

import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from annotation_platform.workflows import import_preview
from tests.builders import import_table, settle

TWO_TAGGERS = "Green\tB-Tea\tO\nmug\tO\tB-Ware\n"
DOCCANO = "\n".join(
    json.dumps({"id": number, "text": text, "label": [[3, end, "Tea"]]})
    for number, (text, end) in enumerate([("🔥 Sencha <b>now</b>", 9), ("My mug", 99)])
)


@pytest.fixture
def upload(client, project, lead):
    client.force_login(lead)

    def upload(name, content, encoding="utf-8"):
        file = SimpleUploadedFile(name, content.encode(encoding))
        return client.post(reverse("imports", args=[project.pk]), {"uploads": [file]}).url

    return upload


def test_a_file_that_is_not_utf8_is_read_once_its_encoding_is_named(client, project, upload):
    url = upload("shop.csv", "id,text\n1,Thé vert 5 €\n", "windows-1252")
    assert "name its encoding" in client.get(url).text
    settings = {"format": "table", "encoding": "windows-1252"}
    assert "Thé vert 5 €" in client.post(url, settings | {"preview": 1}, follow=True).text
    client.post(url, settings | {"text": "text", "id": "id"})
    settle()
    assert project.listings.get().text == "Thé vert 5 €"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bare.conll", "Thé B\nvert I\nici O\n"),
        ("plain.bio", "Thé TEA\nvert TEA\nici O\n"),
        ("anna.jsonl", '{"text": "Thé vert ici", "label": [[0, 8, "Tea"]]}'),
    ],
)
def test_the_format_is_told_once_the_encoding_is_named(client, upload, name, content):
    url = upload(name, content, "windows-1252")
    settings = {"format": client.get(url).context["form"]["format"].value(), "preview": 1}
    page = client.post(url, settings | {"encoding": "windows-1252"}, follow=True)
    assert [span["end"] for span in page.context["examples"][0]["lanes"][0]["spans"]] == [8]


def test_settings_that_were_not_previewed_import_nothing(client, project, upload):
    url = upload("tagged.conll", TWO_TAGGERS)
    assert "name the tag column" in client.get(url).text
    client.post(url, {"format": "conll", "tag_column": "2", "preview": 1})
    other_tab = {"format": "conll", "tag_column": "3"}
    assert "Nothing is imported yet" in client.post(url, other_tab, follow=True).text
    settle()
    assert not project.listings.exists()
    for _ in range(2):
        client.post(url, other_tab)
    settle()
    assert project.batches.get().answers.get().spans == [{"start": 6, "end": 9, "label": "Ware"}]


def test_a_large_file_is_previewed_by_a_job(client, project, upload, monkeypatch):
    monkeypatch.setattr(import_preview, "_READ_AT_ONCE", 0)
    url = upload("anna.jsonl", DOCCANO)
    assert "Sencha" not in client.get(url).text
    settle()
    assert "Sencha" in client.get(url).text
    assert not project.listings.exists()


def test_the_lead_sees_the_spans_and_what_is_left_out(page, log_in, project, lead):
    log_in(lead)
    page.goto(reverse("imports", args=[project.pk]))
    file = {"name": "anna.jsonl", "mimeType": "text/plain", "buffer": DOCCANO.encode()}
    page.get_by_label("Files").set_input_files(file)
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.locator(".aligned")).to_contain_text("<b>now</b>")
    expect(page.get_by_text("anna.jsonl, line 2")).to_be_visible()
    assert not project.listings.exists()
    page.get_by_role("button", name="Import answers").dblclick()
    expect(page.get_by_text("Waiting for a background worker")).to_be_visible()
    settle()
    expect(page.get_by_role("heading", name="Reading the file")).to_be_visible()
    assert project.batches.get().answers.get().spans == [{"start": 2, "end": 8, "label": "Tea"}]


def test_a_second_preview_keeps_the_batch_that_the_answers_are_to_join(client, project, upload):
    for annotator in ("Ann", "Bob"):
        url = upload(f"{annotator}.conll", "Green\tB-Tea\nmug\tO\n")
        batch = project.batches.first()
        settings = {"format": "conll", "annotator": annotator, "batch": batch.pk if batch else ""}
        form = client.post(url, settings, follow=True).context["form"]
        client.post(url, {name: form[name].value() or "" for name in settings})
        settle()
    assert project.batches.get().answers.count() == 2


def test_the_preview_knows_the_ids_that_the_project_has(client, project, upload):
    import_table(project, "id,text\n1,Green tea\n2,Rye bread\n", id="id")
    page = client.get(upload("more.csv", "id,text\n1,Black tea\n2,Rye bread\n3,Oats\n"))
    [finding] = page.context["source"].report["findings"]
    assert (finding["kind"], finding["count"]) == ("rows whose id belongs to another text", 1)


def test_a_small_zip_that_unpacks_to_much_is_previewed_by_a_job(project, lead):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("long.conll", "tea\tO\n\n" * 50_000)
    file = SimpleUploadedFile("long.zip", packed.getvalue())
    assert import_preview.upload(project, lead, [file]).is_being_previewed


def test_several_tables_at_once_are_refused_with_the_cause(project, lead):
    files = [SimpleUploadedFile(name, b"id,text\n1,Green tea\n") for name in ("a.csv", "b.csv")]
    assert "one at a time" in import_preview.upload(project, lead, files).preview["error"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("Green\tB-Tea\tB-Colour\nmug\tO\tO\n", "Tag column”"),
        ("Green\tB-Tea|B-Colour\nmug\tO\n", "(the field “Tag column”, such as 2,3)"),
    ],
)
def test_advice_names_the_field_of_the_page_and_no_flag(client, upload, text, advice):
    page = client.get(upload("two.conll", text)).text
    assert advice in page
    assert "--tag" not in page
