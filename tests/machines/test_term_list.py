from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation_platform.machines.lifecycle import add_machine
from annotation_platform.projects.models import Role
from tests.api.client import Api
from tests.builders import make_machine, make_member

TERMS = "\n".join(["=cmd, Drug", *(f"word{n:02}, Dose" for n in range(60))])


def test_leads_see_the_terms_in_pages(client, project, lead):
    machine = make_machine(project, TERMS, run=False)
    address = reverse("machine", args=[project.pk, machine.pk])
    client.force_login(lead)
    second = client.get(address, {"page": 2}).text
    assert "word49" in second
    assert "word48" not in second
    page = Api(lead).get(f"projects/{project.pk}/machines/{machine.pk}/terms/?page_size=1")
    assert (page["count"], page["results"]) == (61, [{"term": "=cmd", "label": "Drug"}])
    client.force_login(make_member(project, Role.REVIEWER))
    assert "word00" not in client.get(address).text


def test_the_download_makes_the_same_machine(client, project, lead):
    machine = make_machine(project, TERMS, run=False)
    client.force_login(lead)
    content = client.get(reverse("machine-terms-file", args=[project.pk, machine.pk])).content
    route = f"projects/{project.pk}/machines/{machine.pk}/terms/file/"
    assert Api(lead).send("GET", route).content == content
    file = SimpleUploadedFile("terms.csv", content)
    copy = add_machine(project, lead, kind="terms", name="Copy", file=file)
    assert copy.content == machine.content
