"""What a user can say about a file, where the file does not say it."""

import codecs
import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from annotation_platform.spans.errors import InputError


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """An empty value leaves the choice to the reader. A format ignores what it has no use for."""

    text_column: str = ""
    token_column: str = ""  # a name, or a number that counts from 1
    tag_column: str = ""  # the same; several are separated by commas
    tag_names: str = ""  # for tags that are numbers: their names in order, separated by commas
    sheet: str = ""
    encoding: str = ""
    labels: tuple[str, ...] = ()  # spellings that are right, and that other spellings take

    def __post_init__(self) -> None:
        codec_of(self.encoding)

    @property
    def numbered_tags(self) -> list[str]:
        """People paste the names as Python prints them, with brackets and quotes."""
        names = (name.strip().strip("'\"") for name in self.tag_names.strip("[] \n").split(","))
        return [name for name in names if name]

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "labels"}

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> "ReadOptions":
        """The options among other values, such as those of a form or of a stored import."""
        return cls(
            **{each.name: values[each.name] for each in fields(cls) if values.get(each.name)}
        )


def codec_of(encoding: str) -> str:
    """Python's name for an encoding. UTF-8, the default, may begin with a byte order mark."""
    try:
        name = codecs.lookup(encoding.strip() or "utf-8").name
        io.TextIOWrapper(io.BytesIO(), name)  # refuses codecs that are not for text, such as zlib
    except (LookupError, ValueError):
        raise InputError(
            f"there is no encoding {encoding[:40]!r}; usual ones are utf-8, windows-1252 and utf-16"
        ) from None
    return "utf-8-sig" if name == "utf-8" else name
