import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("crowd", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AgreementReport",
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
                (
                    "verifiers",
                    models.JSONField(
                        default=list, help_text="In a verify batch, each one's scores."
                    ),
                ),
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
            name="AnnotatorFigures",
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
                    "listings",
                    models.PositiveIntegerField(help_text="How many they answered."),
                ),
                ("gold_count", models.PositiveIntegerField()),
                ("gold_accuracy", models.FloatField(null=True)),
                (
                    "gold_low",
                    models.FloatField(
                        help_text="The lower end of the accuracy's interval.", null=True
                    ),
                ),
                ("gold_high", models.FloatField(help_text="Its upper end.", null=True)),
                (
                    "quality",
                    models.FloatField(
                        help_text="Their F1, as the sequence model expects it.",
                        null=True,
                    ),
                ),
                (
                    "habits",
                    models.JSONField(help_text="Their precision, recall and exactness.", null=True),
                ),
                (
                    "agreement",
                    models.FloatField(help_text="Character-wise F1 with the others.", null=True),
                ),
                (
                    "trusted_agreement",
                    models.FloatField(
                        help_text="The same, with those who are vouched for or clearly good on gold.",
                        null=True,
                    ),
                ),
                ("empty_share", models.FloatField()),
                (
                    "median_seconds",
                    models.FloatField(help_text="For one listing.", null=True),
                ),
                ("flags", models.JSONField(default=list)),
                ("flag_count", models.PositiveIntegerField(default=0)),
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="figures",
                        to="crowd.annotator",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AnnotatorReport",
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
                    "revisions",
                    models.JSONField(help_text="By batch, when the answers were read."),
                ),
                (
                    "crowd",
                    models.JSONField(
                        help_text="The usual habits, and spans a character.", null=True
                    ),
                ),
                ("computed_at", models.DateTimeField(auto_now=True)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="annotator_report",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BulkDecision",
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
                ("assignment_ids", models.JSONField()),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("approve", "Approve"), ("reject", "Reject")],
                        help_text="Empty until it is confirmed.",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "decided",
                    models.PositiveIntegerField(
                        default=0, help_text="How many it has decided so far."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.batch",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="projects.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bulk_decisions",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Consensus",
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
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("revision", models.PositiveBigIntegerField(default=0)),
                (
                    "listings",
                    models.PositiveIntegerField(
                        default=0, help_text="Of the batch's, with a result."
                    ),
                ),
                (
                    "spans",
                    models.PositiveIntegerField(default=0, help_text="In those results."),
                ),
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
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("spans", models.JSONField(help_text="Each with its confidence.")),
                (
                    "confidence",
                    models.FloatField(help_text="The expected span F1 of these spans."),
                ),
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
                        fields=["consensus", "confidence"],
                        name="consensus_c_consens_6e72a5_idx",
                    ),
                    models.Index(
                        models.F("consensus"),
                        models.ExpressionWrapper(
                            models.Q(("answers__lt", 2)), models.BooleanField()
                        ),
                        models.ExpressionWrapper(models.Q(("spans", [])), models.BooleanField()),
                        models.OrderBy(models.F("confidence"), descending=True),
                        models.OrderBy(models.F("answers"), descending=True),
                        models.F("listing_id"),
                        name="results_best_for_gold",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("consensus", "listing"), name="one_result_a_listing"
                    )
                ],
            },
        ),
    ]
