from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from annotation_platform.projects import accounts, members
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.labels import add_label, remove_label, update_label
from annotation_platform.projects.lifecycle import create_project
from annotation_platform.projects.models import Role, User
from annotation_platform.spans import limits
from annotation_platform.workflows.dismissal import remove_member
from tests.builders import PASSWORD, make_member, make_user

ACCOUNT = {"email": "First@Example.org", "name": "First", "password": PASSWORD}


def test_the_first_account_needs_the_token_and_works_once(db):
    token = accounts.setup_token()
    with pytest.raises(PermissionDenied):
        accounts.create_first_account("guess", **ACCOUNT)
    assert accounts.create_first_account(token, **ACCOUNT).is_operator
    with pytest.raises(PermissionDenied):
        accounts.create_first_account(token, **ACCOUNT | {"email": "second@example.org"})


def test_an_address_is_one_account_in_any_case(db):
    user = accounts.create_account(**ACCOUNT)
    assert User.objects.get_by_natural_key("FIRST@example.ORG") == user
    with pytest.raises(Refusal, match="exists"):
        accounts.create_account(**ACCOUNT | {"email": "first@example.org"})
    with pytest.raises(ValidationError, match="too common"):
        accounts.create_account(email="b@example.org", name="B", password="password")


def test_an_invitation_works_once(project, lead):
    _, token = members.invite(project, lead, role=Role.REVIEWER)
    with pytest.raises(Refusal, match="member already"):
        members.accept_invitation(token, lead)
    assert members.join_with_new_account(token, **ACCOUNT).role == Role.REVIEWER
    with pytest.raises(Refusal, match="was used"):
        members.accept_invitation(token, make_user())


def test_an_expired_invitation_makes_no_account(project, lead, time_machine):
    invitation, token = members.invite(project, lead, role=Role.LEAD)
    time_machine.move_to(invitation.expires_at + timedelta(seconds=1))
    with pytest.raises(Refusal, match="expired"):
        members.join_with_new_account(token, **ACCOUNT)
    assert User.objects.count() == 1


def test_a_project_keeps_a_lead(project, lead):
    member = project.members.get()
    with pytest.raises(Refusal, match="needs a lead"):
        members.change_role(member, lead, role=Role.REVIEWER)
    with pytest.raises(Refusal, match="needs a lead"):
        remove_member(member, lead)


def test_a_removed_lead_cannot_return_by_their_own_link(project, lead):
    other = make_member(project, Role.LEAD)
    _, token = members.invite(project, other, role=Role.LEAD)
    remove_member(project.members.get(user=other), lead)
    with pytest.raises(Refusal):
        members.accept_invitation(token, other)


def test_only_leads_start_projects(project):
    with pytest.raises(PermissionDenied):
        create_project(make_member(project, Role.REVIEWER), name="Mine")
    assert create_project(make_member(project, Role.LEAD), name="Mine").members.count() == 1


def test_labels_get_a_free_key_and_colour(project, lead):
    remove_label(project.labels.get(name="Drug"), lead)
    label = add_label(project, lead, name="Price")
    assert (label.key, label.color) == ("1", 0)
    with pytest.raises(Refusal, match="belongs to “Dose”"):
        update_label(label, lead, description="", key="2")
    with pytest.raises(Refusal, match="digit or a letter"):
        update_label(label, lead, description="", key="?")


def test_labels_are_limited(project, lead, monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 2)
    with pytest.raises(Refusal, match="2 labels at most"):
        add_label(project, lead, name="Price")
