from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0003_skipped_rows_and_unfinished_changes"),
    ]

    operations = [
        migrations.AddField(
            model_name="cleaning",
            name="frozen_with_contacts",
            field=models.JSONField(default=list, help_text="Ids of such listings."),
        ),
        migrations.AddField(
            model_name="listing",
            name="holds_contacts",
            field=models.BooleanField(
                default=False, help_text="Its text was frozen before cleaning could take them out."
            ),
        ),
    ]
