"""What a cleaning replaced and what it doubts, value by value, for a person to check."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from annotation_platform.spans.cleaning.rewriting import RewrittenText
from annotation_platform.spans.cleaning.settings import KIND_TITLES, LONGEST_VALUE

VALUES_PER_KIND = 10_000
_CONTEXT = 40


@dataclass(slots=True)
class Finding:
    kind: str
    value: str
    """As it was first written."""
    listing: int
    """The first listing that has it, where it stands between `before` and `after`."""
    before: str
    after: str
    listings: int = 0


class Findings:
    """The rules' mistakes are among the rare values, so those come first."""

    def __init__(self) -> None:
        self._values: dict[str, dict[str, Finding]] = defaultdict(dict)
        self._unlisted = Counter[str]()

    def add(self, listing: int, texts: list[RewrittenText]) -> None:
        counted = set()
        for text in texts:
            places = [(before, each) for before, edits in text.history for each in edits]
            places += [(text.text, each) for each in text.suspects]
            for source, (start, end, _, kind, value, identity) in places:
                if (kind, identity) in counted:
                    continue
                counted.add((kind, identity))
                values = self._values[kind]
                if identity not in values:
                    if len(values) >= VALUES_PER_KIND:
                        self._unlisted[kind] += 1
                        continue
                    if (exact := source.find(value, start, end)) >= 0:
                        start, end = exact, exact + len(value)
                    around = source[max(0, start - _CONTEXT) : start], source[end : end + _CONTEXT]
                    values[identity] = Finding(kind, value[:LONGEST_VALUE], listing, *around)
                values[identity].listings += 1

    def rarest_first(self) -> list[Finding]:
        return [
            finding
            for kind in KIND_TITLES
            for finding in sorted(self._values[kind].values(), key=lambda each: each.listings)
        ]

    def summary(self) -> list[dict[str, str | int]]:
        """For each kind, how many values are listed, and how often others came past the limit."""
        return [
            {"kind": kind, "values": len(self._values[kind]), "unlisted": self._unlisted[kind]}
            for kind in KIND_TITLES
            if self._values[kind]
        ]
