from django.apps.registry import Apps
from django.db import migrations, models

_AT_ONCE = 500


def mark_model_labelled(apps: Apps, schema_editor: object) -> None:
    """Existing releases recorded the answers behind each listing, which show who read it."""
    answers = apps.get_model("crowd", "Answer")._base_manager
    by_machines = set(answers.filter(annotator__kind="machine").values_list("pk", flat=True))
    if not by_machines:
        return
    entries = apps.get_model("releases", "ReleaseListing")._base_manager
    unreviewed = entries.filter(review=None).values_list("pk", "answer_ids")
    unread = [pk for pk, ids in unreviewed.iterator() if ids and by_machines.issuperset(ids)]
    for start in range(0, len(unread), _AT_ONCE):
        entries.filter(pk__in=unread[start : start + _AT_ONCE]).update(model_labelled=True)


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0001_initial"),
        ("releases", "0002_released_ids"),
    ]

    operations = [
        migrations.AddField(
            model_name="releaselisting",
            name="model_labelled",
            field=models.BooleanField(
                default=False,
                help_text="Its spans come from machines alone: no person answered or reviewed.",
            ),
        ),
        migrations.RunPython(mark_model_labelled, migrations.RunPython.noop),
    ]
