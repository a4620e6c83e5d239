"""All that the stand-in knows about one requester's account. Money is in whole cents."""

import math
import secrets
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from annotation_platform.marketplaces.stand_ins.service import RefusedCall, SavedAccount

Json = dict[str, Any]
Row = TypeVar("Row")

DAY = 24 * 60 * 60


class Refused(RefusedCall):
    """MTurk would not do this. Nothing was changed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = f"AWS.MechanicalTurk.{code}"

    def as_json(self) -> dict[str, str]:
        return super().as_json() | {"code": self.code}


def require(condition: object, message: str, code: str = "InvalidParameterValue") -> None:
    if not condition:
        raise Refused(code, message)


def find(table: dict[str, Row], kind: str, key: str) -> Row:
    require(key in table, f"{kind} {key} does not exist.", f"{kind}DoesNotExist")
    return table[key]


def new_id() -> str:
    return "3" + secrets.token_hex(15).upper()[1:]


def cents(amount: str | Decimal) -> int:
    return int(Decimal(amount) * 100)


def dollars(amount: int) -> Decimal:
    return Decimal(amount).scaleb(-2)


@dataclass
class Hit:
    id: str
    type_id: str
    question: str
    annotation: str | None
    token: str | None
    max_assignments: int
    created_at: float
    expires_at: float
    reward: int
    fee: int
    assignment_ids: list[str] = field(default_factory=list)
    returned_ids: list[str] = field(default_factory=list)


@dataclass
class Assignment:
    """Its terms are those of the moment it was accepted."""

    id: str
    hit_id: str
    annotator_id: str
    reward: int
    fee: int
    auto_approval_delay: int
    accepted_at: float
    due_at: float  # the deadline; once submitted, the time of auto-approval
    status: str = "Accepted"  # then Submitted, and Approved or Rejected
    answer: str | None = None
    feedback: str | None = None
    submitted_at: float | None = None
    approved_at: float | None = None
    rejected_at: float | None = None


@dataclass
class Annotator:
    """A person's standing across all requesters, which this account's decisions do not move."""

    approval_rate: int = 100
    number_approved: int = 5000
    masters: bool = False
    adult: bool = True
    country: str = "US"
    subdivision: str | None = None


@dataclass
class Account(SavedAccount):
    ROWS: ClassVar = {"hits": Hit, "assignments": Assignment, "annotators": Annotator}

    live: bool = False
    next_due_at: float = math.inf  # nothing happens by itself before this time
    hit_types: dict[str, Json] = field(default_factory=dict)
    hits: dict[str, Hit] = field(default_factory=dict)
    assignments: dict[str, Assignment] = field(default_factory=dict)
    annotators: dict[str, Annotator] = field(default_factory=dict)
    qualification_types: dict[str, Json] = field(default_factory=dict)
    qualifications: dict[str, dict[str, Json]] = field(default_factory=dict)  # by type, annotator
    tokens: dict[str, Json] = field(default_factory=dict)
    payments: list[Json] = field(default_factory=list)
    bonuses: list[Json] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)

    def assignments_of(self, hit: Hit) -> list[Assignment]:
        return [self.assignments[key] for key in hit.assignment_ids]

    def open_places(self, hit: Hit) -> int:
        return hit.max_assignments - len(hit.assignment_ids) if hit.expires_at > self.now() else 0

    def schedule(self, assignment: Assignment, delay: float) -> None:
        assignment.due_at = self.now() + delay
        self.next_due_at = min(self.next_due_at, assignment.due_at)

    def release(self, assignment: Assignment) -> None:
        """Reopen the place. Whoever takes it next gets the same assignment id."""
        hit = self.hits[assignment.hit_id]
        hit.assignment_ids.remove(assignment.id)
        hit.returned_ids.append(assignment.id)
        del self.assignments[assignment.id]

    def refuse_repeat(self, operation: str, token: str | None, code: str) -> None:
        used = self.tokens.get(f"{operation} {token}") if token else None
        if used and self.now() < used["at"] + DAY:
            raise Refused(code, used["message"])

    def remember(self, operation: str, token: str | None, message: str) -> None:
        if token:
            self.tokens[f"{operation} {token}"] = {"at": self.now(), "message": message}
