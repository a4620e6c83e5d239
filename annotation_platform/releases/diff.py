"""What changed from one release to another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotation_platform.releases.models import Release, ReleaseDiff, ReleaseListing
from annotation_platform.spans.gold import GoldSpan, gold_from_json
from annotation_platform.spans.span import Spans

KINDS = ("added", "removed", "moved", "changed")
_COMPARED = ("listing", "split", "spans")


@dataclass(frozen=True)
class Change:
    """How one listing differs. Its split is None in the release that lacks it."""

    listing: int
    split_before: str | None
    split_after: str | None
    before: tuple[GoldSpan, ...]
    after: tuple[GoldSpan, ...]

    @property
    def kinds(self) -> list[str]:
        if self.split_before is None or self.split_after is None:
            return ["added" if self.split_after else "removed"]
        found = {
            "moved": self.split_before != self.split_after,
            "changed": set(self.before) != set(self.after),
        }
        return [kind for kind, holds in found.items() if holds]

    @property
    def spans_added(self) -> Spans:
        return _only_in(self.after, self.before)

    @property
    def spans_removed(self) -> Spans:
        return _only_in(self.before, self.after)


@dataclass(frozen=True)
class Changes:
    """The changes of some listings. Only the slice that a page asks for is read."""

    before: Release
    after: Release
    listings: list[int]

    def __len__(self) -> int:
        return len(self.listings)

    def __getitem__(self, part: slice) -> list[Change]:
        ids = self.listings[part]
        old, new = (
            release.entries.filter(listing__in=ids) for release in (self.before, self.after)
        )
        return sorted(_changes(old, new), key=lambda change: change.listing)


def previous_release(release: Release) -> Release | None:
    return release.project.releases.whole().filter(pk__lt=release.pk).first()


def diff_releases(before: Release, after: Release) -> ReleaseDiff:
    """The differences between two releases, worked out once. A new confidence is no difference."""
    before.require_whole()
    after.require_whole()
    pair = {"before": before, "after": after}
    if stored := ReleaseDiff.objects.filter(**pair).select_related(*pair).first():
        return stored
    return ReleaseDiff.objects.get_or_create(**pair, defaults=_compare(before, after))[0]


def changes_in(diff: ReleaseDiff, kind: str = "") -> Changes:
    """The changed listings of one of the `KINDS`, or of all kinds."""
    listings = {pk for each in ([kind] if kind else KINDS) for pk in diff.listings[each]}
    return Changes(diff.before, diff.after, sorted(listings))


def _compare(before: Release, after: Release) -> dict[str, Any]:
    listings: dict[str, list[int]] = {kind: [] for kind in KINDS}
    counts = {"unchanged": after.entries.count(), "spans_added": 0, "spans_removed": 0}
    for change in _changes(_differing(before, after), _differing(after, before)):
        counts["unchanged"] -= change.split_after is not None
        for kind in change.kinds:
            listings[kind].append(change.listing)
            if kind == "changed":
                counts["spans_added"] += len(change.spans_added)
                counts["spans_removed"] += len(change.spans_removed)
    return {"listings": listings, "counts": counts | {kind: len(listings[kind]) for kind in KINDS}}


def _differing(release: Release, other: Release) -> QuerySet[ReleaseListing]:
    """The entries that differ. The database leaves out the many that both releases store alike."""
    same = other.entries.filter(**{field: OuterRef(field) for field in _COMPARED})
    return release.entries.exclude(Exists(same))


def _changes(before: QuerySet[ReleaseListing], after: QuerySet[ReleaseListing]) -> Iterator[Change]:
    old = {listing: (split, spans) for listing, split, spans in _read(before)}
    for listing, split, spans in _read(after):
        old_split, old_spans = old.pop(listing, (None, ()))
        if (change := Change(listing, old_split, split, old_spans, spans)).kinds:
            yield change
    for listing, (split, spans) in old.items():
        yield Change(listing, split, None, spans, ())


def _read(entries: QuerySet[ReleaseListing]) -> Iterator[tuple[int, str, tuple[GoldSpan, ...]]]:
    rows = entries.values_list(*_COMPARED).iterator()
    return ((listing, split, gold_from_json(spans)) for listing, split, spans in rows)


def _only_in(these: tuple[GoldSpan, ...], others: tuple[GoldSpan, ...]) -> Spans:
    return tuple(sorted({item.span for item in these} - {item.span for item in others}))
