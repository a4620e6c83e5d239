from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation_platform.crowd.models.amounts
import annotation_platform.marketplaces.models.prolific
import annotation_platform.projects.tokens


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("crowd", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="MturkHit",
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
                    "token",
                    models.CharField(
                        default=annotation_platform.projects.tokens.new_token,
                        max_length=32,
                        unique=True,
                    ),
                ),
                ("reward", annotation_platform.crowd.models.amounts.AmountField()),
                ("fee", annotation_platform.crowd.models.amounts.AmountField()),
                (
                    "terms",
                    models.TextField(
                        blank=True,
                        help_text="The consent form and warning that it shows.",
                    ),
                ),
                (
                    "sent_at",
                    models.DateTimeField(help_text="Since then it may exist.", null=True),
                ),
                ("remote_id", models.CharField(blank=True, max_length=64)),
                ("type_id", models.CharField(blank=True, max_length=64)),
                (
                    "places",
                    models.PositiveIntegerField(help_text="Its MaxAssignments, taken or not."),
                ),
                ("places_confirmed", models.BooleanField(default=True)),
                ("extendable", models.BooleanField(default=True)),
                (
                    "ends_at",
                    models.DateTimeField(help_text="None where we took it down.", null=True),
                ),
                ("end_confirmed", models.BooleanField(default=True)),
                (
                    "counts",
                    models.CharField(
                        blank=True, help_text="MTurk's, when last read.", max_length=100
                    ),
                ),
                ("read_at", models.DateTimeField(null=True)),
                (
                    "released_at",
                    models.DateTimeField(
                        help_text="When its untaken places were freed.", null=True
                    ),
                ),
                (
                    "hit",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mturk",
                        to="crowd.hit",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="MturkQualification",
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
                        choices=[
                            ("passed", "Passed"),
                            ("pool", "Pool"),
                            ("excluded", "Excluded"),
                        ],
                        max_length=10,
                    ),
                ),
                ("remote_id", models.CharField(max_length=64)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mturk_qualifications",
                        to="crowd.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MturkGrant",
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
                ("confirmed", models.BooleanField(default=False)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "qualification",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="marketplaces.mturkqualification",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MturkRun",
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
                    "token",
                    models.CharField(
                        default=annotation_platform.projects.tokens.new_token,
                        help_text="Names qualifications.",
                        max_length=32,
                    ),
                ),
                (
                    "ends_at",
                    models.DateTimeField(help_text="When all its HITs expire."),
                ),
                (
                    "quiz_takers",
                    models.PositiveIntegerField(help_text="The most people paid for the quiz."),
                ),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mturk_run",
                        to="crowd.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Order",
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
                            ("bonus", "Bonus"),
                            ("message", "Message"),
                            ("return", "Request to return"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="The caller's: the same key is the same order.",
                        max_length=64,
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=annotation_platform.projects.tokens.new_token,
                        help_text="Ours, for the call.",
                        max_length=32,
                    ),
                ),
                (
                    "amount",
                    annotation_platform.crowd.models.amounts.AmountField(default=Decimal("0.00")),
                ),
                (
                    "fee",
                    annotation_platform.crowd.models.amounts.AmountField(default=Decimal("0.00")),
                ),
                (
                    "text",
                    models.TextField(help_text="The annotator sees it.", max_length=4000),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sent", "Sent, with no reply yet"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("unknown", "Needs a person to look"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("remote_id", models.CharField(blank=True, max_length=100)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="orders",
                        to="crowd.assignment",
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Payout",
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
                ("after_entry", models.PositiveBigIntegerField()),
                ("last_entry", models.PositiveBigIntegerField()),
                ("total", annotation_platform.crowd.models.amounts.AmountField()),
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="payouts",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Posting",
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
                ("synced_at", models.DateTimeField(null=True)),
                (
                    "synced_state",
                    models.CharField(blank=True, help_text="The batch's, then.", max_length=10),
                ),
                (
                    "outstanding",
                    models.BooleanField(
                        default=True, help_text="Work or a payment can still come."
                    ),
                ),
                (
                    "error",
                    models.TextField(blank=True, help_text="What went wrong in the last sync."),
                ),
                (
                    "differences",
                    models.JSONField(help_text="Between the ledger and their books.", null=True),
                ),
                ("reconciled_at", models.DateTimeField(null=True)),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="posting",
                        to="crowd.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProlificStudy",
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
                ("remote_id", models.CharField(blank=True, max_length=100)),
                (
                    "completion_code",
                    models.CharField(
                        default=annotation_platform.marketplaces.models.prolific.new_code,
                        max_length=8,
                    ),
                ),
                (
                    "researcher_code",
                    models.CharField(
                        default=annotation_platform.marketplaces.models.prolific.new_code,
                        help_text="For us, when someone did not enter theirs.",
                        max_length=8,
                    ),
                ),
                (
                    "may_recruit",
                    models.BooleanField(
                        default=False,
                        help_text="From before it is started until Prolific shows it at rest.",
                    ),
                ),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_study",
                        to="crowd.batch",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProlificSubmission",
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
                ("remote_id", models.CharField(max_length=100)),
                (
                    "status",
                    models.CharField(
                        help_text="Prolific's, which may add new ones.", max_length=30
                    ),
                ),
                (
                    "turned_away",
                    models.BooleanField(default=False, help_text="We had no work for them."),
                ),
                (
                    "assignment",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prolific_submission",
                        to="crowd.assignment",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="marketplaces.prolificstudy",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Receipt",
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
                ("remote_id", models.CharField(db_index=True, max_length=100)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("submitted", "Submitted"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("returned", "Returned"),
                        ],
                        default="submitted",
                        max_length=10,
                    ),
                ),
                ("auto_approves_at", models.DateTimeField(null=True)),
                (
                    "raw_answer",
                    models.TextField(blank=True, help_text="Kept where it could not be read."),
                ),
                (
                    "error",
                    models.TextField(blank=True, help_text="Why our decision was declined."),
                ),
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="receipt",
                        to="crowd.assignment",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="WorkInvitation",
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
                    "token",
                    models.CharField(
                        default=annotation_platform.projects.tokens.new_token,
                        max_length=32,
                        unique=True,
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        blank=True,
                        help_text="Whom it is for. On use, it moves to the annotator.",
                        max_length=100,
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="crowd.batch",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddConstraint(
            model_name="mturkqualification",
            constraint=models.UniqueConstraint(
                fields=("batch", "purpose"), name="qualification_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="mturkgrant",
            constraint=models.UniqueConstraint(
                fields=("qualification", "annotator"), name="grant_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="order",
            constraint=models.UniqueConstraint(fields=("assignment", "key"), name="order_once"),
        ),
        migrations.AddConstraint(
            model_name="payout",
            constraint=models.UniqueConstraint(
                fields=("project", "after_entry"), name="paid_out_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="prolificsubmission",
            constraint=models.UniqueConstraint(
                fields=("study", "remote_id"), name="prolific_submission_once"
            ),
        ),
    ]
