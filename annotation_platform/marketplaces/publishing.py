"""Choosing a draft's marketplace and pay, pricing it, and publishing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import ceil
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from annotation_platform.crowd import ledger
from annotation_platform.crowd.batches import move_batch
from annotation_platform.crowd.gold_supply import usable_gold
from annotation_platform.crowd.models import Batch, Budget
from annotation_platform.crowd.pre_annotations import pre_annotation_problem
from annotation_platform.marketplaces.fees import Cost
from annotation_platform.marketplaces.models import Posting
from annotation_platform.marketplaces.registry import MARKETPLACES, marketplace_of
from annotation_platform.projects import audit
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.locks import locked
from annotation_platform.projects.models import User
from annotation_platform.spans.errors import InputError


@dataclass(frozen=True)
class Estimate:
    """Counts of assignments. Quizzes come on top, since nobody knows how many people will try."""

    reward: Decimal
    fee: Decimal
    assignments: int
    most_assignments: int
    """With adaptive overlap at its most, and as much redone as pauses the batch."""
    quiz_assignments: int
    """For each newcomer."""

    @property
    def expected(self) -> Cost:
        return self._cost(self.assignments)

    @property
    def worst_case(self) -> Cost:
        return self._cost(self.most_assignments)

    @property
    def quiz(self) -> Cost:
        return self._cost(self.quiz_assignments)

    def _cost(self, assignments: int) -> Cost:
        return Cost(self.reward * assignments, self.fee * assignments)


@transaction.atomic
def set_pay(
    batch: Batch,
    actor: User,
    *,
    marketplace: str,
    reward: Decimal,
    mode: str = "",
    options: Mapping[str, Any] | None = None,
) -> Batch:
    """Options that are left out get their defaults."""
    batch = _lock_draft(batch)
    if (chosen := MARKETPLACES.get(marketplace)) is None:
        raise InputError(f"The marketplace must be one of {', '.join(MARKETPLACES)}.")
    if mode and mode not in chosen.modes:
        raise InputError(f"{chosen.title} runs as {' or '.join(chosen.modes)}.")
    fields = chosen.options_form.base_fields
    if unknown := (options or {}).keys() - fields.keys():
        raise InputError(f"{chosen.title} has no option {min(unknown)!r}.")
    form = chosen.options_form(
        {name: f.initial for name, f in fields.items()} | {**(options or {})}
    )
    if not form.is_valid():
        raise ValidationError([f"{name}: {errors[0]}" for name, errors in form.errors.items()])
    batch.marketplace, batch.mode = marketplace, mode or chosen.modes[0]
    batch.reward, batch.options = reward, form.cleaned_data
    batch.full_clean()
    batch.save()
    detail = {"marketplace": marketplace, "mode": str(batch.mode), "reward": str(batch.reward)}
    audit.record(batch.project, actor, "pay set", batch=batch.pk, **detail)
    return batch


def estimate(batch: Batch) -> Estimate:
    gold, marketplace = usable_gold(batch).count(), marketplace_of(batch)
    listings, size = batch.entries.count(), batch.listings_per_hit
    assignments = marketplace.hits() * batch.answers_wanted
    # Further answers are asked for one listing at a time, so each can need a HIT of its own.
    further = listings * ((batch.max_answers or batch.answers_wanted) - batch.answers_wanted)
    return Estimate(
        reward=batch.reward,
        fee=batch.fee if batch.published_at else marketplace.reward_fee(),
        assignments=assignments,
        most_assignments=assignments
        + further
        + ceil(round(assignments * batch.max_redone_share, 6)),
        quiz_assignments=ceil(min(batch.quiz_questions, gold) / size),
    )


def publishing_problems(batch: Batch) -> list[str]:
    budget = Budget.objects.filter(project_id=batch.project_id).first()
    if batch.reward and batch.is_live and budget is None:
        return ["This project has no budget yet. Set one first."]
    if batch.is_remote and batch.is_live and not (budget and budget.may_use_accounts):
        return [ledger.NOT_ALLOWED]
    if problem := pre_annotation_problem(batch):
        return [problem]
    return marketplace_of(batch).problems()


def publish_batch(
    batch: Batch, actor: User, *, confirmed_total: Decimal, confirmed_mode: str = ""
) -> Batch:
    """Set the expected cost aside and open the batch, if that is still the cost that was seen."""
    if confirmed_mode and confirmed_mode != batch.mode:
        raise Refusal(f"This draft is {batch.mode}, not {confirmed_mode}. Confirm it again.")
    if problems := publishing_problems(batch):
        raise Refusal(" ".join(problems))
    priced, terms = estimate(batch), _terms(batch)
    if (total := priced.expected.total) != confirmed_total:
        raise Refusal(f"The expected cost is {total}, not {confirmed_total}. Confirm it again.")
    with transaction.atomic():
        if not batch.is_live:  # play money needs no cap, but takes the same lock
            Budget.objects.get_or_create(project_id=batch.project_id, defaults={"cap": 0})
        if total:
            ledger.reserve(batch, ledger.EARMARK, total)
        batch = _lock_draft(batch)
        if _terms(batch) != terms:
            raise Refusal("The draft has just been changed. Confirm it again.")
        batch.fee, batch.published_at = priced.fee, timezone.now()
        batch.save(update_fields=["fee", "published_at"])
        Posting.objects.create(batch=batch)
        detail = {"marketplace": batch.marketplace, "mode": batch.mode, "expected": str(total)}
        audit.record(batch.project, actor, "batch published", batch=batch.pk, **detail)
        return move_batch(batch, actor, Batch.State.OPEN)


def _terms(batch: Batch) -> list[object]:
    return [field.value_from_object(batch) for field in Batch._meta.fields]


def _lock_draft(batch: Batch) -> Batch:
    batch = locked(batch)
    if batch.state != Batch.State.DRAFT:
        raise Refusal("This batch is published already.")
    return batch
