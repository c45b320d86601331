"""A JSON-RPC proxy on loopback that misbehaves on request, as real nodes and providers do.

    with FaultyProxy(anvil_url) as proxy:
        proxy.inject("eth_sendRawTransaction", lose_reply)
        proxy.inject("eth_getLogs", LOG_LIMITS["alchemy_free"], times=None)
        with proxy.outage(): ...

A fault takes (request, forward) and returns a Reply, or None to hang up. `forward(request)` asks the real node.
"""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from workledger.ledger.rpc import RpcError


class Reply(NamedTuple):
    body: Any
    """A dict of `result` or `error`, or else raw bytes."""
    status: int = 200


def error(code, message, data=None, status=200):
    return lambda request, forward: Reply({"error": RpcError(code, message, data).to_json()}, status)


def result(value):
    return lambda request, forward: Reply({"result": value})


def http_status(status, body=b"<html>no</html>"):
    return lambda request, forward: Reply(body, status)


def after_forwarding(fault):
    """The node acts on the request, and the caller hears `fault`."""

    def both(request, forward):
        forward(request)
        return fault(request, forward)

    return both


def lose_request(request, forward):
    return None


lose_reply = after_forwarding(lose_request)
empty_logs = result([])


def stall(seconds):
    return lambda request, forward: time.sleep(seconds)


def change_result(change):
    def fault(request, forward):
        reply = forward(request)
        return Reply({"result": change(reply.body["result"])}) if "result" in reply.body else reply

    return fault


short_logs = change_result(lambda logs: logs[:-1])
removed_logs = change_result(lambda logs: [log | {"removed": True} for log in logs[:1]] + logs)
long_extra_data = change_result(lambda block: block and block | {"extraData": "0x" + "ab" * 97})


def head_behind(blocks):
    """For eth_blockNumber and eth_getBlockByNumber: a backend whose head is `blocks` older."""

    def fault(request, forward):
        head = max(int(forward({"method": "eth_blockNumber", "params": []}).body["result"], 16) - blocks, 0)
        if request["method"] == "eth_blockNumber":
            return Reply({"result": hex(head)})
        tag, *rest = request["params"]
        if tag.startswith("0x") and int(tag, 16) > head:
            return Reply({"result": None})
        return forward(request | {"params": [hex(head) if tag == "latest" else tag, *rest]})

    return fault


def early_receipts():
    """For "*": a rollup that gives a receipt at once, and seals its block only after the head was asked for twice."""
    chain = {"sealed": None, "asked": 0}

    def fault(request, forward):
        head = int(forward({"method": "eth_blockNumber", "params": []}).body["result"], 16)
        chain["asked"] += request["method"] == "eth_blockNumber" and head != chain["sealed"]
        if chain["sealed"] is None or chain["asked"] > 2:
            chain.update(sealed=head, asked=0)
        sealed = chain["sealed"]
        if request["method"] == "eth_blockNumber":
            return Reply({"result": hex(sealed)})
        reply = forward(request | {"params": [hex(sealed) if it == "latest" else it for it in request["params"]]})
        found = reply.body.get("result")
        if isinstance(found, dict) and "status" in found and int(found["blockNumber"], 16) > sealed:
            return Reply({"result": found | {"blockHash": "0x" + "00" * 32}})
        return reply

    return fault


def on_tags(fault, tags=("safe", "finalized")):
    """Only for requests that name one of these blocks."""

    def chosen(request, forward):
        is_named = any(f'"{tag}"' in json.dumps(request["params"]) for tag in tags)
        return fault(request, forward) if is_named else forward(request)

    return chosen


def span_limit(blocks, code, message, status=200):
    """eth_getLogs over more than `blocks` is refused. The message may use {span}, {first} and {last}."""

    def fault(request, forward):
        if not (ends := _ends(request)) or (span := ends[1] - ends[0] + 1) <= blocks:
            return forward(request)
        text = message.format(span=span, first=hex(ends[0]), last=hex(ends[0] + blocks - 1))
        return error(code, text, status=status)(request, forward)

    return fault


def size_limit(logs, provider="infura"):
    """eth_getLogs with more than `logs` results is refused, with a span that would do."""

    def fault(request, forward):
        reply = forward(request)
        if not (ends := _ends(request)) or len(found := reply.body.get("result", [])) <= logs:
            return reply
        first, last = hex(ends[0]), hex(max(int(found[logs]["blockNumber"], 16) - 1, ends[0]))
        if provider == "infura":
            data = {"from": first, "to": last, "limit": logs}
            return error(-32005, f"query returned more than {logs} results", data)(request, forward)
        if provider == "reth":
            message = f"query exceeds max results {logs}, retry with the range {int(first, 16)}-{int(last, 16)}"
            return error(-32602, message)(request, forward)
        return error(-32602, f"Log response size exceeded. This range should work: [{first}, {last}]")(request, forward)

    return fault


def _ends(request):
    ends = [request["params"][0].get(end, "latest") for end in ("fromBlock", "toBlock")]
    return [int(end, 16) for end in ends] if all(end.startswith("0x") for end in ends) else None


LOG_LIMITS = {
    "geth": span_limit(101, -32602, "exceed maximum block range 100"),
    "besu": span_limit(101, -32005, "Requested range exceeds maximum RPC range limit"),
    "alchemy_free": span_limit(10, -32600, "up to a 10 block range; this should work: [{first}, {last}]", 400),
    "alchemy_size": size_limit(20, "alchemy"),
    "infura_size": size_limit(20),
    "reth_size": size_limit(20, "reth"),
    "infura_span": span_limit(100, -32602, "range {span} exceeds limit of 100"),
    "quicknode": span_limit(1000, -32614, "eth_getLogs is limited to a 1,000 range", 413),
    "quicknode_trial": span_limit(5, -32615, "eth_getLogs is limited to a 5 range", 413),
}
"""The providers' words, with most limits lowered so that a short chain meets them."""

ERRORS = {
    "geth_past_head": error(-32602, "block range extends beyond current head block"),
    "besu_past_head": error(-32602, "Invalid params"),
    "geth_unknown_block": error(-32000, "unknown block"),
    "besu_unknown_block": error(-32000, "Block not found"),
    "geth_no_finality": error(-32000, "finalized header not found"),
    "besu_no_finality": error(-32602, "Invalid block number params"),
    "pruned": error(4444, "Pruned history unavailable"),
    "geth_nonce_used": error(-32000, "nonce too low: next nonce 8, tx nonce 7"),
    "besu_nonce_used": error(-32001, "Nonce too low"),
    "geth_known": error(-32000, "already known"),
    "besu_known": error(-32000, "Known transaction"),
    "geth_nonce_held": error(-32000, "replacement transaction underpriced"),
    "besu_nonce_held": error(-32000, "Replacement transaction underpriced"),
    "nethermind_known": error(-32010, "AlreadyKnown"),
    "nethermind_nonce_used": error(-32010, "OldNonce, Current nonce: 8, nonce of rejected tx: 7"),
    "nethermind_nonce_held": error(-32010, "ReplacementNotAllowed"),
    "nethermind_underpriced": error(-32010, "FeeTooLow"),
    "nethermind_revert": error(-32015, "VM execution error.", "Reverted 0x12345678"),
    "nethermind_gas_cap": error(-32015, "VM execution error.", "OutOfGas"),
    "geth_oversized": error(-32000, "oversized data: transaction size 140090, limit 131072"),
    "underpriced": error(-32000, "transaction underpriced"),
    "geth_gas_cap": error(-32000, "transaction gas limit too high"),
    "besu_gas_cap": error(-32005, "Transaction gas limit cap exceeded"),
    "revert": error(3, "execution reverted: out of gas", "0x12345678"),
    "indexing": error(-32000, "transaction indexing is in progress"),
    "rate_limit": http_status(429),
}


class FaultyProxy:
    """`upstream` is a URL, or an Rpc such as the embedded chain. `requests` lists all that came, with their headers."""

    def __init__(self, upstream):
        self.requests = []
        self._upstream = upstream
        self._faults = []
        self._lock = threading.Lock()
        self._port = 0

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.answer = self._answer
        self._port = self._server.server_port
        self.url = f"http://127.0.0.1:{self._port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def inject(self, method, fault, times=1):
        """Faults apply in order, one to a request. `method` may be "*", and `times` None for ever."""
        with self._lock:
            self._faults.append({"method": method, "fault": fault, "left": float("inf") if times is None else times})

    def heal(self):
        with self._lock:
            self._faults.clear()

    @contextmanager
    def outage(self):
        """Connections are refused. The port stays ours meanwhile."""
        self.__exit__()
        try:
            with socket.socket() as holder:
                holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                holder.bind(("127.0.0.1", self._port))
                yield
        finally:
            self.__enter__()

    def params_of(self, method):
        return [request["params"] for request in self.requests if request["method"] == method]

    def _answer(self, request, headers):
        with self._lock:
            self.requests.append(request | {"headers": headers})
            armed = (entry for entry in self._faults if entry["left"] and entry["method"] in ("*", request["method"]))
            if entry := next(armed, None):
                entry["left"] -= 1
        return entry["fault"](request, self._forward) if entry else self._forward(request)

    def _forward(self, request):
        if not isinstance(self._upstream, str):
            try:
                return Reply({"result": self._upstream.request(request["method"], request.get("params") or [])})
            except RpcError as refusal:
                return Reply({"error": refusal.to_json()})
        connection = HTTPConnection(urlsplit(self._upstream).netloc, timeout=60)
        try:
            body = json.dumps({"jsonrpc": "2.0", "id": 1} | request)
            connection.request("POST", "/", body, {"Content-Type": "application/json"})
            return Reply(json.load(connection.getresponse()))
        finally:
            connection.close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not (reply := self.server.answer(request, dict(self.headers))):
            return
        body = reply.body
        if isinstance(body, dict):
            body = json.dumps(body | {"jsonrpc": "2.0", "id": request["id"]}).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
