"""The plain pages that both stand-ins show to an annotator."""

from html import escape
from urllib.parse import urlencode

from annotation_platform.marketplaces.stand_ins.server import Response, html_response

_STYLE = (
    "body{font:16px system-ui;margin:1rem;overflow-wrap:anywhere}h1{font-size:1.2rem}"
    "button{font:inherit;margin-bottom:.7rem}"
    "iframe{width:100%;box-sizing:border-box;border:1px solid #888}"
)


def site_page(site: str, title: str, body: str = "", status: int = 200) -> Response:
    return html_response(
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{site} stand-in</title><style>{_STYLE}</style>"
        f"<p>{site} stand-in. No real money is paid.</p><h1>{escape(title)}</h1>{body}</html>",
        status,
    )


def button(label: str, path: str, **query: str) -> str:
    action = escape(f"{path}?{urlencode(query)}")
    return f'<form method="post" action="{action}"><button>{label}</button></form>'
