"""How many planted contacts cleaning takes out, and how many amounts and codes it leaves.

python -m benchmarks.planted [tuning | held-out] [--misses] [--seed N] [--checkout FOLDER]

Each set of layouts is a folder. The rules are mended on the misses of `tuning`. The layouts of
`held-out` were written without sight of the rules, and their misses are never listed, so that their
score estimates how cleaning does on new text.

It runs the command and reads only its output, so `--checkout` can score another version.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.harness import CHECKOUT, CROWDSPAN
from benchmarks.planted.listings import SETS, Listing, generate

LISTINGS = 3000
CONTACTS_GONE, FACTS_KEPT = 0.99, 0.999
DROP_NOTHING = ["--no-exact-duplicates", "--languages=", "--min-length=0", "--max-length=0"]
DROP_NOTHING += ["--prefix-length=0", "--similarity=0"]
_PSEUDONYM = re.compile(r"[a-z]+_[bcdfghjklmnpqrstvwxz]{10}")
_TELLING_LENGTH = 5


def cleaned_texts(listings: list[Listing], checkout: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, "listings.csv"), Path(folder, "documents.jsonl")
        with table.open("w", encoding="utf-8", newline="") as file:
            rows = [(number, each.text, each.vendor) for number, each in enumerate(listings)]
            csv.writer(file).writerows([("id", "text", "vendor"), *rows])
        command = [*CROWDSPAN, "clean", str(table), f"--output={output}", "--key=benchmark"]
        environment = {**os.environ, "PYTHONPATH": str(checkout)}
        subprocess.check_output([*command, *DROP_NOTHING], cwd=checkout, env=environment)
        with output.open(encoding="utf-8") as lines:
            texts = {int(row["id"]): row["text"] for row in map(json.loads, lines)}
    return [texts.get(number, "") for number in range(len(listings))]


def is_gone(value: str, listing: Listing, cleaned: str) -> bool:
    """No five characters of it in a row are left, unless the rest of the listing has them too."""
    rest = listing.text
    for contact in listing.contacts:
        rest = rest.replace(contact.value, "\0")
    cleaned = _PSEUDONYM.sub("\0", cleaned)
    parts = {value[at : at + _TELLING_LENGTH] for at in range(len(value) - _TELLING_LENGTH + 1)}
    telling = [part for part in parts if part == part.strip()]
    return all(cleaned.count(part) <= rest.count(part) for part in telling or [value])


def score(layout_set: str, seed: int, checkout: Path, *, show_misses: bool) -> bool:
    listings = list(generate(layout_set, LISTINGS, seed))
    planted, right = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for listing, cleaned in zip(listings, cleaned_texts(listings, checkout), strict=True):
        times = Counter(fact.value for fact in listing.facts)
        results = [
            ("contacts gone", each.layout.kind, each.value, is_gone(each.value, listing, cleaned))
            for each in listing.contacts
        ]
        results += [
            ("amounts and codes kept", layout.kind, value, cleaned.count(value) >= times[value])
            for layout, value in listing.facts
        ]
        results += [("sentences kept", "prose", each, each in cleaned) for each in listing.prose]
        for measure, kind, value, is_right in results:
            for key in ((measure, "all"), (measure, kind)):
                planted[key] += 1
                right[key] += is_right
            if show_misses and not is_right:
                print(f"{kind} {value!r}\n    {listing.text!r}\n    {cleaned!r}")
    for key in sorted(planted):
        share = right[key] / planted[key]
        counts = f"{right[key]:6,} of {planted[key]:6,}"
        print(f"{layout_set:8} {key[0]:22} {key[1]:6} {counts} {share:8.2%}")
    targets = {
        ("contacts gone", "all"): CONTACTS_GONE,
        ("amounts and codes kept", "all"): FACTS_KEPT,
    }
    return all(right[key] >= target * planted[key] for key, target in targets.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", choices=SETS)
    parser.add_argument("--misses", action="store_true", help="list the tuning set's misses")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--checkout", type=Path, default=CHECKOUT)
    given = parser.parse_args()
    met = [
        score(name, given.seed, given.checkout, show_misses=given.misses and name == "tuning")
        for name in ([given.set] if given.set else SETS)
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
