import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_search_index"),
        ("projects", "0002_former_members"),
    ]

    operations = [
        migrations.CreateModel(
            name="SkippedRow",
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
                ("document", models.JSONField(help_text="The fields of a `Document`.")),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skipped_rows",
                        to="corpus.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UnfinishedChange",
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
                    models.CharField(help_text="Of the job that finishes it.", max_length=50),
                ),
                ("subject_id", models.BigIntegerField()),
                ("notes", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="unfinished_changes",
                        to="projects.project",
                    ),
                ),
            ],
        ),
    ]
