from decimal import Decimal
from typing import Any, NoReturn

from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation_platform.crowd.models.amount_field import ZERO, AmountField
from annotation_platform.crowd.models.batches import Batch
from annotation_platform.crowd.models.work import Assignment
from annotation_platform.crowd.money.currencies import usual_fair_rate, with_decimals
from annotation_platform.projects.fingerprints import Fingerprinted
from annotation_platform.projects.models import Project, User


class Budget(Fingerprinted):
    """A project's spending cap. Locking this row puts the project's ledger entries in one order."""

    fingerprinted_fields = ("cap", "currency", "fair_rate", "may_use_accounts")

    project = models.OneToOneField(Project, models.CASCADE, related_name="budget")
    cap = AmountField(validators=[MinValueValidator(ZERO)], help_text="Fees included.")
    is_set = models.BooleanField(
        default=False,
        help_text="Until a cap is set, the row is only a lock for rehearsals.",
    )
    currency = models.CharField(
        max_length=3,
        default="USD",
        validators=[RegexValidator(r"\A[A-Z]{3}\Z", "Use three capital letters, such as USD.")],
    )
    fair_rate = AmountField(
        null=True, blank=True, help_text="For an hour. Null takes the currency's usual one."
    )
    may_use_accounts = models.BooleanField(
        "may spend from the marketplace accounts",
        default=False,
        help_text="They are the operator's, who alone can allow this and then raise the cap.",
    )

    def __str__(self) -> str:
        return f"{with_decimals(self.cap, self.currency)} {self.currency}"

    @property
    def fair_hourly_rate(self) -> Decimal | None:
        """The lead's own rate, or else the currency's usual one, if it has one."""
        return self.fair_rate or usual_fair_rate(self.currency)


def _append_only(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("The ledger is append-only.")


class LedgerQuerySet(models.QuerySet["LedgerEntry"]):
    update = delete = _append_only


class LedgerEntry(models.Model):
    """A change in what is reserved for one subject, or its payment."""

    class Kind(models.TextChoices):
        RESERVATION = "reservation"
        RELEASE = "release"
        REWARD = "reward"
        BONUS = "bonus"
        CHARGE = "charge"  # of a language model's server

    project = models.ForeignKey(Project, models.PROTECT, related_name="ledger")
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="ledger", db_index=False)
    assignment = models.ForeignKey(Assignment, models.PROTECT, null=True, related_name="ledger")
    real = models.BooleanField(help_text="Sandboxes and rehearsals keep a book of their own.")
    kind = models.CharField(max_length=12, choices=Kind)
    subject = models.CharField(max_length=40, help_text='Such as "assignment 12".')
    reserved = AmountField(default=ZERO, help_text="Negative where a reservation shrinks.")
    paid = AmountField(default=ZERO, help_text="To the annotator.")
    fee = AmountField(default=ZERO, help_text="To the marketplace.")
    held = AmountField(help_text="All that is reserved for the subject, after this entry.")
    committed = AmountField(help_text="All that the book has reserved or spent, after this entry.")
    limit_used = AmountField(
        null=True, help_text="Of the batch's spending limit, if it has one, after this entry."
    )
    currency = models.CharField(max_length=3)
    created_at = models.DateTimeField(default=timezone.now)

    objects = LedgerQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["project", "real", "id"]),
            models.Index(fields=["batch", "id"], name="ledger_by_batch"),
            models.Index(fields=["batch", "subject", "id"]),
            models.Index(fields=["batch", "real", "reserved", "paid", "fee"], name="ledger_sums"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["batch", "subject"],
                condition=Q(kind__in=["reward", "bonus"]),
                name="paid_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind} for {self.subject}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is not None:
            _append_only()
        super().save(*args, **kwargs)

    delete = _append_only


class Debt(models.Model):
    """Money that is owed, and that does not fit under the cap or the batch's limit yet.

    Nothing new is reserved ahead of it, and it becomes a reservation as soon as it fits.
    """

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="debts")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="debts")
    subject = models.CharField(max_length=40, help_text="As in the ledger.")
    amount = AmountField(help_text="What the subject's reservation lacks.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["batch", "subject"], name="debt_once")]

    def __str__(self) -> str:
        return f"debt for {self.subject}"


class Freeze(models.Model):
    """While this row exists, no real money is promised or paid. Restoring a backup creates it."""

    since = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"freeze since {self.since}"


class Erasure(models.Model):
    """All that is kept of an erased project: its ledger's totals, and who erased it."""

    project_number = models.PositiveBigIntegerField(unique=True)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    paid = AmountField()
    fees = AmountField()
    currency = models.CharField(max_length=3)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, help_text="When its data were gone.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"erasure of project {self.project_number}"
