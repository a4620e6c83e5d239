"""The values of a project's cleaning, and the choices that a lead makes on the page and the API."""

import pytest
from django.urls import reverse

from annotation_platform.corpus.cleaning import start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview, usual_settings
from annotation_platform.corpus.models import FoundValue
from annotation_platform.projects.models import Role
from tests.builders import import_table, make_batch, make_listings, make_member, run_jobs

TABLE = """id,text,vendor,shop_name
a,Green tea in tins. Ask for 41555173 <b>today</b>,DrLeaf,Teabarn77
b,Spare filter 415-555-0171 for the kettle; help@example.org,DrLeaf,Teabarn77
c,Black tea by Teabarn77 in bags; write to help@example.org or jo@example.org,Other,
"""


@pytest.fixture
def cleaning(project, lead, client):
    import_table(project, TABLE, id="id")
    cleaning = start_preview(project, lead)
    run_jobs()
    client.force_login(lead)
    return cleaning


def address(name, cleaning):
    return reverse(name, args=[cleaning.project_id, cleaning.pk])


def applied_texts(project, lead):
    run_jobs()
    start_cleaning(project.cleanings.first(), lead)
    run_jobs()
    return " ".join(project.listings.values_list("text", flat=True))


def test_the_api_lists_values_and_takes_choices(client, project, lead, cleaning):
    url = address("api:cleaning-values", cleaning)
    rows = client.get(url).json()["results"]
    assert [(row["kind"], row["value"], row["listings"]) for row in rows[:4]] == [
        ("suspect", "41555173", 1),
        ("phone", "415-555-0171", 1),
        ("email", "jo@example.org", 1),
        ("email", "help@example.org", 2),
    ]
    assert client.get(url, {"kind": "email"}).json()["results"] == rows[2:4]
    choices = {"keep": ["help@example.org"], "remove": ["41555173"]}
    choose = address("api:cleaning-choose", cleaning)
    assert client.post(choose, choices, "application/json").status_code == 201
    assert client.post(choose, choices, "application/json").status_code == 409
    texts = applied_texts(project, lead)
    assert texts.count("help@example.org") == 2
    assert not any(value in texts for value in ("41555173", "jo@", "Teabarn77"))
    assert not FoundValue.objects.filter(cleaning=cleaning).exists()
    assert usual_settings(project).keep == ["help@example.org"]
    assert "41555173" not in str(list(project.audit_log.values()))


@pytest.mark.parametrize("button", [{"choose": ""}, {}])
def test_ticks_on_the_page_are_previewed_even_if_apply_is_pressed(
    client, project, lead, cleaning, button
):
    page = client.get(address("cleaning", cleaning)).content.decode()
    assert "<mark>41555173</mark>" in page
    assert "<b>today" not in page
    ticked = cleaning.found_values.filter(kind__in=["suspect", "phone"])
    form = {"value": [each.pk for each in ticked], **button}
    for _ in range(2):  # a double click
        response = client.post(address("cleaning", cleaning), form)
    assert response.url == address("cleaning", project.cleanings.first())
    assert [each.applied_by for each in project.cleanings.all()] == [None, None]
    texts = applied_texts(project, lead)
    assert ("415-555-0171" in texts, "41555173" in texts) == (True, False)


def test_a_tab_that_is_behind_applies_nothing_and_says_so(client, project, lead, cleaning):
    start_preview(project, lead)
    run_jobs()
    page = client.post(address("cleaning", cleaning), follow=True)
    assert "Your page was out of date" in page.text
    assert [each.applied_by for each in project.cleanings.all()] == [None, None]


def test_a_sample_in_chinese_marks_only_what_changed(client, project, lead, cleaning):
    make_listings(
        project, ["本店新到绿茶一批，质量很好，每盒500克，价格120元，请加微信foxtea88了解"]
    )
    latest = start_preview(project, lead)
    run_jobs()
    assert "微信<del>foxtea88</del>了解" in client.get(address("cleaning", latest)).text


def test_a_frozen_listing_with_contacts_is_named_by_its_id(client, project, lead):
    make_batch(project, ["Green tea in tins; write to jo@example.org"])
    project.listings.update(external_id="tea-7")
    start_preview(project, lead)
    applied_texts(project, lead)
    client.force_login(lead)
    url = address("cleaning", project.cleanings.get())
    assert ">listing tea-7</a>" in client.get(url).text
    page = client.post(url, {"allow": ""}, follow=True).text
    assert ("They are allowed" in page, "listing tea-7" in page) == (True, False)


def test_only_leads_see_the_values(client, project, cleaning):
    client.force_login(make_member(project, Role.REVIEWER))
    assert client.get(address("api:cleaning-values", cleaning)).status_code == 403


def test_a_preset_sets_what_is_dropped_and_a_given_setting_wins(client, project, cleaning):
    url = reverse("api:cleaning-list", args=[project.pk])
    body = {"preset": "thesis", "max_length": 500}
    settings = client.post(url, body, "application/json").json()["settings"]
    assert (settings["languages"], settings["max_length"]) == ("en", 500)
    form = client.get(reverse("cleanings", args=[project.pk]), {"preset": "standard"}).context[
        "form"
    ]
    assert (form["languages"].value(), form["vendor_column"].value()) == ("", "vendor")


def test_a_cleaning_of_version_0_1_opens_and_keeps_its_settings(client, project, lead, cleaning):
    applied_texts(project, lead)
    cleaning.refresh_from_db()
    for name in ("handles", "wallets", "pgp", "keep", "remove"):
        del cleaning.settings[name]
    del cleaning.report["values"]
    cleaning.settings |= {"languages": "en", "max_length": 3000}
    cleaning.save()
    for name in ("cleaning", "api:cleaning-detail"):
        assert client.get(address(name, cleaning)).status_code == 200
    settings = start_preview(project, lead).settings
    assert (settings["languages"], settings["max_length"], settings["handles"]) == (
        "en",
        3000,
        True,
    )
