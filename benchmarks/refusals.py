"""What it costs to refuse a file that is past a limit, in a process with little memory.

python -m benchmarks.refusals
"""

import json
import resource
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import openpyxl

from annotation_platform.spans import limits
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats import read_file

MEMORY_CAP = 500_000_000
Writer = Callable[[Path], object]


class Case(NamedTuple):
    format: str
    write: Writer
    refusal: str
    """Words that the message must hold."""


def _text(start: str, middle: str = "", times: int = 0, end: str = "") -> Writer:
    return lambda path: path.write_text(start + middle * times + end)


def _one_line(start: str) -> Writer:
    """As large as an upload may be, in a sparse file."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.write(start.encode())
            file.truncate(limits.UPLOAD_BYTES)

    return write


def _packed(member: str) -> Writer:
    def write(path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(member, bytes(60_000_000))

    return write


def _workbook(rows: str, shared: str = "text", doctype: str = "") -> Writer:
    def write(path: Path) -> None:
        openpyxl.Workbook().save(path)
        with zipfile.ZipFile(path) as plain:
            parts = {name: plain.read(name).decode() for name in plain.namelist()}
        parts["xl/sharedStrings.xml"] = f"{doctype}<sst><si><t>{shared}</t></si></sst>"
        parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in parts.items():
                archive.writestr(name, content)

    return write


_CELL = '<c t="s"><v>0</v></c>'
_TOP = f"<row>{_CELL}</row>"
_SPAN = json.dumps({"start": 0, "end": 1, "label": "X"})
_DEEP = 500_000
CASES = {
    "long listing": Case("csv", _text("text\n", "x", 100_001), "limit is 100,000"),
    "many spans": Case(
        "jsonl", _text('{"text": "a", "spans": [', f"{_SPAN},", 5000, f"{_SPAN}]}}"), "5,001 spans"
    ),
    "CSV in one line": Case("csv", _one_line("text"), "a line has more than"),
    "JSON Lines in one line": Case("jsonl", _one_line('{"text": "'), "a line has more than"),
    "CoNLL in one line": Case("conll", _one_line("a"), "a line has more than"),
    "JSON that never ends": Case("json", _one_line('[{"text": "'), "not valid JSON"),
    "CSV with a million cells": Case("csv", _text("id,text\n", "a,", 900_000), "16,384 cells"),
    "deep JSON": Case("json", _text("[", '{"a":', _DEEP), "nested too deeply"),
    "deep JSON Lines": Case("doccano", _text('{"text":', "[", _DEEP), "nested too deeply"),
    "wide JSON": Case("label-studio", _text('[{"a": [', "[],", 10_000_000, "1]}]"), "values"),
    "wide JSON Lines": Case("jsonl", _text('{"a": [', "{},", 10_000_000, "1]}"), "values"),
    "compressed zip": Case("exchange", _packed("documents.jsonl"), "unpacks to 60 MB"),
    "compressed workbook": Case("xlsx", _packed("xl/sharedStrings.xml"), "unpacks to 60 MB"),
    "cell in a far corner": Case(
        "xlsx", _workbook(f"{_TOP}<row><c r='xfd1048576'><v>1</v></c></row>"), "16,384 columns"
    ),
    "far row, cells without places": Case(
        "xlsx", _workbook(f'<row>{_CELL * 40}</row><row r="1000000">{_CELL}</row>'), "40 columns"
    ),
    "one text in every cell": Case("xlsx", _workbook(_TOP * 50_000, "x" * 30_000), "repeat text"),
    "XML entities": Case(
        "xlsx", _workbook(_TOP, "&a;", '<!DOCTYPE sst [<!ENTITY a "text">]>'), "document type"
    ),
}


def refusals() -> Iterator[tuple[str, str, float]]:
    """Each case, the message that refused it, and the CPU seconds that this took."""
    reader = ProcessPoolExecutor(1, get_context("spawn"), initializer=_cap_memory)
    with reader, TemporaryDirectory() as folder:
        for name, case in CASES.items():
            case.write(path := Path(folder, "upload"))
            yield name, *reader.submit(_read, path, case.format).result()


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def _read(path: Path, format_name: str) -> tuple[str, float]:
    started, message = time.process_time(), "not refused"
    try:
        read_file(path, format_name, name="upload")
    except InputError as error:
        message = str(error)
    return message, time.process_time() - started


if __name__ == "__main__":
    for name, message, seconds in refusals():
        print(f"{name:<32}{seconds:6.2f} s  {message[:100]}")
