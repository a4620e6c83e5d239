import django.db.models.deletion
from django.db import migrations, models

import annotation_platform.crowd.models.amounts


class Migration(migrations.Migration):
    dependencies = [
        ("marketplaces", "0002_payout_downloads"),
    ]

    operations = [
        migrations.AddField(
            model_name="prolificstudy",
            name="hourly_reward",
            field=annotation_platform.crowd.models.amounts.AmountField(
                help_text="By the times that participants took.", null=True
            ),
        ),
        migrations.AddField(
            model_name="prolificstudy",
            name="is_pausing",
            field=models.BooleanField(
                default=False,
                help_text="We have asked for a pause, and have not seen the result.",
            ),
        ),
        migrations.AddField(
            model_name="prolificstudy",
            name="is_underpaying",
            field=models.BooleanField(default=False, help_text="As Prolific judges it."),
        ),
        migrations.AddField(
            model_name="prolificstudy",
            name="minutes_allowed",
            field=models.PositiveIntegerField(help_text="Until Prolific times out.", null=True),
        ),
        migrations.AddField(
            model_name="prolificstudy",
            name="status",
            field=models.CharField(
                blank=True,
                help_text="Prolific's, as we last saw or left it.",
                max_length=30,
            ),
        ),
        migrations.AlterField(
            model_name="receipt",
            name="state",
            field=models.CharField(
                choices=[
                    ("submitted", "Submitted"),
                    ("approved", "Approved"),
                    ("rejected", "Rejected"),
                    ("returned", "Returned"),
                    ("partial", "Partly approved"),
                    ("screened", "Screened out"),
                ],
                default="submitted",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="ProlificGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("admitted", "Admitted"), ("kept out", "Kept Out")],
                        max_length=10,
                    ),
                ),
                ("remote_id", models.CharField(max_length=100)),
                (
                    "members_digest",
                    models.CharField(
                        blank=True,
                        help_text="Of the members that Prolific has confirmed.",
                        max_length=64,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="groups",
                        to="marketplaces.prolificstudy",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "purpose"), name="prolific_group_once")
                ],
            },
        ),
    ]
