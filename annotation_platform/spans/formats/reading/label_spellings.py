"""Labels that differ only in letter case or padding, and would otherwise split a vote."""

import unicodedata
from collections.abc import Collection, Mapping


def respellings(counts: Mapping[str, int], known: Collection[str]) -> dict[str, str]:
    """The label that each one becomes, for those that change.

    A `known` label stays, and its other spellings become it. Else the commonest spelling wins.
    """
    chosen: dict[str, str] = {}
    for label in [*known, *sorted(counts, key=lambda each: (-counts[each], each))]:
        chosen.setdefault(_key(label), label if label in known else label.strip())
    changed = {
        label: label.strip() if label.strip() in known else chosen[_key(label)]
        for label in counts
        if label not in known
    }
    return {label: other for label, other in changed.items() if other != label}


def _key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())
