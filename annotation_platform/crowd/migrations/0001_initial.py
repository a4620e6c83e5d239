from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation_platform.crowd.models.amounts
import annotation_platform.projects.tokens


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
        ("guidelines", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Freeze",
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
                ("since", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Annotator",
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
                            ("crowd", "Crowd"),
                            ("expert", "Expert"),
                            ("machine", "Machine"),
                        ],
                        default="crowd",
                        max_length=10,
                    ),
                ),
                (
                    "vouched_for",
                    models.BooleanField(
                        default=False,
                        help_text="A person has checked their work, so others are compared with it.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="annotators",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Batch",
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
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                            ("imported", "Imported"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=[
                            ("mark", "Mark"),
                            ("verify", "Verify"),
                            ("machine", "Machine"),
                        ],
                        default="mark",
                        editable=False,
                        max_length=10,
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=annotation_platform.projects.tokens.new_token,
                        editable=False,
                        max_length=32,
                        unique=True,
                    ),
                ),
                ("labels", models.JSONField(default=list, editable=False)),
                (
                    "label_map",
                    models.JSONField(
                        default=dict,
                        editable=False,
                        help_text="Today's name for an old label; null drops it.",
                    ),
                ),
                (
                    "instructions",
                    models.TextField(
                        blank=True,
                        help_text="For this batch alone, shown above the guideline. Markdown works.",
                        max_length=20000,
                    ),
                ),
                (
                    "is_pilot",
                    models.BooleanField(
                        default=False,
                        help_text="A small batch to try the guideline out.",
                        verbose_name="this is a pilot",
                    ),
                ),
                (
                    "answers_wanted",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Each comes from a different annotator.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="answers for each listing",
                    ),
                ),
                (
                    "listings_per_hit",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="A HIT is one page of work, approved or rejected as a whole.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="listings in a HIT",
                    ),
                ),
                (
                    "minutes_allowed",
                    models.PositiveIntegerField(
                        default=45,
                        help_text="After that, its listings go to someone else.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10080),
                        ],
                        verbose_name="minutes allowed for a HIT",
                    ),
                ),
                (
                    "max_hits_per_annotator",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave empty for no limit.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most HITs for one annotator",
                    ),
                ),
                (
                    "allows_repeats",
                    models.BooleanField(
                        default=False,
                        help_text="For collecting again after a revision. Gold is never repeated.",
                        verbose_name="annotators may see listings of earlier batches again",
                    ),
                ),
                (
                    "max_answers",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="With a number, overlap is adaptive: one more answer at a time, up to this.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="most answers for a listing",
                    ),
                ),
                (
                    "target_confidence",
                    models.FloatField(
                        default=0.8,
                        help_text="Adaptive overlap stops asking here.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "quiz_questions",
                    models.PositiveSmallIntegerField(
                        default=7,
                        help_text="Gold that a newcomer answers first.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(50),
                        ],
                    ),
                ),
                (
                    "gold_share",
                    models.FloatField(
                        default=0.2,
                        help_text="Of the listings in a HIT.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(0.5),
                        ],
                        verbose_name="share of hidden gold",
                    ),
                ),
                (
                    "min_accuracy",
                    models.FloatField(
                        default=0.4,
                        help_text="Someone is stopped when their gold shows, beyond fair doubt, that they are below it. 0 stops nobody.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="minimum accuracy",
                    ),
                ),
                (
                    "gives_feedback",
                    models.BooleanField(
                        default=True,
                        help_text="It teaches, and lets annotators contest gold; but they could pass it on.",
                        verbose_name="show the right answer after a miss",
                    ),
                ),
                (
                    "needs_gold",
                    models.BooleanField(
                        default=False,
                        help_text="Otherwise they go on, unchecked, on their record so far.",
                        verbose_name="stop annotators who have seen all the gold",
                    ),
                ),
                (
                    "max_redone_share",
                    models.FloatField(
                        default=0.3,
                        help_text="Rejected and untrusted answers, as a share of those that the batch wants.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="pause when this share is redone",
                    ),
                ),
                (
                    "redone_accepted",
                    models.PositiveIntegerField(
                        default=0,
                        editable=False,
                        help_text="Redone answers when a lead last opened the batch.",
                    ),
                ),
                (
                    "pause_reason",
                    models.CharField(blank=True, editable=False, max_length=200),
                ),
                (
                    "marketplace",
                    models.CharField(
                        choices=[
                            ("link", "Own link"),
                            ("mturk", "MTurk"),
                            ("prolific", "Prolific"),
                        ],
                        default="link",
                        max_length=10,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("live", "Live"),
                            ("sandbox", "Sandbox"),
                            ("rehearsal", "Rehearsal"),
                        ],
                        default="live",
                        max_length=10,
                    ),
                ),
                (
                    "options",
                    models.JSONField(blank=True, default=dict, help_text="The marketplace's own."),
                ),
                (
                    "reward",
                    annotation_platform.crowd.models.amounts.AmountField(
                        default=Decimal("0.00"),
                        help_text="For a HIT.",
                        validators=[django.core.validators.MinValueValidator(Decimal("0.00"))],
                    ),
                ),
                (
                    "fee",
                    annotation_platform.crowd.models.amounts.AmountField(
                        default=Decimal("0.00"),
                        editable=False,
                        help_text="On the reward, when published.",
                    ),
                ),
                ("published_at", models.DateTimeField(editable=False, null=True)),
                (
                    "revision",
                    models.PositiveBigIntegerField(
                        default=0,
                        editable=False,
                        help_text="Grows whenever the counted answers change.",
                    ),
                ),
                (
                    "withdrawal_revision",
                    models.PositiveBigIntegerField(
                        default=0,
                        editable=False,
                        help_text="The last revision that took answers away.",
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "guideline",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="batches",
                        to="guidelines.guidelineversion",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Assignment",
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
                            ("leased", "Leased"),
                            ("expired", "Expired"),
                            ("submitted", "Submitted"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                        ],
                        default="leased",
                        max_length=10,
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
                ("leased_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("submitted_at", models.DateTimeField(null=True)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "reason",
                    models.TextField(
                        blank=True,
                        help_text="Why it was rejected. The annotator sees it.",
                    ),
                ),
                (
                    "malformed",
                    models.TextField(blank=True, help_text="Why its answers could not be read."),
                ),
                (
                    "lot",
                    models.FloatField(
                        help_text="From 0 to 1, drawn at its submit. A low one gets it reviewed.",
                        null=True,
                    ),
                ),
                ("answer_count", models.PositiveSmallIntegerField(default=0)),
                (
                    "timed_count",
                    models.PositiveSmallIntegerField(default=0, help_text="Answers with a time."),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="The sum of those times.", null=True),
                ),
                (
                    "pace",
                    models.FloatField(help_text="The mean of those that are above 0.", null=True),
                ),
                (
                    "reward",
                    annotation_platform.crowd.models.amounts.AmountField(default=Decimal("0.00")),
                ),
                (
                    "fee",
                    annotation_platform.crowd.models.amounts.AmountField(default=Decimal("0.00")),
                ),
                (
                    "reserved_until",
                    models.DateTimeField(
                        db_index=True,
                        help_text="When an expired or rejected one frees its money.",
                        null=True,
                    ),
                ),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="assignments",
                        to="crowd.annotator",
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
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="crowd.batch",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Answer",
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
                ("spans", models.JSONField()),
                ("comment", models.TextField(blank=True)),
                ("seconds", models.FloatField(null=True)),
                ("rejected", models.BooleanField(default=False)),
                (
                    "surplus",
                    models.BooleanField(
                        default=False, help_text="It came when no slot was left for it."
                    ),
                ),
                (
                    "repeat",
                    models.BooleanField(
                        default=False, help_text="Surplus for good: a second sighting."
                    ),
                ),
                (
                    "untrusted",
                    models.BooleanField(default=False, help_text="Its annotator failed the gold."),
                ),
                (
                    "score",
                    models.FloatField(
                        help_text="The grade, on a first sighting of gold.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "gold",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="guidelines.goldquestion",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="corpus.listing",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="corpus.import",
                    ),
                ),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="crowd.assignment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="crowd.batch",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="BatchListing",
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
                ("wanted", models.PositiveIntegerField()),
                ("answered", models.PositiveIntegerField(default=0)),
                ("leased", models.PositiveIntegerField(default=0)),
                (
                    "unweighed",
                    models.BooleanField(
                        default=False,
                        help_text="Adaptive overlap has yet to look at the present answers.",
                    ),
                ),
                (
                    "clusters",
                    models.JSONField(default=list, help_text="Of candidates, in a verify batch."),
                ),
                (
                    "settled",
                    models.JSONField(default=list, help_text="Spans that it does not ask about."),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="crowd.batch",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="batch_entries",
                        to="corpus.listing",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Budget",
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
                    "cap",
                    annotation_platform.crowd.models.amounts.AmountField(
                        help_text="Fees included.",
                        validators=[django.core.validators.MinValueValidator(Decimal("0.00"))],
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        default="USD",
                        max_length=3,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Z]{3}\\Z",
                                "Use three capital letters, such as USD.",
                            )
                        ],
                    ),
                ),
                (
                    "may_use_accounts",
                    models.BooleanField(
                        default=False,
                        help_text="They are the operator's, who alone can allow this and then raise the cap.",
                        verbose_name="may spend from the marketplace accounts",
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="budget",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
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
                ("wording", models.TextField()),
                ("given_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="crowd.annotator",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Contest",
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
                ("message", models.TextField(max_length=2000)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("upheld", "Upheld"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("reply", models.TextField(blank=True, max_length=2000)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "answer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contest",
                        to="crowd.answer",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Erasure",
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
                ("project_number", models.PositiveBigIntegerField(unique=True)),
                ("paid", annotation_platform.crowd.models.amounts.AmountField()),
                ("fees", annotation_platform.crowd.models.amounts.AmountField()),
                ("currency", models.CharField(max_length=3)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "finished_at",
                    models.DateTimeField(help_text="When its data were gone.", null=True),
                ),
                (
                    "actor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Hit",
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
                ("is_quiz", models.BooleanField(default=False)),
                (
                    "open_places",
                    models.PositiveSmallIntegerField(
                        help_text="Assignments still to come. Each holds a slot of every listing here."
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hits",
                        to="crowd.batch",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="hit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="crowd.hit",
            ),
        ),
        migrations.CreateModel(
            name="HitListing",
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
                ("position", models.PositiveSmallIntegerField()),
                (
                    "gold",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="hit_entries",
                        to="guidelines.goldquestion",
                    ),
                ),
                (
                    "hit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="crowd.hit",
                    ),
                ),
                (
                    "listing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="hit_entries",
                        to="corpus.listing",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Identity",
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
                    "source",
                    models.CharField(help_text="Who issued the key.", max_length=20),
                ),
                ("key", models.CharField(max_length=255)),
                ("name", models.CharField(blank=True, max_length=255)),
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="identity",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LedgerEntry",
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
                    "real",
                    models.BooleanField(
                        help_text="Sandboxes and rehearsals keep a book of their own."
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("reservation", "Reservation"),
                            ("release", "Release"),
                            ("reward", "Reward"),
                            ("bonus", "Bonus"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "subject",
                    models.CharField(help_text='Such as "assignment 12".', max_length=40),
                ),
                (
                    "reserved",
                    annotation_platform.crowd.models.amounts.AmountField(
                        default=Decimal("0.00"),
                        help_text="Negative where a reservation shrinks.",
                    ),
                ),
                (
                    "paid",
                    annotation_platform.crowd.models.amounts.AmountField(
                        default=Decimal("0.00"), help_text="To the annotator."
                    ),
                ),
                (
                    "fee",
                    annotation_platform.crowd.models.amounts.AmountField(
                        default=Decimal("0.00"), help_text="To the marketplace."
                    ),
                ),
                (
                    "held",
                    annotation_platform.crowd.models.amounts.AmountField(
                        help_text="All that is reserved for the subject, after this entry."
                    ),
                ),
                (
                    "committed",
                    annotation_platform.crowd.models.amounts.AmountField(
                        help_text="All that the book has reserved or spent, after this entry."
                    ),
                ),
                ("currency", models.CharField(max_length=3)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="crowd.assignment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="crowd.batch",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Machine",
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
                ("kind", models.CharField(max_length=30)),
                ("description", models.TextField(help_text="What it was made from.")),
                (
                    "content",
                    models.JSONField(help_text="Whatever its kind needs in order to answer."),
                ),
                (
                    "labels",
                    models.JSONField(
                        help_text="Its own. Null until its model has been read.",
                        null=True,
                    ),
                ),
                (
                    "label_map",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="The project's name for its label; null drops it.",
                    ),
                ),
                (
                    "skipped",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Listings of its last run that it had no prediction for.",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="machine",
                        to="crowd.batch",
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
                        related_name="machines",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "base_manager_name": "objects",
            },
        ),
        migrations.AddField(
            model_name="batch",
            name="pre_annotator",
            field=models.ForeignKey(
                editable=False,
                help_text="The machine whose spans the annotators start from.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="crowd.machine",
            ),
        ),
        migrations.CreateModel(
            name="Pool",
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
                    "annotators",
                    models.ManyToManyField(blank=True, related_name="pools", to="crowd.annotator"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pools",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="batch",
            name="barred_pool",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="crowd.pool",
                verbose_name="keep out",
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="only_pool",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="crowd.pool",
                verbose_name="admit only",
            ),
        ),
        migrations.CreateModel(
            name="Standing",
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
                ("trusted", models.BooleanField(default=True)),
                (
                    "due",
                    models.BooleanField(
                        default=False,
                        help_text="Grades have changed since the verdict.",
                    ),
                ),
                (
                    "annotator",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="standings",
                        to="crowd.annotator",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="standings",
                        to="crowd.batch",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        help_text="Who overruled the gold.",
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
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(fields=["annotator", "listing"], name="answers_by_annotator"),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(
                    ("rejected", True),
                    ("surplus", True),
                    ("untrusted", True),
                    _connector="OR",
                ),
                fields=["batch"],
                name="answers_set_aside",
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("score__isnull", False)),
                fields=["annotator"],
                name="grades",
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                condition=models.Q(("comment", ""), _negated=True),
                fields=["batch", "id"],
                name="comments",
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("gold", None), ("rejected", False), ("surplus", False)),
                fields=("batch", "listing", "annotator"),
                name="one_counted_answer_each",
            ),
        ),
        migrations.AddIndex(
            model_name="batchlisting",
            index=models.Index(
                condition=models.Q(
                    (
                        "wanted__gt",
                        django.db.models.expressions.CombinedExpression(
                            models.F("answered"), "+", models.F("leased")
                        ),
                    )
                ),
                fields=["batch", "id"],
                name="free_slots",
            ),
        ),
        migrations.AddConstraint(
            model_name="batchlisting",
            constraint=models.UniqueConstraint(
                fields=("batch", "listing"), name="listing_once_a_batch"
            ),
        ),
        migrations.AddConstraint(
            model_name="batchlisting",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "wanted__gte",
                        django.db.models.expressions.CombinedExpression(
                            models.F("answered"), "+", models.F("leased")
                        ),
                    )
                ),
                name="no_slot_twice",
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["batch", "state"], name="crowd_assig_batch_i_b46076_idx"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["annotator", "batch", "id"], name="assignments_by_annotator"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("state", "leased")),
                fields=["expires_at"],
                name="running_leases",
            ),
        ),
        migrations.AddConstraint(
            model_name="hitlisting",
            constraint=models.UniqueConstraint(
                fields=("hit", "listing"), name="listing_once_a_hit"
            ),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(
                fields=("project", "source", "key"), name="identity_once"
            ),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(
                fields=["project", "real", "id"], name="crowd_ledge_project_0b1bb6_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(
                fields=["batch", "subject", "id"], name="crowd_ledge_batch_i_3b43eb_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="ledgerentry",
            index=models.Index(
                fields=["batch", "real", "reserved", "paid", "fee"], name="ledger_sums"
            ),
        ),
        migrations.AddConstraint(
            model_name="ledgerentry",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind__in", ["reward", "bonus"])),
                fields=("batch", "subject"),
                name="paid_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="machine",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="machine_once"),
        ),
        migrations.AddConstraint(
            model_name="pool",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="pool_once"),
        ),
        migrations.AddIndex(
            model_name="standing",
            index=models.Index(
                condition=models.Q(("due", True)), fields=["due"], name="standings_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="standing",
            constraint=models.UniqueConstraint(fields=("batch", "annotator"), name="standing_once"),
        ),
    ]
