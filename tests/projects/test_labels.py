from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse

from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.labels import import_labels
from annotation_platform.projects.models import Project
from annotation_platform.spans import limits
from tests.api.client import Api, Form


def descriptions(project):
    return dict(project.labels.values_list("name", "description"))


def test_a_label_that_exists_only_gains_a_missing_description(project, lead):
    import_labels(project, lead, text="Dose: how much")
    file = ("a.csv", "name,description\ndrug,on sale\nDose,other words\nPrice,in money\n")
    reply = Api(lead).expect(200, "POST", f"projects/{project.pk}/labels/import/", Form(file=file))
    assert reply == {"added": ["Price"], "described": ["Drug"], "unchanged": ["Dose"]}
    assert descriptions(project) == {"Drug": "on sale", "Dose": "how much", "Price": "in money"}


def test_a_list_is_added_whole_or_not_at_all(project, lead, monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 3)
    with pytest.raises(Refusal, match="3 labels at most"):
        import_labels(project, lead, text="Drug: on sale\nPrice\nPlace")
    assert descriptions(project) == {"Drug": "", "Dose": ""}


def test_a_new_project_takes_a_file_and_a_bad_list_makes_no_project(client, lead):
    client.force_login(lead)
    refused = client.post(reverse("project-new"), {"name": "Mine", "text": "A: one\nA: two"})
    assert "line 2" in refused.text
    file = SimpleUploadedFile("labels.txt", "Café: a place".encode("cp1252"))
    client.post(reverse("project-new"), {"name": "Mine", "file": file, "encoding": "windows-1252"})
    assert descriptions(Project.objects.get(name="Mine")) == {"Café": "a place"}


def test_32_labels_have_a_look_and_a_key_of_their_own_also_after_an_upgrade(project, lead):
    import_labels(project, lead, text="\n".join(f"L{n}" for n in range(30)))
    assert len({label.key for label in project.labels.all()}) == 32
    assert [label.color for label in project.labels.all()] == list(range(32))
    for label in project.labels.all():
        project.labels.filter(pk=label.pk).update(color=label.color % 8)
    migration = import_module("annotation_platform.projects.migrations.0003_label_patterns")
    migration.give_patterns(apps, SimpleNamespace(connection=connection))
    assert [label.color for label in project.labels.all()] == list(range(32))
