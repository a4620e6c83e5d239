import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("consensus", "0002_unknown_confidence_and_methods_version"),
        ("review", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="withdrawn_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="review",
            name="withdrawn_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="consistencyreport",
            name="reviews",
            field=models.PositiveIntegerField(
                help_text="How many had been saved, plus withdrawals."
            ),
        ),
        migrations.AlterField(
            model_name="reviewqueue",
            name="chosen",
            field=models.ForeignKey(
                help_text="Null for the default.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="consensus.consensus",
            ),
        ),
        migrations.AlterField(
            model_name="studiotask",
            name="state",
            field=models.CharField(
                choices=[
                    ("unsent", "Being sent"),
                    ("waiting", "Waiting"),
                    ("reviewed", "Reviewed"),
                    ("conflict", "Conflict"),
                    ("disagreed", "Experts disagree"),
                    ("refused", "Refused"),
                    ("skipped", "Skipped"),
                    ("deleted", "Deleted"),
                    ("recalled", "Taken back"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="unsent",
                max_length=10,
            ),
        ),
    ]
