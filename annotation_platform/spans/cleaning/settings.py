"""Which steps run, and how strictly."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.table import find_column

STEP_TITLES = {
    "empty": "No text",
    "exact_duplicates": "Exact duplicates",
    "language": "Another language",
    "length": "Too short or too long",
    "same_prefix": "Same opening",
    "near_duplicates": "Near duplicates",
    "links": "Links removed",
    "symbols": "Stray symbols removed",
    "emails": "E-mail addresses replaced",
    "phones": "Phone numbers replaced",
    "vendors": "Vendor names replaced",
}
LEAST_SIMILARITY = 0.5


@dataclass(frozen=True)
class Settings:
    """False, 0 or empty switches a step off."""

    exact_duplicates: bool = True
    languages: str = "en"
    min_length: int = 30
    max_length: int = 3000
    prefix_length: int = 100
    similarity: float = 0.8
    links: bool = True
    symbols: bool = True
    emails: bool = True
    phones: bool = True
    vendor_column: str = ""

    def __post_init__(self) -> None:
        if min(self.min_length, self.max_length, self.prefix_length) < 0:
            raise InputError("a length cannot be negative")
        if 0 < self.max_length < self.min_length:
            raise InputError("the least length is greater than the greatest")
        if self.similarity != 0 and not LEAST_SIMILARITY <= self.similarity <= 1:
            raise InputError(f"the similarity must be from {LEAST_SIMILARITY} to 1, or 0 for off")

    @property
    def language_codes(self) -> list[str]:
        return self.languages.lower().replace(",", " ").split()

    @property
    def dropping_steps(self) -> list[str]:
        steps = {
            "empty": True,
            "exact_duplicates": self.exact_duplicates,
            "language": self.language_codes,
            "length": self.min_length or self.max_length,
            "same_prefix": self.prefix_length,
            "near_duplicates": self.similarity,
        }
        return [name for name, is_on in steps.items() if is_on]

    @property
    def rewriting_steps(self) -> list[str]:
        steps = {
            "links": self.links,
            "symbols": self.symbols,
            "emails": self.emails,
            "phones": self.phones,
            "vendors": self.vendor_column,
        }
        return [name for name, is_on in steps.items() if is_on]


def guess_vendor_column(columns: Iterable[str]) -> str:
    return find_column(columns, "vendor", "vendor_name", "seller", "shop", "seller_name") or ""
