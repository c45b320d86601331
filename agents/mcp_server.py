"""Serves the tools on standard input and output. While it runs, the SDK sends any stray output to standard error."""

import json
from contextlib import suppress
from functools import cache
from typing import Any

import anyio
import anyio.from_thread
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from ..client import Ledger, WorkLedgerError
from ..client.identity import Conversation, identify_mcp_caller
from ..client.transport import check_while_waiting
from ..protocol.names import parent_of
from ..protocol.programs import PROGRAMS, SPEAKER_ARGUMENT
from ..protocol.text import shorten
from ..protocol.version import VERSION
from ..schemas.faults import parse
from .mcp_tools import TOOLS, Tool

_INSTRUCTIONS = (
    "Other agents share this repository. Call status first, and propose or take work before you build it. "
    "A refusal's `next` lists shell commands that get you moving; the tools take the same words."
)


def serve(ledger: Ledger, agent: str | None = None) -> None:
    """Without `agent`, each call is by the conversation that makes it."""
    # Each caller keeps its Ledger, which carries the number of each attempt that it took.
    ledger_of = cache(ledger._as)
    listed = types.ListToolsResult(tools=[_describe(name, tool) for name, tool in TOOLS.items()])

    async def list_tools(_context: Any, _parameters: Any) -> types.ListToolsResult:
        return listed

    async def call_tool(_context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in TOOLS:
            message = f"there is no tool {shorten(call.name)!r}: use one of {', '.join(TOOLS)}"
            raise MCPError(types.INVALID_PARAMS, message)
        caller = ledger_of(_caller(call, agent, ledger.state_dir))
        return await anyio.to_thread.run_sync(_result, caller, call, abandon_on_cancel=True)

    server = Server(
        "workledger", version=VERSION, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )

    async def run() -> None:
        async with stdio_server() as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    anyio.run(run)


def _caller(call: types.CallToolRequestParams, agent: str | None, state: str) -> tuple[str, bool]:
    """Codex names the conversation in each call. Under Claude Code and OpenCode, our hook names a sub-agent."""
    meta = call.meta or {}
    id, thread = meta.get("sessionId"), meta.get("threadId")
    told = Conversation(PROGRAMS["codex"], str(id), thread and str(thread)) if id else None
    identity = identify_mcp_caller(agent, state, told)
    speaker = (call.arguments or {}).get(SPEAKER_ARGUMENT)
    return (speaker, True) if isinstance(speaker, str) and parent_of(speaker) == identity[0] else identity


def _run(ledger: Ledger, call: types.CallToolRequestParams) -> Any:
    check_while_waiting(anyio.from_thread.check_cancelled)
    given = {name: value for name, value in (call.arguments or {}).items() if value is not None}
    given.pop(SPEAKER_ARGUMENT, None)
    return parse(TOOLS[call.name], given, f"the arguments of {call.name}").run(ledger)


def _result(ledger: Ledger, call: types.CallToolRequestParams) -> types.CallToolResult:
    """A refusal is a result for the model to read, with the same JSON as the command line's."""
    reply: Any
    try:
        reply, is_error = _run(ledger, call), False
    except WorkLedgerError as error:
        reply, is_error = {"error": error.to_json()}, True
    # In the reply itself, since a program may show its model either the text or the structured content.
    with suppress(WorkLedgerError):
        if news := ledger._call("listen")["news"]:
            reply = {"text": f"{reply['text']}\n\n{news}"} if reply.keys() == {"text"} else {**reply, "news": news}
    text = (
        str(reply["text"]) if reply.keys() == {"text"} else json.dumps(reply, separators=(",", ":"), ensure_ascii=False)
    )
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=reply, is_error=is_error)


def _describe(name: str, tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema()
    properties = {field: _brief(shape) for field, shape in schema["properties"].items()}
    required = {"required": schema["required"]} if "required" in schema else {}
    return types.Tool(
        name=name,
        description=" ".join(schema["description"].split()),
        input_schema={"type": "object", "properties": properties, **required},
        annotations=types.ToolAnnotations(read_only_hint=True) if tool.only_reads else None,
    )


def _brief(shape: dict[str, Any]) -> dict[str, Any]:
    """Without what tells a model nothing: titles, empty defaults and `null`."""
    shape = shape.get("anyOf", [{}])[0] | shape
    return {key: value for key, value in shape.items() if value and key not in ("title", "anyOf")}
