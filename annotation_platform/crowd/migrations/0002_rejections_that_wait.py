from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="category",
            field=models.CharField(
                blank=True,
                choices=[
                    (
                        "too_fast",
                        "Exceptionally fast: three standard deviations under the mean time",
                    ),
                    ("skipped", "Skipped crucial questions"),
                    ("failed_checks", "Failed attention checks"),
                    ("low_effort", "Clear low effort"),
                ],
                help_text="Of the rejection, for Prolific.",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="rejection_declined",
            field=models.TextField(
                blank=True, help_text="Why its marketplace did not take a rejection."
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="rejection_is_pending",
            field=models.BooleanField(
                default=False,
                help_text="Its marketplace has yet to take the rejection, and may decline.",
            ),
        ),
    ]
