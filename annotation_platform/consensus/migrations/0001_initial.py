import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("crowd", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AgreementReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        help_text="The batch's, when the answers were read."
                    ),
                ),
                (
                    "figures",
                    models.JSONField(help_text="Overall, for each label and for each annotator."),
                ),
                ("pairs", models.JSONField()),
                ("disputed", models.JSONField()),
                ("computed_at", models.DateTimeField(auto_now=True)),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agreement",
                        to="crowd.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("method", models.CharField(max_length=30)),
                ("threshold", models.FloatField(blank=True, null=True)),
                (
                    "summary",
                    models.JSONField(
                        blank=True, help_text="Counts. Null until computed.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("computed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consensuses",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ConsensusSource",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveBigIntegerField(default=0)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consensus_sources",
                        to="crowd.batch",
                    ),
                ),
                (
                    "consensus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="consensus.consensus",
                    ),
                ),
            ],
            options={
                "ordering": ["batch_id"],
            },
        ),
        migrations.CreateModel(
            name="ConsensusListing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("spans", models.JSONField(help_text="Each with its confidence.")),
                ("confidence", models.FloatField(help_text="The expected span F1 of these spans.")),
                ("answers", models.PositiveIntegerField()),
                (
                    "consensus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="consensus.consensus",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consensus_results",
                        to="corpus.listing",
                    ),
                ),
            ],
            options={
                "ordering": ["listing_id"],
                "indexes": [
                    models.Index(
                        fields=["consensus", "confidence"], name="consensus_c_consens_6e72a5_idx"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("consensus", "listing"), name="one_result_a_listing"
                    )
                ],
            },
        ),
    ]
