"""The headers in which a download says what its format could not hold."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter

from annotation_platform.releases.exports.streams import Export

_LOST, _MOVED, _LOSSES = "Crowdspan-Spans-Lost", "Crowdspan-Spans-Moved", "Crowdspan-Losses"
LOSS_HEADERS = [
    OpenApiParameter(name, kind, OpenApiParameter.HEADER, description=meaning, response=True)
    for name, kind, meaning in [
        (_LOST, int, "Spans that the format could not hold."),
        (_MOVED, int, "Spans whose edges were moved to fit it."),
        (_LOSSES, str, "All that was lost or changed, in words."),
    ]
]


def download(export: Export) -> StreamingHttpResponse:
    losses = export.losses
    stated = {_LOST: str(losses.lost), _MOVED: str(losses.moved), _LOSSES: losses.describe()}
    return StreamingHttpResponse(export.chunks, headers=export.headers | stated)
