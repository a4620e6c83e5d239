"""Reading a response as spans. Whatever is not a whole reply is a failure, never "no spans"."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum

import regex
from pydantic import BaseModel, ValidationError

from annotation_platform.spans.language_models.client import Ending, Response
from annotation_platform.spans.language_models.prompt import Call, Prompt
from annotation_platform.spans.quotes import place_quotes
from annotation_platform.spans.span import Span, Spans

# A word, or six letters of a script without spaces. Tokenizers make a token of less than that.
_WORD = regex.compile(r"(?<!\S)\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}")
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_USUAL_CONTEXTS = {2**power - short for power in range(11, 21) for short in (0, 1)}


class Failure(StrEnum):
    CUT_OFF = "cut off"
    REFUSED = "refused"
    UNREADABLE = "unreadable"
    NOT_IN_TEXT = "not in the text"
    PROMPT_CUT = "prompt cut"
    REJECTED = "rejected"
    LOST = "lost"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Failure.CUT_OFF: "The reply did not end by itself. Raise the server's reply_tokens.",
    Failure.REFUSED: "The model or its filter would not answer. Another model may.",
    Failure.UNREADABLE: "The reply was no list of spans.",
    Failure.NOT_IN_TEXT: "No span of the reply was in the text and had one of the labels.",
    Failure.PROMPT_CUT: "The server read only a part of the prompt. Raise its context length, or "
    "shorten the guideline.",
    Failure.REJECTED: "The server did not take the request, and billed nothing.",
    Failure.LOST: "No reply came, so it is counted at the most that it could have cost.",
}


@dataclass(frozen=True)
class Result:
    response: Response
    failure: Failure | None = None
    spans: Spans = ()
    """With the offsets of the whole document."""
    unplaced: int = 0
    """Quotes that are not in the text, or whose label is unknown."""


class _Quote(BaseModel):
    text: str
    label: str


class _Reply(BaseModel):
    spans: list[_Quote]


class Reader:
    """Reads the responses of one server to one prompt."""

    def __init__(self, prompt: Prompt, longest_prompt: int = 0) -> None:
        self._labels = {name.casefold(): name for name in prompt.labels}
        self._labels |= {name: name for name in prompt.labels}
        self._words = len(_WORD.findall(prompt.instructions))
        self.longest_prompt = longest_prompt
        """The most prompt tokens that the server has counted. Its context is at least that."""

    def read(self, call: Call, response: Response) -> Result:
        if failure := self._failure_in(call, response):
            return Result(response, failure)
        if (quotes := _quotes_in(response.content)) is None:
            return Result(response, Failure.UNREADABLE)
        spans, missed = self._place(call, quotes)
        # A quote from the context belongs to another passage, whose own call will find it.
        around = "\n".join(call.context.values())
        unplaced = place_quotes(around, missed).count(None) if missed else 0
        failure = Failure.NOT_IN_TEXT if unplaced and not spans else None
        return Result(response, failure, spans, unplaced)

    def _failure_in(self, call: Call, response: Response) -> Failure | None:
        if response.ending != Ending.REPLIED:
            return Failure.LOST if response.ending == Ending.LOST else Failure.REJECTED
        if response.prompt_tokens and self._was_cut(call, response.prompt_tokens):
            return Failure.PROMPT_CUT
        if response.finish_reason in ("refusal", "content_filter"):
            return Failure.REFUSED
        return None if response.finish_reason == "stop" else Failure.CUT_OFF

    def _was_cut(self, call: Call, counted: int) -> bool:
        """A cut prompt has fewer tokens than words, or exactly fills a context of a usual size."""
        self.longest_prompt = max(self.longest_prompt, counted)
        is_full = counted in _USUAL_CONTEXTS and counted == self.longest_prompt
        return is_full or counted < self._words + len(_WORD.findall(call.message))

    def _place(self, call: Call, quotes: list[_Quote]) -> tuple[Spans, list[str]]:
        spans, missed, offset = set(), [], call.passage.start
        texts, labels = [each.text.strip() for each in quotes], [each.label for each in quotes]
        places = place_quotes(call.text, texts, labels=labels)
        for quote, place in zip(quotes, places, strict=True):
            given = quote.label.strip()
            label = self._labels.get(given) or self._labels.get(given.casefold())
            if place and label:
                spans.add(Span(offset + place[0], offset + place[1], label))
            else:
                missed.append(quote.text if label else "")
        return tuple(sorted(spans)), missed


def _quotes_in(content: str) -> list[_Quote] | None:
    """A server that ignores the schema leaves the model's thinking and code fence in the reply."""
    content = _THINKING.sub("", content).strip()
    fenced = None if content.startswith(("{", "[")) else _FENCED.search(content)
    try:
        reply = json.loads(fenced[1] if fenced else content)
        quotes = _Reply.model_validate({"spans": reply} if isinstance(reply, list) else reply).spans
    except (ValidationError, ValueError, RecursionError):
        return None
    # Words around an empty list may be a refusal.
    return None if fenced and fenced[0] != content and not quotes else quotes
