"""A model server that plays scripts, for the real agent programs. It shows how they behave, never how a model does.

It speaks Anthropic's Messages, OpenAI's Responses and Gemini's generateContent. A prompt names its script with a tag,
so one server drives several programs and their sub-agents at once.
"""

import itertools
import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer

_TAG = re.compile(r"script-\d+-tag")
_CALL_ID = re.compile(r"call_\d+_end")
_USAGE = {"input_tokens": 1, "output_tokens": 1}
_numbers = itertools.count()


@dataclass
class ToolCall:
    name: str
    arguments: dict | str  # text for a free-form tool, such as Codex's apply_patch
    namespace: str | None = None
    result: str | None = None  # what the program told the model

    def __post_init__(self):
        self.id = f"call_{next(_numbers)}_end"


class Script:
    """A step is a ToolCall, a list of steps, text that ends the turn, or a function.

    A function runs while the program waits for the model, and may return a step.
    """

    def __init__(self, steps):
        self.tag = f"script-{next(_numbers)}-tag"
        self.calls, self.requests = [], []
        self._steps = deque(steps)

    @property
    def results(self):
        return [call.result for call in self.calls]

    @property
    def heard(self):
        """All that the model was last sent: instructions, hooks' words and tools' results."""
        return "\n".join(_strings(self.requests[-1]))

    @property
    def news(self):
        """What the last request held, and the one before it did not."""
        earlier = set(_strings(self.requests[-2]))
        return "\n".join(text for text in _strings(self.requests[-1]) if text not in earlier)

    def advance(self, request, results):
        self.requests.append(request)
        for call in self.calls:
            if call.id in results:
                call.result = "\n".join(_strings(results[call.id]))
        while self._steps:
            step = self._steps.popleft()
            if callable(step):
                step = step()
            if isinstance(step, list):
                self._steps.extendleft(reversed(step))
            elif isinstance(step, ToolCall):
                self.calls.append(step)
                return step
            elif isinstance(step, str):
                return step
        return "Finished."


class ScriptedModel(ThreadingUnixStreamServer):
    """On a Unix socket, which a network namespace can reach."""

    daemon_threads = True

    def __init__(self, socket):
        super().__init__(str(socket), _Handler)
        self.scripts = {}
        self.faults = []  # what the scripts' functions raised
        self.untagged = lambda said: None  # may give the Script for a prompt that the test did not write
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, *steps):
        script = Script(steps)
        self.scripts[script.tag] = script
        return script

    def next_step(self, request, said, results):
        offers_tools = request.get("tools") or any(item.get("tools") for item in request.get("input", []))
        if not offers_tools or (request.get("text") or {}).get("format"):
            return "{}"  # the program wants a title or the like
        said = "\n".join(_strings(said))
        script = self.scripts[tags[-1]] if (tags := _TAG.findall(said)) else self.untagged(said)
        try:
            return script.advance(request, results) if script else "There is no script."
        except BaseException as fault:  # pytest's failures too
            self.faults.append(fault)
            return "The script failed."


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (text for key, inner in value.items() if key != "type" for text in _strings(inner))
    elif isinstance(value, list):
        yield from (text for inner in value for text in _strings(inner))


def _messages(model, request):
    contents = [message["content"] for message in request["messages"] if message["role"] == "user"]
    blocks = [block for it in contents for block in ([{"text": it}] if isinstance(it, str) else it)]
    results = {block["tool_use_id"]: block.get("content") for block in blocks if "tool_use_id" in block}
    step = model.next_step(request, [block.get("text") for block in blocks], results)
    if isinstance(step, str):
        opening, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        opening, reason = {"type": "tool_use", "id": step.id, "name": step.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    message = {"id": f"msg_{next(_numbers)}", "type": "message", "role": "assistant", "model": request["model"]}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": _USAGE}}
    yield {"type": "content_block_start", "index": 0, "content_block": opening}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": _USAGE}
    yield {"type": "message_stop"}


def _responses(model, request):
    items = request["input"]
    outputs = [item for item in items if item.get("type", "").endswith("_output")]
    said = [item.get("content") for item in items if item.get("role") == "user" or item.get("type") == "agent_message"]
    step = model.next_step(request, said, {item["call_id"]: item.get("output", item.get("tools")) for item in outputs})
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif step.name == "tool_search":
        item = {"type": "tool_search_call", "call_id": step.id, "execution": "client", "arguments": step.arguments}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": step.id, "name": step.name, "input": step.arguments}
    else:
        item = {"type": "function_call", "call_id": step.id, "name": step.name, "arguments": json.dumps(step.arguments)}
        if step.namespace:
            item["namespace"] = step.namespace
    response = {"id": f"resp_{next(_numbers)}", "usage": {**_USAGE, "total_tokens": 2}}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response}


def _generate_content(model, request):
    parts = [part for content in request["contents"] if content["role"] == "user" for part in content["parts"]]
    answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
    results = {id: answer["response"] for answer in answers for id in _CALL_ID.findall(answer.get("id", ""))}
    step = model.next_step(request, [part.get("text") for part in parts], results)
    if isinstance(step, str):
        part = {"text": step}
    else:
        part = {"functionCall": {"id": step.id, "name": step.name, "args": step.arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_DIALECTS = {"messages": _messages, "responses": _responses, "streamGenerateContent": _generate_content}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not (dialect := _DIALECTS.get(re.split("[/:]", self.path.partition("?")[0])[-1])):
            return self.send_error(404)
        events = list(dialect(self.server, json.loads(body)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            heading = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{heading}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
