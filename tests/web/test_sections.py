import pytest

from annotation_platform.projects.models import Role
from annotation_platform.web.common.sections import Navigation
from tests.builders import make_batch, make_member


def titles(tabs):
    return [tab.title for tab in tabs]


@pytest.mark.parametrize(
    ("path", "section", "page"),
    [
        ("", "Overview", "Overview"),
        ("imports/3/", "Data", "Import"),
        ("gold/imports/3/", "Task", "Gold"),
        ("assignments/bulk/3/", "Collect", "Approval"),
        ("review/work/", "Review", "Queue"),
        ("review/audits/3/", "Review", "Audits"),
        ("models/corpora/", "Release", "Training"),
        ("audit-log/", "Settings", "Audit log"),
    ],
)
def test_an_address_lies_in_one_section_and_one_page(project, path, section, page):
    navigation = Navigation(project.members.get(), f"/projects/{project.pk}/{path}")
    assert [tab.title for tab in navigation.sections if tab.is_current] == [section]
    assert navigation.page.title == page


def test_a_reviewer_can_open_every_tab_that_they_see(client, project):
    client.force_login(make_member(project, Role.REVIEWER))
    sections = client.get(f"/projects/{project.pk}/").context["navigation"].sections
    assert titles(sections) == ["Overview", "Data", "Task", "Collect", "Review", "Release"]
    pages = [tab for each in sections for tab in client.get(each.url).context["navigation"].pages]
    assert "Approval" in titles(pages)
    assert {client.get(tab.url).status_code for tab in pages} == {200}


def test_the_tabs_of_a_batch_take_the_place_of_the_second_row(client, project, lead):
    client.force_login(lead)
    batches, row = f"/projects/{project.pk}/batches/", "Pages of this section"
    assert row in client.get(batches).text
    page = client.get(f"{batches}{make_batch(project).pk}/").text
    assert row not in page
    assert f'class="back" href="{batches}"' in page
