"""An HTTP server on 127.0.0.1 that hands each request to one function."""

import json
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
MAX_BODY_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes


@dataclass(frozen=True)
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


class HangUp(Exception):
    """Raised by a handler to close the connection without a reply."""


Handler = Callable[[Request], Response]


def json_response(
    value: object, status: int = 200, content_type: str = "application/json"
) -> Response:
    """Decimals become strings."""
    return Response(status, json.dumps(value, default=str).encode(), {"Content-Type": content_type})


def html_response(page: str, status: int = 200) -> Response:
    return Response(status, page.encode(), {"Content-Type": "text/html; charset=utf-8"})


def redirect(location: str) -> Response:
    return Response(303, headers={"Location": location})


class LoopbackServer:
    """Serves from a background thread until `close`. Port 0 takes a free port."""

    def __init__(self, handler: Handler, port: int = 0) -> None:
        self._server = _Server(handler, port)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(60,), daemon=True).start()

    def close(self) -> None:
        self._server.closed = True
        stopping = threading.Thread(target=self._server.shutdown)
        stopping.start()
        while stopping.is_alive():  # a connection wakes it, so it need not poll while idle
            with suppress(OSError):
                socket.create_connection(("127.0.0.1", self._server.server_port), 1).close()
            stopping.join(0.01)
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, handler: Handler, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Connection)
        self.handler = handler
        self.closed = False


class _Connection(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError, HangUp):  # callers get killed mid-call on purpose
            super().handle()

    def log_message(self, format: str, *args: object) -> None:  # noqa: A002
        """Keep requests out of the terminal."""

    def _serve(self) -> None:
        response = self._respond()
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815

    def _respond(self) -> Response:
        # A web page could otherwise reach this server through a host name of its own.
        if self.headers.get("Host", "").partition(":")[0] not in LOOPBACK_NAMES:
            return Response(403, b"Address this server as 127.0.0.1.", {"Connection": "close"})
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return Response(413, b"The body may have 16 MiB at most.", {"Connection": "close"})
        body = self.rfile.read(int(length))
        if len(body) < int(length) or self.server.closed:
            raise HangUp
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        return self.server.handler(Request(self.command, address.path, query, self.headers, body))
