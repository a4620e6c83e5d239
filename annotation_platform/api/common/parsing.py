"""Reading a request body, so that nothing later trips over its shape."""

from io import BytesIO
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.json_lines import check_json_size

MAX_DEPTH = 20
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


class JSONParser(parsers.JSONParser):
    def parse(self, stream: IO[bytes], *arguments: Any, **options: Any) -> Any:
        source = stream.read()
        try:
            check_json_size(source.decode("latin-1"))
            body = super().parse(BytesIO(source), *arguments, **options)
        except InputError as error:
            raise ParseError(str(error)) from None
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
