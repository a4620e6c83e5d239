"""Sending an export, after a warning if its format cannot hold everything."""

from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render

from annotation_platform.releases.exports.streams import Export
from annotation_platform.web.common.pages import Request


def download(request: Request, export: Export, *, lossless_url: str) -> HttpResponseBase:
    if export.losses and "anyway" not in request.GET:
        context = {"export": export, "losses": export.losses, "lossless_url": lossless_url}
        return render(request, "releases/losses.html", context)
    return StreamingHttpResponse(export.chunks, headers=export.headers)
