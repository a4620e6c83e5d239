"""Checking that a marketplace's reply has the shape that we rely on, before anything uses it."""

import json
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from annotation_platform.marketplaces.errors import MarketplaceError, NoReply, TryLater

RemoteId = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
_REQUEST_TIMEOUT = 408


class Reply(BaseModel):
    """Any JSON object. A subclass names the fields that we read, and the others are ignored."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


R = TypeVar("R", bound=BaseModel)


def read_reply(shape: type[R], body: bytes, service: str, status: int) -> R:
    try:
        return shape.model_validate(json.loads(body))
    except (ValueError, RecursionError):
        raise unreadable(service, status) from None


def unreadable(service: str, status: int) -> MarketplaceError:
    """The error for an unreadable reply. That comes from a proxy, so it is never a refusal."""
    text = (
        f"{service} sent a reply that could not be read (status {status}), such as an error page. "
        "If this goes on, the operator should check its address and any proxy."
    )
    was_turned_back = 400 <= status < 500 and status != _REQUEST_TIMEOUT
    return TryLater(text) if was_turned_back else NoReply(text)
