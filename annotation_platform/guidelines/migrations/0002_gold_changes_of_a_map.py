from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("guidelines", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="labelmapping",
            name="gold_changes",
            field=models.JSONField(
                help_text="What the map did to each gold question, so that a correction can take it back. Null for a map that was made without this record.",
                null=True,
            ),
        ),
    ]
