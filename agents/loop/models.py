"""A model as an agent, through pydantic-ai. The reply is streamed, so that the timeout counts silence."""

import asyncio
import os
import threading
from typing import TYPE_CHECKING

from ...protocol.errors import BadInput
from .settings import Agent

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_CANCEL_POLL_SECONDS = 0.1
_LONGEST_REPLY_CHARACTERS = 200_000


def open_model(agent: Agent) -> "Model":
    """The agent's model, not yet asked. Raises BadInput for an unknown provider or a missing key or package."""
    try:
        from pydantic_ai.exceptions import UserError
        from pydantic_ai.models import infer_model
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider
    except ImportError:
        advice = "install WorkLedger with its `models` extra, or give the agent a command"
        raise BadInput(f"[agents.{agent.kind}] is a model, which needs pydantic-ai: {advice}") from None
    provider, colon, name = agent.model.partition(":")
    is_openai = provider in ("openai", "openai-chat") and colon
    base_url = agent.base_url or (os.environ.get("OPENAI_BASE_URL") if is_openai or not colon else None)
    try:
        if base_url:  # chat completions are what every compatible server has
            return OpenAIChatModel(name if is_openai else agent.model, provider=OpenAIProvider(base_url=base_url))
        return infer_model(agent.model)
    except (UserError, ImportError, ValueError) as error:
        advice = f"name it as PROVIDER:MODEL, or set base_url under [agents.{agent.kind}]"
        raise BadInput(f"the {agent.role}'s model cannot be used ({error}): {advice}", code="no_model") from None


def ask_model(agent: Agent, instructions: str, request: str, cancel: threading.Event) -> str:
    """The model's answer. Raises BadInput once the provider's client has given up its own retries."""

    async def watch() -> str:
        answer = asyncio.create_task(_stream(agent, instructions, request))
        while not answer.done():
            if cancel.is_set():
                return ""
            await asyncio.wait([answer], timeout=_CANCEL_POLL_SECONDS)
        return answer.result()

    try:
        return asyncio.run(watch())
    except Exception as error:  # each provider has its own, and a malformed reply can raise any
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")
        raise BadInput(f"{agent.model} gave no answer ({cause})", code="no_answer") from error


async def _stream(agent: Agent, instructions: str, request: str) -> str:
    from pydantic_ai.direct import model_request_stream
    from pydantic_ai.messages import ModelRequest

    messages = [ModelRequest.user_text_prompt(request, instructions=instructions)]
    async with (
        open_model(agent) as model,
        model_request_stream(model, messages, model_settings={"timeout": agent.silence_seconds}) as stream,
    ):
        async for _ in stream:
            if len(stream.get().text or "") > _LONGEST_REPLY_CHARACTERS:
                break
        return stream.get().text or ""
