"""Who may enter a study: participant groups, and the filters that name them."""

from annotation_platform.marketplaces.stand_ins.prolific.account import (
    WORKSPACE,
    Account,
    Json,
    Study,
    find,
    new_id,
    require,
)

ALLOWLIST, BLOCKLIST = "participant_group_allowlist", "participant_group_blocklist"


def list_groups(account: Account, request: Json) -> list[Json]:
    is_ours = request["workspace_id"] == WORKSPACE
    return [_shown(group) for group in account.groups.values() if is_ours]


def create_group(account: Account, request: Json) -> Json:
    require(request["workspace_id"] == WORKSPACE, "There is no such workspace.")
    members = list(request.get("participant_ids", []))
    group = {"id": new_id(), "name": request["name"], "participant_ids": members}
    account.groups[group["id"]] = group
    return _shown(group)


def update_group(account: Account, request: Json) -> Json:
    group = find(account.groups, "participant group", request["id"])
    group["participant_ids"] = list(request["participant_ids"])
    return _shown(group)


def get_filter_set(account: Account, request: Json) -> Json:
    """A rehearsal may name a set of the real account, so one that is unknown admits everyone."""
    return {"id": request["id"], "filters": account.filter_sets.get(request["id"], [])}


def check_filters(account: Account, fields: Json) -> None:
    filters = fields.get("filters", [])
    require(not (filters and fields.get("filter_set_id")), "Give filters or a set, not both.")
    require(len({each["filter_id"] for each in filters}) == len(filters), "A filter is repeated.")
    for each in filters:
        if each["filter_id"] in (ALLOWLIST, BLOCKLIST):
            known = all(key in account.groups for key in each["selected_values"])
            require(each["selected_values"] and known, "Name participant groups that exist.")


def admits(account: Account, study: Study, annotator_id: str) -> bool:
    """Filters on anything but groups admit everyone: simulated people have no profile."""
    for each in study.fields.get("filters", []):
        if each["filter_id"] in (ALLOWLIST, BLOCKLIST):
            groups = (account.groups[key] for key in each["selected_values"])
            is_member = any(annotator_id in group["participant_ids"] for group in groups)
            if is_member != (each["filter_id"] == ALLOWLIST):
                return False
    return True


def _shown(group: Json) -> Json:
    count = len(group["participant_ids"])
    return {"id": group["id"], "name": group["name"], "participant_count": count}
