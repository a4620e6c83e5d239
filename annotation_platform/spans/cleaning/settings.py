"""Which steps run, and how strictly."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from annotation_platform.spans.cleaning.folding import squeeze
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.tables.table import find_column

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
    "handles": "Chat handles replaced",
    "wallets": "Wallets and bank accounts replaced",
    "pgp": "PGP keys replaced",
    "vendors": "Vendor names replaced",
    "chosen": "Chosen values removed",
}
KIND_TITLES = {
    "suspect": "Still looks like a contact",
    "phone": "Phone numbers",
    "email": "E-mail addresses",
    "handle": "Chat handles",
    "wallet": "Wallets and bank accounts",
    "key": "PGP keys",
    "link": "Links",
    "vendor": "Vendor names",
    "contact": "Chosen values",
    "symbol": "Symbols",
}
_REPEATS = {"exact_duplicates": True, "prefix_length": 100, "similarity": 0.8}
# A preset says what is dropped, and leaves the rewriting as it is.
PRESETS: dict[str, dict[str, Any]] = {
    "standard": _REPEATS | {"languages": "", "min_length": 30, "max_length": 0},
    "thesis": _REPEATS | {"languages": "en", "min_length": 30, "max_length": 3000},
}
MOST_VALUES = 1000
LONGEST_VALUE = 10_000
LEAST_SIMILARITY = 0.5


@dataclass(frozen=True)
class Settings:
    """False, 0 or empty switches a step off."""

    exact_duplicates: bool = True
    languages: str = ""
    min_length: int = 30
    max_length: int = 0
    prefix_length: int = 100
    similarity: float = 0.8
    links: bool = True
    symbols: bool = True
    emails: bool = True
    phones: bool = True
    handles: bool = True
    wallets: bool = True
    pgp: bool = True
    vendor_column: str = ""
    keep: Sequence[str] = ()
    """Values that stay in the text, although a step would take them."""
    remove: Sequence[str] = ()
    """Values that go, although no step would take them."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Settings that name no step for handles, wallets or keys treat them as other contacts."""
        hides_contacts = stored.get("emails", True) or stored.get("phones", True)
        return cls(**{**dict.fromkeys(("handles", "wallets", "pgp"), hides_contacts), **stored})

    def changed(self, preset: str | None = None, **changes: Any) -> Self:
        """`changes` are fields, and take precedence over the preset."""
        if preset is not None and preset not in PRESETS:
            raise InputError(f"there is no preset {preset!r}; choose {' or '.join(PRESETS)}")
        return replace(self, **(PRESETS[preset] if preset else {}) | changes)

    def choosing(self, keep: Sequence[str], remove: Sequence[str]) -> Self:
        """With these choices too. One of them overrides an earlier choice for the same value."""
        chosen = set(map(squeeze, [*keep, *remove]))

        def joined(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
            lines = dict.fromkeys(" ".join(value.split()) for value in later)
            return [*(value for value in earlier if squeeze(value) not in chosen), *lines]

        return replace(self, keep=joined(self.keep, keep), remove=joined(self.remove, remove))

    def __post_init__(self) -> None:
        self._check_values()
        if min(self.min_length, self.max_length, self.prefix_length) < 0:
            raise InputError("a length cannot be negative")
        if 0 < self.max_length < self.min_length:
            raise InputError("the least length is greater than the greatest")
        if self.similarity != 0 and not LEAST_SIMILARITY <= self.similarity <= 1:
            raise InputError(f"the similarity must be from {LEAST_SIMILARITY} to 1, or 0 for off")

    def _check_values(self) -> None:
        for values in (self.keep, self.remove):
            if len(values) > MOST_VALUES:
                raise InputError(f"at most {MOST_VALUES:,} values can be kept, and as many removed")
            if not all(squeeze(value) and len(value) <= LONGEST_VALUE for value in values):
                raise InputError(f"a value must have 1 to {LONGEST_VALUE:,} characters")
        kept = set(map(squeeze, self.keep))
        for value in self.remove:
            if squeeze(value) in kept:
                raise InputError(f"{value!r} cannot be both kept and removed")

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
            "handles": self.handles,
            "wallets": self.wallets,
            "pgp": self.pgp,
            "vendors": self.vendor_column,
            "chosen": self.remove,
        }
        return [name for name, is_on in steps.items() if is_on]


def guess_vendor_column(columns: Iterable[str]) -> str:
    return find_column(columns, "vendor", "vendor_name", "seller", "shop", "seller_name") or ""
