from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("crowd", "0007_reading_reports")]

    operations = [
        # The column keeps its name, so the database has nothing to do.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("assignment", "lot", "spot_check_draw"),
                migrations.AlterField(
                    "assignment",
                    "spot_check_draw",
                    models.FloatField(
                        null=True,
                        db_column="lot",
                        help_text="Drawn from 0 to 1 on submitting. With a low one, a person "
                        "checks the work.",
                    ),
                ),
            ]
        )
    ]
