"""A model on a server, with its prices, and the file in which an operator lists them."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import httpx
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import open_text

_Price = Annotated[Decimal, Field(ge=0, le=10**9)]


class Server(BaseModel):
    """Prices are for a million tokens. They have no default, so none is free by mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    endpoint: str
    model: str = Field(min_length=1)
    key: str = Field(default="", repr=False, pattern=r"^[!-~]*$")
    input_price: _Price
    output_price: _Price
    currency: str = Field(default="USD", pattern=r"^[A-Za-z]{3}$")
    calls_at_once: int = Field(default=8, ge=1, le=256)
    reply_tokens: int = Field(default=4096, ge=1, le=1_000_000)
    passage_characters: int = Field(default=4000, ge=100)
    timeout_seconds: float = Field(default=300, gt=0, le=86_400)
    reasoning: bool = False
    json_schema: bool = True

    @field_validator("endpoint")
    @classmethod
    def _base_address(cls, endpoint: str) -> str:
        """The address may be given with or without /v1 and /chat/completions."""
        try:
            url = httpx.URL(endpoint)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
            raise ValueError("it must look like http://127.0.0.1:8080/v1")
        path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return str(url.copy_with(path=path, fragment=None))

    @field_validator("currency")
    @classmethod
    def _in_capitals(cls, currency: str) -> str:
        return currency.upper()

    @property
    def host(self) -> str:
        return httpx.URL(self.endpoint).netloc.decode()

    @property
    def is_free(self) -> bool:
        return not (self.input_price or self.output_price)

    def cost(self, prompt_tokens: int, reply_tokens: int) -> Decimal:
        return (prompt_tokens * self.input_price + reply_tokens * self.output_price).scaleb(-6)


def server_from(**settings: Any) -> Server:
    """Check a server's settings. A fault's message never quotes a value, which may be a key."""
    try:
        return Server(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        if unknown := [name for name in settings if name not in Server.model_fields]:
            known = ", ".join(Server.model_fields)
            raise InputError(f"there is no setting {unknown[0]}, only {known}") from None
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{fault['loc'][0]}: {cause[0].lower()}{cause[1:]}") from None


def read_servers(path: Path) -> dict[str, Server]:
    """The servers of a TOML file that has one table for each, by the table's name."""
    with open_text(path, path.name) as file:
        try:
            tables = tomllib.loads(file.read(), parse_float=Decimal)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"not valid TOML: {error}") from None
        servers = {}
        for name, settings in tables.items():
            if not isinstance(settings, dict) or any(type(v) is dict for v in settings.values()):
                raise InputError('begin each model with its name in quotes, as in ["gpt-4.1"]')
            try:
                servers[name] = server_from(**settings)
            except InputError as error:
                raise InputError(f"under [{name}], {error}") from None
    return servers
