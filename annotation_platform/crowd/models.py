from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from annotation_platform.corpus.models import Import, Listing
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.tokens import new_token
from annotation_platform.spans import limits

COMMENT_CHARACTERS = 2000
HAS_FREE_SLOT = Q(wanted__gt=F("answered") + F("leased"))


def between(least: float, most: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Annotator(models.Model):
    """Whoever answers. Nothing here identifies a person: that is in `Identity`."""

    class Kind(models.TextChoices):
        CROWD = "crowd"
        EXPERT = "expert"

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotators")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.CROWD)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        identity = getattr(self, "identity", None)
        return identity.name if identity and identity.name else f"Annotator {self.pk}"


class Identity(models.Model):
    """How an annotator is recognised. Erasing this row leaves their work whole."""

    annotator = models.OneToOneField(Annotator, models.CASCADE, related_name="identity")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    source = models.CharField(max_length=20, help_text="Who issued the key.")
    key = models.CharField(max_length=limits.ID_CHARACTERS)
    name = models.CharField(max_length=limits.ID_CHARACTERS, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "source", "key"], name="identity_once")
        ]

    def __str__(self) -> str:
        return f"identity of annotator {self.annotator_id}"


class Batch(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"
        IMPORTED = "imported"

    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=100)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    token = models.CharField(max_length=32, unique=True, default=new_token, editable=False)
    labels = models.JSONField(editable=False, default=list)
    instructions = models.TextField(
        blank=True, max_length=20_000, help_text="Shown above every HIT. Markdown works."
    )
    answers_wanted = models.PositiveSmallIntegerField(
        "answers for each listing",
        default=3,
        validators=between(1, 100),
        help_text="Each comes from a different annotator.",
    )
    listings_per_hit = models.PositiveSmallIntegerField(
        "listings in a HIT",
        default=5,
        validators=between(1, 50),
        help_text="A HIT is one page of work, approved or rejected as a whole.",
    )
    minutes_allowed = models.PositiveIntegerField(
        "minutes allowed for a HIT",
        default=45,
        validators=between(1, 7 * 24 * 60),
        help_text="After that, its listings go to someone else.",
    )
    max_hits_per_annotator = models.PositiveIntegerField(
        "most HITs for one annotator",
        null=True,
        blank=True,
        validators=between(1, 1_000_000),
        help_text="Leave empty for no limit.",
    )
    revision = models.PositiveBigIntegerField(
        default=0, editable=False, help_text="Grows whenever the counted answers change."
    )
    withdrawal_revision = models.PositiveBigIntegerField(
        default=0, editable=False, help_text="The last revision that took answers away."
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class BatchListing(models.Model):
    """The slots of one listing in one batch. `slots.py` alone writes the counts."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="entries")
    listing = models.ForeignKey(Listing, models.RESTRICT, related_name="batch_entries")
    wanted = models.PositiveIntegerField()
    answered = models.PositiveIntegerField(default=0)
    leased = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["batch", "id"], condition=HAS_FREE_SLOT, name="free_slots")]
        constraints = [
            models.UniqueConstraint(fields=["batch", "listing"], name="listing_once_a_batch"),
            models.CheckConstraint(
                condition=Q(wanted__gte=F("answered") + F("leased")), name="no_slot_twice"
            ),
        ]

    def __str__(self) -> str:
        return f"listing {self.listing_id} in batch {self.batch_id}"

    @property
    def free(self) -> int:
        return self.wanted - self.answered - self.leased


class Hit(models.Model):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="hits")
    open_places = models.PositiveSmallIntegerField(
        help_text="Assignments still to come. Each holds a slot of every listing here."
    )

    def __str__(self) -> str:
        return f"HIT {self.pk}"


class HitListing(models.Model):
    hit = models.ForeignKey(Hit, models.CASCADE, related_name="entries")
    listing = models.ForeignKey(Listing, models.RESTRICT, related_name="hit_entries")
    position = models.PositiveSmallIntegerField()

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["hit", "listing"], name="listing_once_a_hit")
        ]

    def __str__(self) -> str:
        return f"listing {self.listing_id} in HIT {self.hit_id}"


class Assignment(models.Model):
    class State(models.TextChoices):
        LEASED = "leased"
        EXPIRED = "expired"
        SUBMITTED = "submitted"
        APPROVED = "approved"
        REJECTED = "rejected"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="assignments")
    hit = models.ForeignKey(Hit, models.CASCADE, related_name="assignments")
    annotator = models.ForeignKey(Annotator, models.RESTRICT, related_name="assignments")
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    token = models.CharField(max_length=32, unique=True, default=new_token)
    leased_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True, help_text="Why it was rejected. The annotator sees it.")

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["batch", "state"]),
            models.Index(fields=["expires_at"], condition=Q(state="leased"), name="running_leases"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def counted(self) -> "AnswerQuerySet":
        """The answers that fill slots and enter agreement and consensus."""
        return self.filter(rejected=False, surplus=False)


class Answer(models.Model):
    """Never changed or deleted: only its flags move."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="answers")
    listing = models.ForeignKey(Listing, models.RESTRICT, related_name="answers")
    annotator = models.ForeignKey(Annotator, models.RESTRICT, related_name="answers")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="answers")
    source = models.ForeignKey(Import, models.RESTRICT, null=True, related_name="answers")
    spans = models.JSONField()
    comment = models.TextField(blank=True)
    seconds = models.FloatField(null=True)
    rejected = models.BooleanField(default=False)
    surplus = models.BooleanField(default=False, help_text="It came when no slot was left for it.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["batch", "listing", "annotator"],
                condition=Q(rejected=False, surplus=False),
                name="one_counted_answer_each",
            )
        ]

    def __str__(self) -> str:
        return f"Answer {self.pk}"

    @property
    def not_counted_because(self) -> str:
        return "rejected" if self.rejected else "surplus" if self.surplus else ""
