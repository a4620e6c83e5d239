"""Making the study follow the batch. Each round starts from what Prolific says it is."""

from annotation_platform.crowd.ledger import OverBudget
from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.errors import TryLater
from annotation_platform.marketplaces.models import ProlificStudy
from annotation_platform.marketplaces.prolific import options, places
from annotation_platform.marketplaces.prolific.client import Client, Json

_AT_REST = ("UNPUBLISHED", "PAUSED", "AWAITING REVIEW", "COMPLETED")
_STARTED_BY = {"UNPUBLISHED": "PUBLISH", "PAUSED": "START", "AWAITING REVIEW": "START"}


def follow_batch(study: ProlificStudy, client: Client) -> None:
    remote = client.get(f"studies/{study.remote_id}/") if study.remote_id else None
    wanted = places.needed(study) if study.batch.state == Batch.State.OPEN else 0
    if not wanted:
        return _rest(study, client, remote)
    taken, least = places.taken(study), _least_places(remote)
    aim = max(taken + wanted, least)
    _note_recruiting(study, may_recruit=True)
    backed = places.reserve_up_to(study, aim)
    if backed >= max(least, taken + 1):
        _recruit(study, client, remote or _find_or_create(study, client, backed), backed)
    else:  # places cannot be taken away, so none can stay open
        _rest(study, client, remote)
    if backed < aim:
        raise OverBudget(f"The budget is short of {aim - backed} of the places that are needed.")
    return None


def _least_places(remote: Json | None) -> int:
    if remote is None or remote["status"] == "UNPUBLISHED":
        return 0
    # Only a further place wakes a completed study.
    return int(remote["total_available_places"]) + int(remote["status"] == "COMPLETED")


def _find_or_create(study: ProlificStudy, client: Client, total: int) -> Json:
    """Should a slow call make a second draft after all, only the recorded one is published."""
    name = options.internal_name(study.batch)
    earlier = client.pages(f"projects/{client.project}/studies/", ordering="-date_created")
    found = next((row for row in earlier if row.get("internal_name") == name), None)
    fields = options.study_fields(study) | {"project": client.project}
    remote = found or client.post("studies/", total_available_places=total, **fields)
    ProlificStudy.objects.filter(pk=study.pk, remote_id="").update(remote_id=remote["id"])
    study.refresh_from_db(fields=["remote_id"])
    return client.get(f"studies/{study.remote_id}/")


def _recruit(study: ProlificStudy, client: Client, remote: Json, total: int) -> None:
    changes: Json = {}
    if total != remote["total_available_places"]:
        changes["total_available_places"] = total
    config = options.submissions_config(study.batch)
    if not config.items() <= (remote.get("submissions_config") or {}).items():
        changes["submissions_config"] = config
    if changes:
        remote = client.patch(f"studies/{study.remote_id}/", **changes)
    if action := _STARTED_BY.get(remote["status"]):
        client.post(f"studies/{study.remote_id}/transition/", action=action)


def _rest(study: ProlificStudy, client: Client, remote: Json | None) -> None:
    if remote:
        closed = study.batch.state == Batch.State.CLOSED
        if remote["status"] == "ACTIVE" or (closed and remote["status"] == "PAUSED"):
            action = "STOP" if closed else "PAUSE"
            remote = client.post(f"studies/{study.remote_id}/transition/", action=action)
        if remote["status"] not in _AT_REST:
            raise TryLater(f"The study is {remote['status'].lower()}, and cannot be halted yet.")
    _note_recruiting(study, may_recruit=False)


def _note_recruiting(study: ProlificStudy, *, may_recruit: bool) -> None:
    study.may_recruit = may_recruit
    study.save(update_fields=["may_recruit"])
