"""A release as a file, written while it is sent. One module a format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from annotation_platform.releases.exports import (
    answers,
    brat,
    conll,
    hugging_face,
    json_lines,
    label_studio,
    spacy,
    tables,
)
from annotation_platform.releases.exports.part import Part, choose_part
from annotation_platform.releases.exports.streams import Download, Export
from annotation_platform.releases.models import Release
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.losses import Losses

__all__ = ["RELEASE_FORMATS", "export_release", "usable_formats"]


@dataclass(frozen=True)
class ReleaseFormat:
    title: str
    write: Callable[[Part], Download]
    check: Callable[[Part], Losses] = lambda part: Losses()
    """What `write` will lose. A format that holds everything needs no pass over the listings."""
    needs: str = ""
    """An optional package, which is also the name of the extra that installs it."""

    @property
    def is_usable(self) -> bool:
        return not self.needs or find_spec(self.needs) is not None


RELEASE_FORMATS = {
    "jsonl": ReleaseFormat("JSON Lines", json_lines.write),
    "conll": ReleaseFormat("CoNLL, BIO tags", conll.write, conll.check),
    "conll-bilou": ReleaseFormat(
        "CoNLL, BILOU tags", partial(conll.write, bilou=True), conll.check
    ),
    "hugging-face": ReleaseFormat("Hugging Face data set", hugging_face.write, hugging_face.check),
    "spacy": ReleaseFormat("spaCy", spacy.write, spacy.check, needs="spacy"),
    "brat": ReleaseFormat("brat", brat.write, brat.check),
    "label-studio": ReleaseFormat("Label Studio tasks", label_studio.write),
    "csv": ReleaseFormat("CSV tables", tables.write),
    "answers": ReleaseFormat("Single answers, pseudonymised", answers.write),
}


def usable_formats() -> dict[str, ReleaseFormat]:
    """The formats that this installation can write."""
    return {name: each for name, each in RELEASE_FORMATS.items() if each.is_usable}


def export_release(
    release: Release, format_name: str, *, split: str = "", shots: int | None = None
) -> Export:
    """Export all splits or one. With `shots`, train is cut to its few-shot subset of that size.

    Every refusal and loss is known on return, before the first byte is written.
    """
    if (chosen := RELEASE_FORMATS.get(format_name)) is None:
        raise InputError(f"the format must be one of {', '.join(usable_formats())}")
    if not chosen.is_usable:
        raise InputError(
            f"this installation cannot write {chosen.title}; its operator can add that with "
            f"pip install 'crowdspan[{chosen.needs}]'"
        )
    release.require_available()
    part = choose_part(release, split, shots)
    ending, chunks = chosen.write(part)
    kind = "" if format_name == ending else f"-{format_name}"
    return Export(f"{part.name}{kind}.{ending}", chunks, chosen.check(part))
