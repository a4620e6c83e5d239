"""One request to a server. Nothing here sends twice, since each request may be billed."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import Any

import httpx
from pydantic import BaseModel, Field, ValidationError

from annotation_platform.spans.language_models.prompt import Call, Prompt
from annotation_platform.spans.language_models.server import Server
from annotation_platform.spans.text import escape_unstorable

_TEMPLATE_TOKENS = 200  # more than any chat template puts around two messages
_BUSY = (408, 409, 429, 503, 529)
_NOT_FOR_THIS_TEXT = (400, 413, 422)
_MESSAGE_CHARACTERS = 300


class Ending(StrEnum):
    REPLIED = "replied"
    LOST = "lost"  # sent, and perhaps billed, but no reply came
    BUSY = "busy"  # not billed, and worth sending again
    ERROR = "error"  # not billed: the server failed, perhaps over this passage alone
    REJECTED = "rejected"  # not billed: the server will not take this passage
    SHUT = "shut"  # not billed: the server will take no call at all


@dataclass(frozen=True)
class Response:
    ending: Ending
    content: str = ""
    """The model's reply, or else what went wrong."""
    finish_reason: str = ""
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    """With the tokens that the model spent on thinking."""
    wait_seconds: float | None = None
    seconds: float = 0


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        parts = self.content or ""
        return parts if isinstance(parts, str) else "".join(part.text for part in parts)


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    completion_tokens: int | None = Field(default=None, ge=0, lt=2**31)
    total_tokens: int | None = Field(default=None, ge=0, lt=2**31)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Client:
    """Threads may share one."""

    def __init__(self, server: Server, prompt: Prompt) -> None:
        self.server, self.prompt = server, prompt
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {server.key}"} if server.key else {},
            timeout=httpx.Timeout(server.timeout_seconds, connect=10),
            # A kept connection that has gone stale would look like a call whose reply was lost.
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
            # A proxy is somewhere else, and text for this computer must stay on it.
            mounts={f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")},
        )

    def most_cost(self, call: Call) -> Decimal:
        """A bound that needs no tokenizer, since none cuts finer than bytes."""
        size = len(json.dumps(self._request(call), ensure_ascii=False).encode())
        return self.server.cost(size + _TEMPLATE_TOKENS, self.server.reply_tokens)

    def cost_of(self, call: Call, response: Response) -> Decimal:
        """What the call cost or, where nobody can say, the most that it could have."""
        if response.ending not in (Ending.REPLIED, Ending.LOST):
            return Decimal(0)
        if response.prompt_tokens is None or response.reply_tokens is None:
            return self.most_cost(call)
        return self.server.cost(response.prompt_tokens, response.reply_tokens)

    def send(self, call: Call) -> Response:
        began, url = time.monotonic(), f"{self.server.endpoint}/chat/completions"
        try:
            response = self._read(self._http.post(url, json=self._request(call)))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            response = Response(Ending.BUSY, f"it cannot be reached ({error})")
        except httpx.HTTPError as error:
            response = Response(Ending.LOST, f"no reply came ({type(error).__name__})")
        return replace(response, seconds=time.monotonic() - began)

    def _request(self, call: Call) -> dict[str, Any]:
        # The examples are in the first message, because Ollama drops later ones to make room.
        request: dict[str, Any] = {
            "model": self.server.model,
            "messages": [
                {"role": "system", "content": self.prompt.instructions},
                {"role": "user", "content": call.message},
            ],
        }
        if self.server.reasoning:  # such models of OpenAI refuse the two other parameters
            request["max_completion_tokens"] = self.server.reply_tokens
        else:
            request |= {"max_tokens": self.server.reply_tokens, "temperature": 0}
        if self.server.json_schema:
            schema = {"name": "spans", "strict": True, "schema": self.prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        return request

    def _read(self, answer: httpx.Response) -> Response:
        status = answer.status_code
        if answer.is_success:
            return _completion_in(answer)
        # These two may quote a part of the key. A gateway that moderates gives 403 for one text.
        if status == 401:
            return Response(Ending.SHUT, "it does not accept the key (HTTP 401)")
        if status == 403:
            return Response(Ending.REJECTED, "it forbids this key or this text (HTTP 403)")
        said = " ".join(escape_unstorable(answer.text).split())
        said = said.replace(self.server.key, "[key]") if self.server.key else said
        cause = f"HTTP {status}: {said[:_MESSAGE_CHARACTERS]}"
        if status in _BUSY and "insufficient_quota" not in said:
            return Response(Ending.BUSY, cause, wait_seconds=_wait_asked_in(answer))
        if status in _NOT_FOR_THIS_TEXT:
            return Response(Ending.REJECTED, cause)
        if status == 500:
            return Response(Ending.ERROR, cause)
        # A gateway that gave up may have passed the call on.
        return Response(Ending.LOST if answer.is_server_error else Ending.SHUT, cause)


def _completion_in(answer: httpx.Response) -> Response:
    try:
        completion = _Completion.model_validate_json(answer.content)
    except ValidationError:
        return Response(Ending.REPLIED, "(what came back is no chat completion)", "stop")
    choice, usage = completion.choices[0], completion.usage or _Usage()
    content = escape_unstorable(choice.message.refusal or choice.message.text)
    reason = "refusal" if choice.message.refusal else escape_unstorable(choice.finish_reason or "")
    if not usage.prompt_tokens or usage.completion_tokens is None:
        return Response(Ending.REPLIED, content, reason)
    # Some servers count the model's thinking only in the total.
    written = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    return Response(Ending.REPLIED, content, reason, usage.prompt_tokens, written)


def _wait_asked_in(answer: httpx.Response) -> float | None:
    with suppress(ValueError):
        if (seconds := float(answer.headers.get("Retry-After", ""))) >= 0:
            return seconds
    return None
