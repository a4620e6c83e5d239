from collections import Counter
from typing import Any

from django.db import migrations


def give_patterns(apps: Any, schema_editor: Any) -> None:
    """A label whose colour an older label has keeps that colour, and gets the next pattern."""
    earlier: Counter[tuple[int, int]] = Counter()
    labels = apps.get_model("projects", "Label").objects.using(schema_editor.connection.alias)
    for pk, project, color in list(labels.order_by("pk").values_list("pk", "project", "color")):
        if pattern := earlier[project, color % 8] % 4:
            labels.filter(pk=pk).update(color=color % 8 + 8 * pattern)
        earlier[project, color % 8] += 1


class Migration(migrations.Migration):
    dependencies = [("projects", "0002_former_members")]

    operations = [migrations.RunPython(give_patterns, migrations.RunPython.noop)]
