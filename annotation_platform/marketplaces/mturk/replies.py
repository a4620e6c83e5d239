"""The fields of MTurk's replies that we rely on. Its service model marks none as required."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, InstanceOf
from pydantic.alias_generators import to_pascal

from annotation_platform.marketplaces.replies import RemoteId, Reply

_Amount = Annotated[str, Field(pattern=r"^-?\d{1,12}(\.\d*)?$")]
_Text = InstanceOf[str]  # an annotator's text may hold lone surrogates, which `str` refuses


def _name_on_the_wire(name: str) -> str:
    return to_pascal(name).replace("Hit", "HIT")


class _Reply(Reply):
    # Strict, because callers go on to read the reply as it came.
    model_config = ConfigDict(alias_generator=_name_on_the_wire, strict=True)


class Error(_Reply):
    kind: str = Field("", alias="__type")
    message: _Text = ""
    lowercase_message: _Text = Field("", alias="message")
    turk_error_code: str = ""


class _NewHit(_Reply):
    hit_id: RemoteId
    hit_type_id: RemoteId


class _Hit(_NewHit):
    hit_status: str
    reward: _Amount
    creation_time: float
    expiration: float
    max_assignments: int
    number_of_assignments_available: int
    number_of_assignments_pending: int
    number_of_assignments_completed: int


class _Assignment(_Reply):
    assignment_id: RemoteId
    worker_id: RemoteId
    assignment_status: Literal["Submitted", "Approved", "Rejected"]
    accept_time: float
    submit_time: float
    answer: _Text = ""


class _Bonus(_Reply):
    assignment_id: RemoteId
    bonus_amount: _Amount
    reason: _Text = ""


class _QualificationType(_Reply):
    qualification_type_id: RemoteId
    name: _Text


class _Undelivered(_Reply):
    notify_workers_failure_code: str


class _Balance(_Reply):
    available_balance: _Amount


class _HitType(_Reply):
    hit_type_id: RemoteId


class _CreatedHit(_Reply):
    hit: _NewHit


class _OneHit(_Reply):
    hit: _Hit


class _OneAssignment(_Reply):
    assignment: _Assignment


class _OneQualificationType(_Reply):
    qualification_type: _QualificationType


class _Notified(_Reply):
    notify_workers_failure_statuses: list[_Undelivered] = Field(default_factory=list)


class _Page(_Reply):
    num_results: int
    """An empty page may lack its list. This field tells it from a reply that says nothing."""


class _Hits(_Page):
    hits: list[_Hit] = Field(default_factory=list)


class _Assignments(_Page):
    assignments: list[_Assignment] = Field(default_factory=list)


class _Bonuses(_Page):
    bonus_payments: list[_Bonus] = Field(default_factory=list)


class _QualificationTypes(_Page):
    qualification_types: list[_QualificationType] = Field(default_factory=list)


SHAPES: dict[str, type[Reply]] = {
    "GetAccountBalance": _Balance,
    "CreateHITType": _HitType,
    "CreateHITWithHITType": _CreatedHit,
    "GetHIT": _OneHit,
    "GetAssignment": _OneAssignment,
    "CreateQualificationType": _OneQualificationType,
    "NotifyWorkers": _Notified,
    "ListHITs": _Hits,
    "ListAssignmentsForHIT": _Assignments,
    "ListBonusPayments": _Bonuses,
    "ListQualificationTypes": _QualificationTypes,
}
"""By operation. From the others we read nothing."""
