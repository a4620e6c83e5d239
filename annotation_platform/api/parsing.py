"""Reading a request body, so that nothing later trips over its shape."""

from typing import Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

MAX_DEPTH = 20
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


class JSONParser(parsers.JSONParser):
    def parse(self, *arguments: Any, **options: Any) -> Any:
        try:
            body = super().parse(*arguments, **options)
        except RecursionError:
            raise ParseError(_TOO_DEEP) from None
        if not isinstance(body, dict):
            raise ParseError("The body must be a JSON object.")
        level: list[Any] = [body]
        for _ in range(MAX_DEPTH):
            level = [
                child
                for parent in level
                for child in (parent.values() if isinstance(parent, dict) else parent)
                if isinstance(child, dict | list)
            ]
        if level:
            raise ParseError(_TOO_DEEP)
        return body
