"""Former members are remembered. Those who have worked are found by their annotator."""

import secrets
from typing import Any

from django.conf import settings
from django.db import migrations, models


def find_former_members(apps: Any, schema_editor: Any) -> None:
    users = apps.get_model("projects", "User").objects
    for identity in apps.get_model("crowd", "Identity").objects.filter(source="member"):
        user, project = users.filter(pk=identity.key).first(), identity.project
        if user is None or project.members.filter(user=user).exists():
            continue
        project.former_members.add(user)
        for assignment in identity.annotator.assignments.all():
            assignment.token = secrets.token_urlsafe(18)  # the address of a HIT shows its gold
            assignment.save(update_fields=["token"])


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial"), ("crowd", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="project",
            name="former_members",
            field=models.ManyToManyField(
                editable=False,
                help_text="They may know the gold, so get no work.",
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.RunPython(find_former_members, migrations.RunPython.noop),
    ]
