from typing import Any

from django.db import migrations


def note_our_own_pauses(apps: Any, schema_editor: Any) -> None:
    """Otherwise a study that we had paused ourselves would seem to have been paused on Prolific."""
    studies = apps.get_model("marketplaces", "ProlificStudy").objects
    studies.exclude(remote_id="").filter(may_recruit=False).update(status="PAUSED")


class Migration(migrations.Migration):
    dependencies = [("marketplaces", "0003_following_prolific")]

    operations = [migrations.RunPython(note_our_own_pauses, migrations.RunPython.noop)]
