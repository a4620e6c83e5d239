"""What a workbook would take in memory, found out before it is loaded.

A sheet is held as a full grid, and a shared text is copied into every cell that uses it. A file of
a few kilobytes can so ask for more memory than there is, which ends the process.
"""

import re
from pathlib import Path
from xml.parsers import expat

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.reading.archives import most_unpacked_bytes, open_archive

_MOST_CELLS = 50_000_000
_HARMLESS_CELLS = 5_000_000
_MOST_CELLS_PER_FILLED = 50
_PLACE = re.compile(r"([A-Za-z]{0,9})(\d{0,12})")


def check_size(path: Path, name: str) -> None:
    tally = _Tally(most_unpacked_bytes(path))
    with open_archive(path, name, "XLSX workbook") as archive:
        shared_first = sorted(archive.infolist(), key=lambda m: "strings" not in m.filename.lower())
        for member in shared_first:
            try:
                with archive.open(member) as part:
                    tally.new_parser().ParseFile(part)
            except InputError as error:
                raise error.at(name) from None
            except (expat.ExpatError, LookupError, ValueError):  # the last two: odd encodings
                if member.filename.lower().endswith(".xml") and member.filename.startswith("xl"):
                    raise InputError("this is not a readable XLSX workbook", file=name) from None


class _Tally:
    def __init__(self, most_characters: int) -> None:
        self._most_characters, self._characters = most_characters, 0
        self._shared_lengths: list[int] = []

    def new_parser(self) -> expat.XMLParserType:
        self._row = self._column = self._rows = self._columns = self._filled = 0
        self._within = ""
        self._is_shared = self._lists_shared = False
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        return parser

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._within = tag = tag.rpartition(":")[2]
        if tag == "c":
            self._column += 1
            self._move_to(attributes.get("r", ""))
            self._is_shared = attributes.get("t") == "s"
        elif tag in ("v", "is"):
            self._fill_cell()
        elif tag == "row":
            self._row, self._column = self._row + 1, 0
            self._move_to(attributes.get("r", ""))
        elif tag == "si":
            self._lists_shared = True
            self._shared_lengths.append(0)

    def _move_to(self, place: str) -> None:
        if (found := _PLACE.fullmatch(place)) is None:
            raise InputError("this is not a readable XLSX workbook")
        letters, digits = found.groups()
        self._row = int(digits or self._row)
        if letters:
            self._column = 0
            for letter in letters.upper():
                self._column = 26 * self._column + ord(letter) - ord("A") + 1

    def _fill_cell(self) -> None:
        self._filled += 1
        self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
        cells = self._rows * self._columns
        if cells > _HARMLESS_CELLS and cells > min(
            _MOST_CELLS, _MOST_CELLS_PER_FILLED * self._filled
        ):
            raise InputError(
                f"a sheet reaches over {self._rows:,} rows and {self._columns:,} columns, which "
                "is too much to hold. Delete stray cells, or save it as CSV"
            )

    def _text(self, text: str) -> None:
        lengths = self._shared_lengths
        if self._within == "t" and self._lists_shared:
            lengths[-1] += len(text)
        elif self._within == "v" and self._is_shared and text.strip():
            self._characters += lengths[int(text)]
            if self._characters > self._most_characters:
                raise InputError(
                    f"the cells repeat text to more than {self._most_characters // 10**6:,} "
                    "million characters, the limit for a file of this size. Save it as CSV"
                )

    def _refuse_doctype(self, *_: object) -> None:
        raise InputError("this is not a readable XLSX workbook (it declares a document type)")
