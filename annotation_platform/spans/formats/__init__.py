"""The file formats that Crowdspan reads and writes, one module each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from annotation_platform.spans.dataset import Dataset, Fillable
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.losses import Losses

__all__ = ["FORMATS", "Format", "Losses", "read_dataset", "read_into", "write_dataset"]

# A reader takes the data set to fill, the path, the user's name for the file and the text column.
Reader = Callable[[Fillable, Path, str, str | None], None]
Writer = Callable[[Dataset, Path, Losses], None]


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    reader: Reader | None = None
    writer: Writer | None = None
    has_reference: bool = True
    """Whether it tells the reference from answers by itself."""


def _lazy(module: str, function: str) -> Callable[..., Any]:
    """Commands start quickly, and spaCy stays optional, because a format loads on first use."""

    def call(*arguments: Any, **options: Any) -> Any:
        return getattr(import_module(f"{__name__}.{module}"), function)(*arguments, **options)

    return call


def _both_ways(title: str, module: str, *, has_reference: bool = True) -> Format:
    return Format(title, _lazy(module, "read"), _lazy(module, "write"), has_reference)


def _table(title: str, kind: str) -> Format:
    return Format(title, partial(_lazy("listings", "read"), kind=kind))


FORMATS: dict[str, Format] = {
    "exchange": _both_ways("Exchange format", "exchange_files"),
    "conll": _both_ways("CoNLL", "conll"),
    "conll-bilou": Format(
        "CoNLL with BILOU tags", None, partial(_lazy("conll", "write"), bilou=True)
    ),
    "brat": Format("brat standoff", None, _lazy("brat", "write")),
    "mturk-csv": Format("MTurk results file", _lazy("mturk", "read")),
    "appen": Format("Appen (CrowdFlower) full report", _lazy("appen", "read")),
    "label-studio": _both_ways("Label Studio JSON", "label_studio", has_reference=False),
    "doccano": _both_ways("doccano JSON", "doccano", has_reference=False),
    "spacy": _both_ways("spaCy DocBin", "spacy_docbin"),
    "csv": _table("CSV table", "csv"),
    "tsv": _table("TSV table", "tsv"),
    "xlsx": _table("Excel workbook", "xlsx"),
    "json": _table("JSON array", "json"),
    "jsonl": _table("JSON Lines", "jsonl"),
}


def read_dataset(
    path: Path | str,
    format_name: str,
    *,
    text_column: str | None = None,
    name: str | None = None,
    keep_annotators: bool = False,
) -> Dataset:
    """`name` is the user's name for the file, where it is stored under another.

    With `keep_annotators`, even one set of spans a document stays answers, by whoever gave them.
    """
    dataset = Dataset()
    read_into(dataset, Path(path), format_name, name or str(path), text_column, keep_annotators)
    return dataset


def read_into(
    dataset: Fillable,
    path: Path,
    format_name: str,
    name: str,
    text_column: str | None,
    keep_annotators: bool,
) -> None:
    """Like `read_dataset`, into an empty data set that may be on disk."""
    reader = _find(format_name, "read", {key: each.reader for key, each in FORMATS.items()})
    if not path.exists():
        raise InputError("there is no such file or folder", file=name)
    reader(dataset, path, name, text_column)
    if not dataset.documents:
        raise InputError("found no documents", file=name)
    if not (keep_annotators or FORMATS[format_name.strip().lower()].has_reference):
        _lazy("span_sets", "settle_reference")(dataset)


def write_dataset(dataset: Dataset, path: Path | str, format_name: str) -> Losses:
    writer = _find(format_name, "write", {key: each.writer for key, each in FORMATS.items()})
    losses = Losses()
    writer(dataset, Path(path), losses)
    return losses


def _find(name: str, verb: str, functions: dict[str, Any]) -> Callable[..., Any]:
    function: Callable[..., Any] | None = functions.get(name.strip().lower())
    if function is None:
        able = ", ".join(key for key, each in functions.items() if each)
        raise InputError(f"cannot {verb} the format {name!r}; choose from {able}")
    return function
