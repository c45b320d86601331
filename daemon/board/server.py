"""Serves the board on loopback. It runs in the command's own process, so that nothing outlives the command."""

import contextlib
import json
import secrets
import socketserver
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

from ...protocol.errors import BadInput, NotFound, WorkLedgerError

Ask = Callable[..., Any]  # an operation's name and arguments, to its result

_OPERATIONS = {"api/view": "board_view", "api/item": "board_item", "api/wait": "wait"}  # none of them writes
_NUMBERS = ("page", "since", "timeout_seconds")
_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "mjs": "text/javascript",
    "svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Board(socketserver.ThreadingTCPServer):
    """Every path starts with a secret. Unlike a cookie, that is never sent to another port of the machine."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, ask: Ask) -> None:
        self.ask = ask
        self.secret = secrets.token_urlsafe(24)
        page = files(__package__ or "") / "page"
        found = [*page.iterdir(), *(page / "vendor").iterdir()]
        self.assets = {file.name: file.read_bytes() for file in found if file.is_file()}
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: Board  # pyright: ignore[reportIncompatibleVariableOverride]
    timeout = 30

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a page that moves on drops its long poll
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        secret, slash, name = path.removeprefix("/").partition("/")
        if not self._is_own_request() or not secrets.compare_digest(secret.encode(), self.server.secret.encode()):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", b"Open the whole address that `workledger board` printed.\n")
        elif not slash:
            self._send(HTTPStatus.TEMPORARY_REDIRECT, "text/plain", b"", Location=f"/{secret}/")
        elif name in _OPERATIONS:
            status, reply = self._answer(_OPERATIONS[name], query)
            self._send(status, "application/json", json.dumps(reply).encode())
        elif (name := name or "index.html") in self.server.assets:
            self._send(HTTPStatus.OK, _TYPES.get(name.rpartition(".")[2], "text/plain"), self.server.assets[name])
        else:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", b"The board has no such page.\n")

    do_HEAD = do_GET

    def _refuse_writing(self) -> None:
        self._send(HTTPStatus.METHOD_NOT_ALLOWED, "text/plain", b"The board is read-only.\n", Allow="GET, HEAD")

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _refuse_writing

    def _is_own_request(self) -> bool:
        """A rebound DNS name shows in Host. Any port will do there, as a tunnel may change it."""
        host, header = self.headers.get("Host", ""), self.headers.get
        return (
            host.partition(":")[0] in ("127.0.0.1", "localhost")
            and header("Origin") in (None, f"http://{host}")
            and (header("Sec-Fetch-Site") in (None, "none", "same-origin") or header("Sec-Fetch-Dest") == "document")
        )

    def _answer(self, operation: str, query: str) -> tuple[HTTPStatus, Any]:
        arguments = {
            name: int(value) if name in _NUMBERS and value.isdecimal() and len(value) < 10 else value
            for name, value in parse_qsl(query)
        }
        try:
            return HTTPStatus.OK, self.server.ask(operation, **arguments)
        except WorkLedgerError as error:
            statuses = {BadInput: HTTPStatus.BAD_REQUEST, NotFound: HTTPStatus.NOT_FOUND}
            return statuses.get(type(error), HTTPStatus.SERVICE_UNAVAILABLE), {"error": error.to_json()}

    def _send(self, status: HTTPStatus, kind: str, content: bytes, **headers: str) -> None:
        self.send_response_only(status)
        described = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(content))}
        for name, value in (_HEADERS | described | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """A request's path holds the secret."""
