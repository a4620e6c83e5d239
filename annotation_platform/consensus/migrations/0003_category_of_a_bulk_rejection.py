from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("consensus", "0002_unknown_confidence_and_methods_version"),
    ]

    operations = [
        migrations.AddField(
            model_name="bulkdecision",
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
    ]
