"""The peer: LangExtract places quotes, with its defaults. Runs in LangExtract's own environment.

Usage: langextract_align.py TASK OUTPUT
"""

import json
import sys
import time
from pathlib import Path

from langextract.core.data import Extraction
from langextract.resolver import Resolver


def main(task: Path, output: Path) -> None:
    text, quotes = json.loads(task.read_text())
    extractions = [Extraction("span", quote) for quote in quotes]
    started = time.process_time()
    list(Resolver().align(extractions, text, token_offset=0, char_offset=0))
    seconds = time.process_time() - started
    intervals = [each.char_interval for each in extractions]
    places = [each and (each.start_pos, each.end_pos) for each in intervals]
    output.write_text(json.dumps([places, seconds]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
