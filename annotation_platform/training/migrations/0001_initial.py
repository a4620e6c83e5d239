import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation_platform.training.models.corpora


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        ("releases", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="OutsideCorpus",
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("name", models.CharField(help_text="The file's.", max_length=255)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("text", "Unlabelled text"),
                            ("annotated", "Annotated text"),
                            ("terms", "Term list"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "file",
                    models.FileField(
                        upload_to=annotation_platform.training.models.corpora.corpus_path
                    ),
                ),
                (
                    "size",
                    models.PositiveIntegerField(help_text="Its texts, or its terms.", null=True),
                ),
                (
                    "shared_words",
                    models.FloatField(
                        help_text="Words both in it and in that release's train, over words in either.",
                        null=True,
                    ),
                ),
                (
                    "span_words",
                    models.FloatField(
                        help_text="The share of the words inside train's spans that it has.",
                        null=True,
                    ),
                ),
                (
                    "compared_with",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="releases.release",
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
                        related_name="corpora",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Run",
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("name", models.CharField(max_length=100)),
                (
                    "settings",
                    models.JSONField(help_text="Every setting, before the search changes any."),
                ),
                (
                    "vary",
                    models.JSONField(
                        help_text="Pairs of a setting and its values; their order counts."
                    ),
                ),
                ("seeds", models.PositiveSmallIntegerField()),
                (
                    "drawn_trials",
                    models.PositiveIntegerField(help_text="Null is the whole grid.", null=True),
                ),
                (
                    "adaptation",
                    models.JSONField(help_text="What the encoder learns from first."),
                ),
                (
                    "adapted_on",
                    models.JSONField(
                        default=list,
                        help_text="For each source: its texts, and its vocabulary overlap with train.",
                    ),
                ),
                (
                    "position",
                    models.JSONField(
                        help_text="Its last report: training, stage and step.",
                        null=True,
                    ),
                ),
                (
                    "resumed_at",
                    models.JSONField(help_text="Its first report after a checkpoint.", null=True),
                ),
                (
                    "checkpoint",
                    models.JSONField(default=dict, help_text="Stored names of unfinished work."),
                ),
                (
                    "files",
                    models.JSONField(default=dict, help_text="Stored names of the model's files."),
                ),
                (
                    "record",
                    models.JSONField(help_text="The model's crowdspan.json.", null=True),
                ),
                (
                    "trials",
                    models.JSONField(
                        default=list, help_text="Dev F1 by seed, with mean and spread."
                    ),
                ),
                (
                    "chosen",
                    models.PositiveIntegerField(
                        help_text="The training that dev chose, from 1.", null=True
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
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
                        related_name="runs",
                        to="projects.project",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="releases.release",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="PredictionRequest",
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("documents", models.JSONField()),
                ("results", models.JSONField(null=True)),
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
                        related_name="predictions",
                        to="projects.project",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="training.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Picks",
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("count", models.PositiveIntegerField()),
                (
                    "candidates",
                    models.PositiveIntegerField(
                        help_text="Listings that the model read.", null=True
                    ),
                ),
                (
                    "picked",
                    models.JSONField(
                        default=list,
                        help_text="Listing and confidence, the best first.",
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
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="picks",
                        to="training.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="LabelCheck",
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
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                ("folds", models.PositiveSmallIntegerField()),
                ("folds_done", models.PositiveSmallIntegerField(default=0)),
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
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="label_check",
                        to="training.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CurvePoint",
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
                    "training",
                    models.PositiveIntegerField(help_text="Of a search's, from 1."),
                ),
                (
                    "stage",
                    models.CharField(help_text="domain, task or train.", max_length=10),
                ),
                ("step", models.PositiveIntegerField()),
                (
                    "loss",
                    models.FloatField(help_text="The mean since the point before."),
                ),
                ("dev_f1", models.FloatField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="points",
                        to="training.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Suspect",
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
                    "spans",
                    models.JSONField(help_text="The model's, each with its confidence."),
                ),
                (
                    "suspicion",
                    models.FloatField(
                        help_text="The disputed spans, weighed by the model's confidence."
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suspicions",
                        to="releases.releaselisting",
                    ),
                ),
                (
                    "label_check",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suspects",
                        to="training.labelcheck",
                    ),
                ),
            ],
            options={
                "ordering": ["-suspicion", "entry_id"],
            },
        ),
        migrations.CreateModel(
            name="ScoredListing",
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
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="releases.releaselisting",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scored",
                        to="training.run",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "entry"), name="scored_once")
                ],
            },
        ),
    ]
