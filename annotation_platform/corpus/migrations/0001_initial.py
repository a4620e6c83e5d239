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
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("listings", "Listings"), ("answers", "Answers")], max_length=10
                    ),
                ),
                ("file", models.FileField(upload_to=annotation_platform.corpus.models.upload_path)),
                ("name", models.CharField(max_length=255)),
                ("options", models.JSONField(default=dict)),
                (
                    "result",
                    models.JSONField(
                        help_text="Counts. Set by the commit that ends the import.", null=True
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
            name="RefusedRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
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
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=255)),
                ("title", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("length", models.PositiveIntegerField(help_text="Code points of the text.")),
                ("metadata", models.JSONField(blank=True, default=dict)),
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="projects.project",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="listings",
                        to="corpus.import",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        fields=["project", "source_digest"], name="corpus_list_project_cf5af4_idx"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "external_id"), name="listing_id_once"
                    )
                ],
            },
        ),
    ]
