"""What changed from one release to another."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from annotation_platform.releases.models import Release
from annotation_platform.spans.gold import GoldSpan, gold_from_json
from annotation_platform.spans.span import Spans

KINDS = ("added", "removed", "moved", "changed")
_COMPARED = ("listing", "split", "spans")


@dataclass(frozen=True)
class Change:
    """A split is None in the release that lacks the listing."""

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
class Diff:
    changes: list[Change]
    unchanged: int

    def of_kind(self, kind: str) -> list[Change]:
        return [change for change in self.changes if not kind or kind in change.kinds]

    @property
    def counts(self) -> dict[str, int]:
        """Spans are counted on the listings that both releases hold."""
        found = Counter(kind for change in self.changes for kind in change.kinds)
        changed = self.of_kind("changed")
        return {kind: found[kind] for kind in KINDS} | {
            "unchanged": self.unchanged,
            "spans_added": sum(len(change.spans_added) for change in changed),
            "spans_removed": sum(len(change.spans_removed) for change in changed),
        }


def previous_release(release: Release) -> Release | None:
    return release.project.releases.whole().filter(pk__lt=release.pk).first()


def diff_releases(before: Release, after: Release) -> Diff:
    """A new confidence is no change, as it is none to the checksum."""
    before.require_whole()
    after.require_whole()
    old = {listing: (split, spans) for listing, split, spans in _differing(before, after)}
    changes = []
    for listing, split, spans in _differing(after, before):
        old_split, old_spans = old.pop(listing, (None, ()))
        if (change := Change(listing, old_split, split, old_spans, spans)).kinds:
            changes.append(change)
    unchanged = after.entries.count() - len(changes)
    changes += [Change(listing, split, None, spans, ()) for listing, (split, spans) in old.items()]
    return Diff(sorted(changes, key=lambda change: change.listing), unchanged)


def _differing(release: Release, other: Release) -> Iterator[tuple[int, str, tuple[GoldSpan, ...]]]:
    """The database leaves out what both store alike, which is most."""
    same = other.entries.filter(**{field: OuterRef(field) for field in _COMPARED})
    rows = release.entries.exclude(Exists(same)).values_list(*_COMPARED)
    return ((listing, split, gold_from_json(spans)) for listing, split, spans in rows.iterator())


def _only_in(these: tuple[GoldSpan, ...], others: tuple[GoldSpan, ...]) -> Spans:
    return tuple(sorted({item.span for item in these} - {item.span for item in others}))
