import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation_platform.review.models.label_studio


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("consensus", "0001_initial"),
        ("corpus", "0001_initial"),
        ("guidelines", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Audit",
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
                ("consensus_name", models.CharField(max_length=100)),
                (
                    "consensus_as_of",
                    models.DateTimeField(help_text="When the consensus had been computed."),
                ),
                ("seed", models.PositiveIntegerField()),
                (
                    "target",
                    models.FloatField(
                        help_text="The span F1 that is good enough to stop reviewing."
                    ),
                ),
                (
                    "population",
                    models.JSONField(
                        help_text="The ids of the unreviewed listings, in drawing order."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "consensus",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="consensus.consensus",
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audits",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="BulkFix",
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
                ("phrase", models.TextField()),
                (
                    "label",
                    models.TextField(blank=True, help_text="Empty where the phrase was unmarked."),
                ),
                (
                    "steps",
                    models.JSONField(
                        help_text="For each listing, the ids of its review before and after."
                    ),
                ),
                (
                    "changed",
                    models.PositiveIntegerField(help_text="How many places it changed."),
                ),
                (
                    "outdated",
                    models.PositiveIntegerField(
                        help_text="Places left alone: they were edited first."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "kept",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Places that undo left alone: they were edited since.",
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bulk_fixes",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ConsistencyReport",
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
                    "reviews",
                    models.PositiveIntegerField(
                        help_text="How many there were, with their history."
                    ),
                ),
                ("phrases", models.JSONField()),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consistency_report",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MethodComparison",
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
                ("figures", models.JSONField()),
                (
                    "began_from",
                    models.JSONField(help_text="How many of those reviews began from each method."),
                ),
                (
                    "inputs",
                    models.JSONField(
                        help_text="The state of answers and reviews when they were read."
                    ),
                ),
                ("computed_at", models.DateTimeField(auto_now=True)),
                (
                    "consensus",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparison",
                        to="consensus.consensus",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewLease",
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
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "listing",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review_lease",
                        to="corpus.listing",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewQueue",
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
                    "ranked_as_of",
                    models.DateTimeField(help_text="When that consensus was computed.", null=True),
                ),
                (
                    "chosen",
                    models.ForeignKey(
                        help_text="Null means the newest.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="consensus.consensus",
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review_queue",
                        to="projects.project",
                    ),
                ),
                (
                    "ranked",
                    models.ForeignKey(
                        help_text="What the places rank.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="consensus.consensus",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StudioProject",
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
                    "key",
                    models.CharField(
                        default=annotation_platform.review.models.label_studio.new_studio_key,
                        help_text="Marks its title and its tasks as ours.",
                        max_length=10,
                    ),
                ),
                (
                    "server",
                    models.TextField(blank=True, help_text="Where `remote_id` is valid."),
                ),
                ("remote_id", models.BigIntegerField(null=True)),
                (
                    "labels",
                    models.JSONField(default=list, help_text="Those that it was last given."),
                ),
                ("pulled_at", models.DateTimeField(null=True)),
                (
                    "guideline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="guidelines.guidelineversion",
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studio",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StudioUpload",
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
                    "file",
                    models.FileField(
                        upload_to=annotation_platform.review.models.label_studio.export_path
                    ),
                ),
                ("name", models.TextField()),
                (
                    "result",
                    models.JSONField(
                        help_text="Its tasks, counted by what became of them.",
                        null=True,
                    ),
                ),
                (
                    "studio",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="review.studioproject",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="AuditListing",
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
                    "draw",
                    models.PositiveIntegerField(
                        help_text="1 at first, and one more for each enlargement."
                    ),
                ),
                (
                    "spans",
                    models.JSONField(help_text="The consensus when the listing was drawn."),
                ),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sample",
                        to="review.audit",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="audit_entries",
                        to="corpus.listing",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("audit", "listing"), name="listing_once_an_audit"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Review",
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
                ("current", models.BooleanField(default=True)),
                (
                    "spans",
                    models.JSONField(help_text="Each with its accepted alternatives."),
                ),
                (
                    "proposed",
                    models.JSONField(
                        help_text="The consensus that the first review began from, with confidences.",
                        null=True,
                    ),
                ),
                (
                    "changes",
                    models.JSONField(
                        help_text="From that consensus to the spans, counted.",
                        null=True,
                    ),
                ),
                (
                    "method",
                    models.CharField(blank=True, help_text="Of that consensus.", max_length=30),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("built-in", "Built In"),
                            ("label-studio", "Label Studio"),
                            ("bulk", "Bulk change"),
                            ("import", "Import"),
                            ("restored", "Restored"),
                            ("label-map", "Label map"),
                        ],
                        max_length=15,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("seconds", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "guideline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="guidelines.guidelineversion",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="reviews",
                        to="corpus.listing",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="projects.project",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("current", True)),
                        fields=["project", "created_at"],
                        name="reviews_by_age",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("current", True)),
                        fields=("listing",),
                        name="one_current_review",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="QueuePlace",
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
                ("expected_errors", models.FloatField()),
                ("priority", models.FloatField()),
                (
                    "listing",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="queue_place",
                        to="corpus.listing",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="review.reviewqueue",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["queue", "-priority", "listing"],
                        name="review_queu_queue_i_e6590f_idx",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ReviewSkip",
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
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review_skips",
                        to="corpus.listing",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("listing", "reviewer"), name="skipped_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="StudioTask",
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
                    "state",
                    models.CharField(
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
                        ],
                        default="unsent",
                        max_length=10,
                    ),
                ),
                ("by_file", models.BooleanField(default=False)),
                (
                    "union",
                    models.BooleanField(
                        default=False, help_text="Of the answers behind the consensus."
                    ),
                ),
                (
                    "proposed",
                    models.JSONField(
                        help_text="The spans that were sent, with confidences.",
                        null=True,
                    ),
                ),
                ("confidence", models.FloatField(null=True)),
                ("method", models.CharField(blank=True, max_length=30)),
                ("remote_id", models.BigIntegerField(null=True)),
                (
                    "stamp",
                    models.TextField(
                        blank=True,
                        help_text="Changes whenever the task does over there.",
                    ),
                ),
                (
                    "edited_at",
                    models.DateTimeField(help_text="By Label Studio's clock.", null=True),
                ),
                (
                    "versions",
                    models.JSONField(
                        default=list, help_text="Each distinct annotation: by, spans."
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="Rises when the versions change."
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                (
                    "consensus",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="consensus.consensus",
                    ),
                ),
                (
                    "listing",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studio_task",
                        to="corpus.listing",
                    ),
                ),
                (
                    "studio",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="review.studioproject",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        fields=["studio", "state"],
                        name="review_stud_studio__0f5da8_idx",
                    )
                ],
            },
        ),
    ]
