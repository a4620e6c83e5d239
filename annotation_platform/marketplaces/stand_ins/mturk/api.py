"""The requester's API on the wire: JSON 1.1, as boto3 speaks it."""

import json
import re
from collections.abc import Callable

from annotation_platform.marketplaces.stand_ins.faults import Faults
from annotation_platform.marketplaces.stand_ins.mturk import (
    assignments,
    hits,
    money,
    qualifications,
)
from annotation_platform.marketplaces.stand_ins.mturk.account import Account, Json, Refused
from annotation_platform.marketplaces.stand_ins.mturk.crowd import OpenAccount
from annotation_platform.marketplaces.stand_ins.mturk.paging import Paging
from annotation_platform.marketplaces.stand_ins.mturk.shapes import service_model, violations
from annotation_platform.marketplaces.stand_ins.server import Request, Response, json_response

CONTENT_TYPE = "application/x-amz-json-1.1"
SIGNATURE = re.compile(r"AWS4-HMAC-SHA256 Credential=[^/]+/\d{8}/us-east-1/mturk-requester/")

OPERATIONS: dict[str, Callable[[Account, Json], Json]] = {
    "GetAccountBalance": money.get_account_balance,
    "CreateHITType": hits.create_hit_type,
    "CreateHIT": hits.create_hit,
    "CreateHITWithHITType": hits.create_hit_with_type,
    "GetHIT": hits.get_hit,
    "UpdateExpirationForHIT": hits.update_expiration,
    "CreateAdditionalAssignmentsForHIT": hits.add_assignments,
    "UpdateHITTypeOfHIT": hits.change_type,
    "GetAssignment": assignments.get_assignment,
    "ApproveAssignment": assignments.approve,
    "RejectAssignment": assignments.reject,
    "SendBonus": assignments.send_bonus,
    "NotifyWorkers": assignments.notify,
    "CreateQualificationType": qualifications.create_qualification_type,
    "GetQualificationType": qualifications.get_qualification_type,
    "GetQualificationScore": qualifications.get_qualification_score,
    "AssociateQualificationWithWorker": qualifications.associate_qualification,
    "DisassociateQualificationFromWorker": qualifications.disassociate_qualification,
}
LISTS: dict[str, tuple[str, Callable[[Account, Json], list[Json]]]] = {
    "ListHITs": ("HITs", hits.list_hits),
    "ListAssignmentsForHIT": ("Assignments", assignments.list_assignments),
    "ListBonusPayments": ("BonusPayments", assignments.list_bonuses),
    "ListQualificationTypes": ("QualificationTypes", qualifications.list_qualification_types),
    "ListWorkersWithQualificationType": ("Qualifications", qualifications.list_holders),
}


class Api:
    def __init__(self, open_account: OpenAccount, faults: Faults, paging: Paging) -> None:
        self._open_account, self._faults, self._paging = open_account, faults, paging

    def handle(self, request: Request) -> Response:
        prefix, _, operation = request.headers.get("X-Amz-Target", "").partition(".")
        is_mturk = prefix == service_model().metadata["targetPrefix"]
        if not is_mturk or operation not in OPERATIONS | LISTS:
            return _error("UnknownOperationException", f"The stand-in has no {operation}.")
        if not SIGNATURE.match(request.headers.get("Authorization", "")):
            return _error("InvalidSignatureException", "Sign the request for us-east-1.")
        try:
            parameters = json.loads(request.body)
        except ValueError:
            return _error("SerializationException", "The body is not JSON.")
        return self._faults.run(
            operation,
            lambda: self._call(operation, parameters),
            throttled=_error("ThrottlingException", "Rate exceeded"),
            failed=_error("ServiceFault", "The service is unavailable. Try again.", status=500),
        )

    def _call(self, operation: str, parameters: Json) -> Response:
        model = service_model().operation_model(operation)
        assert model.input_shape is not None
        assert model.output_shape is not None
        if problems := list(violations(model.input_shape, parameters, operation)):
            return _error("ValidationException", "; ".join(problems))
        with self._open_account() as account:
            try:
                reply = self._perform(account, operation, parameters)
            except Refused as refusal:
                return _error("RequestError", str(refusal), TurkErrorCode=refusal.code)
            if problems := list(violations(model.output_shape, reply, operation)):
                raise AssertionError(f"The stand-in's reply breaks the model: {problems}")
            return json_response(reply, content_type=CONTENT_TYPE)

    def _perform(self, account: Account, operation: str, parameters: Json) -> Json:
        if operation in OPERATIONS:
            return OPERATIONS[operation](account, parameters)
        name, rows = LISTS[operation]
        return self._paging.page(operation, parameters, name, rows(account, parameters))


def _error(kind: str, message: str, *, status: int = 400, **more: str) -> Response:
    return json_response({"__type": kind, "Message": message, **more}, status, CONTENT_TYPE)
