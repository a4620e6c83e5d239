import pytest

from tests.stack.installation import Installation

MEMBERS_OF_THE_RELEASE = """
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0001_initial")]).apps
project = old.get_model("projects", "Project").objects.create(name="Listings")
for name in ("stays", "left"):
    user = old.get_model("projects", "User").objects.create(email=f"{name}@example.org")
    if name == "stays":
        project.members.create(user=user, role="annotator")
    old.get_model("crowd", "Identity").objects.create(
        project=project, annotator=project.annotators.create(), source="member", key=user.pk
    )
call_command("migrate", verbosity=0)
print(*Project.objects.get().former_members.values_list("email", flat=True))
"""


@pytest.mark.slow
def test_members_who_left_before_the_upgrade_count_as_former_members(tmp_path):
    assert Installation(tmp_path).python(MEMBERS_OF_THE_RELEASE) == "left@example.org"
