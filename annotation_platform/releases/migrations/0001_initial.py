import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("projects", "0001_initial"),
        ("review", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Release",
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
                (
                    "recipe",
                    models.JSONField(help_text="What was taken, and how it was split."),
                ),
                (
                    "labels",
                    models.JSONField(default=list, help_text="Names and descriptions."),
                ),
                (
                    "label_maps",
                    models.JSONField(default=dict, help_text="By batch, as they were then."),
                ),
                ("checksum", models.CharField(blank=True, max_length=64)),
                (
                    "statistics",
                    models.JSONField(help_text='For each split, and for "all".', null=True),
                ),
                (
                    "origin",
                    models.JSONField(
                        help_text="Counts of where its listings came from.", null=True
                    ),
                ),
                (
                    "warnings",
                    models.JSONField(
                        default=list, help_text="What its users should know, in words."
                    ),
                ),
                (
                    "simulated",
                    models.BooleanField(
                        default=False, help_text="Simulated answers lie behind it."
                    ),
                ),
                (
                    "card",
                    models.TextField(blank=True, help_text="The data card, in Markdown."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("withdrawn_reason", models.TextField(blank=True)),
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
                        related_name="releases",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ReleaseDiff",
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
                    models.JSONField(help_text="The ids of those that differ, by kind of change."),
                ),
                (
                    "counts",
                    models.JSONField(help_text="Spans are counted on the listings that both hold."),
                ),
                (
                    "after",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="releases.release",
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="releases.release",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReleaseListing",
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
                    "split",
                    models.CharField(
                        choices=[("train", "Train"), ("dev", "Dev"), ("test", "Test")],
                        max_length=5,
                    ),
                ),
                (
                    "shot_rank",
                    models.PositiveIntegerField(
                        help_text="In train: the few-shot subset of n holds the ranks under n.",
                        null=True,
                    ),
                ),
                (
                    "spans",
                    models.JSONField(
                        help_text='Each with "alternatives", "optional" and "confidence".'
                    ),
                ),
                (
                    "confidence",
                    models.FloatField(help_text="Null where an expert reviewed it.", null=True),
                ),
                (
                    "answer_ids",
                    models.JSONField(default=list, help_text="The answers that counted, then."),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="release_entries",
                        to="corpus.listing",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="releases.release",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="release_entries",
                        to="review.review",
                    ),
                ),
            ],
            options={
                "ordering": ["listing_id"],
            },
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="release_once"),
        ),
        migrations.AddConstraint(
            model_name="releasediff",
            constraint=models.UniqueConstraint(fields=("before", "after"), name="diff_once"),
        ),
        migrations.AddConstraint(
            model_name="releaselisting",
            constraint=models.UniqueConstraint(
                fields=("release", "listing"), name="listing_once_a_release"
            ),
        ),
    ]
