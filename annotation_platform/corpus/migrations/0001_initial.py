import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation_platform.corpus.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Listing",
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
                ("title", models.TextField(blank=True)),
                ("text", models.TextField()),
                (
                    "length",
                    models.PositiveIntegerField(help_text="Code points of the text."),
                ),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "cleaned_digest",
                    models.CharField(
                        blank=True,
                        help_text="SHA-256 of the text, once cleaning has seen it.",
                        max_length=64,
                    ),
                ),
                (
                    "drop_reason",
                    models.CharField(
                        blank=True,
                        help_text="The step that dropped it. Empty if it is kept.",
                        max_length=20,
                    ),
                ),
                ("drop_detail", models.CharField(blank=True, max_length=300)),
                ("external_id", models.CharField(max_length=255)),
                ("source_line", models.PositiveIntegerField(null=True)),
                (
                    "source_digest",
                    models.CharField(help_text="SHA-256 of the text as it came.", max_length=64),
                ),
                (
                    "staged",
                    models.BooleanField(
                        default=False, help_text="Hidden until its import is whole."
                    ),
                ),
                (
                    "restored",
                    models.BooleanField(default=False, help_text="No cleaning drops it again."),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="PseudonymKey",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=annotation_platform.corpus.models.new_pseudonym_key,
                        editable=False,
                        max_length=64,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cleaning",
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
                ("settings", models.JSONField()),
                (
                    "report",
                    models.JSONField(
                        help_text="The funnel. Set when the preview is whole.",
                        null=True,
                    ),
                ),
                (
                    "samples",
                    models.JSONField(default=dict, help_text="Ids of a few listings, by step."),
                ),
                (
                    "last_listing",
                    models.BigIntegerField(default=0, help_text="The newest that the preview saw."),
                ),
                (
                    "outdated",
                    models.BooleanField(default=False, help_text="A later preview took its place."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("applied_at", models.DateTimeField(null=True)),
                (
                    "applied_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
                        related_name="cleanings",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Import",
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
                    "kind",
                    models.CharField(
                        choices=[
                            ("listings", "Listings"),
                            ("answers", "Answers"),
                            ("gold", "Gold"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "file",
                    models.FileField(upload_to=annotation_platform.corpus.models.upload_path),
                ),
                ("name", models.CharField(max_length=255)),
                ("options", models.JSONField(default=dict)),
                (
                    "result",
                    models.JSONField(
                        help_text="Counts. Set by the commit that ends the import.",
                        null=True,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                        related_name="imports",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "listing",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="original",
                        serialize=False,
                        to="corpus.listing",
                    ),
                ),
                ("title", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("metadata", models.JSONField(blank=True, default=dict)),
            ],
        ),
        migrations.AddField(
            model_name="listing",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="listings",
                to="corpus.import",
            ),
        ),
        migrations.CreateModel(
            name="PlannedChange",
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
                ("title", models.TextField(blank=True)),
                ("text", models.TextField()),
                (
                    "length",
                    models.PositiveIntegerField(help_text="Code points of the text."),
                ),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "cleaned_digest",
                    models.CharField(
                        blank=True,
                        help_text="SHA-256 of the text, once cleaning has seen it.",
                        max_length=64,
                    ),
                ),
                (
                    "drop_reason",
                    models.CharField(
                        blank=True,
                        help_text="The step that dropped it. Empty if it is kept.",
                        max_length=20,
                    ),
                ),
                ("drop_detail", models.CharField(blank=True, max_length=300)),
                (
                    "cleaning",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="corpus.cleaning",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="planned_changes",
                        to="corpus.listing",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RefusedRow",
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
                ("line", models.PositiveIntegerField()),
                ("cause", models.TextField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refused_rows",
                        to="corpus.import",
                    ),
                ),
            ],
            options={
                "ordering": ["line", "id"],
            },
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(
                fields=["project", "source_digest"],
                name="corpus_list_project_cf5af4_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(
                fields=["project", "cleaned_digest"],
                name="corpus_list_project_afd421_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="listing",
            index=models.Index(
                fields=["project", "staged", "drop_reason", "id"],
                name="corpus_list_project_798b9f_idx",
            ),
        ),
        migrations.AddConstraint(
            model_name="listing",
            constraint=models.UniqueConstraint(
                fields=("project", "external_id"), name="listing_id_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="plannedchange",
            constraint=models.UniqueConstraint(
                fields=("cleaning", "listing"), name="one_change_a_listing"
            ),
        ),
    ]
