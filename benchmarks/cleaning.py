"""`crowdspan clean` on generated listings of about 1,000 characters.

python -m benchmarks.cleaning [SIZE ...]
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import CROWDSPAN, measure, peer_python

SECONDS, MEGABYTES, GROWTH = 60, 1000, 12
GOODS = ["2C-B", "3,4-MDMA", "5-MeO-DMT", "(R)-ketamine", "0.5g", "$20", "99.9%", "100 250 500"]


def frequent_words(language: str, count: int) -> list[str]:
    """From wordfreq, which is no part of Crowdspan and so gets an environment of its own."""
    python = peer_python("wordfreq", ["wordfreq==3.1.1"])
    listed = f"wordfreq.top_n_list({language!r}, {count}, 'small')"
    script = f"import json, wordfreq; print(json.dumps({listed}))"
    return list(json.loads(subprocess.check_output([python, "-c", script])))


def write_listings(path: Path, count: int) -> None:
    """A tenth each are exact copies, edits of one advert, and German; half name a contact."""
    chance = random.Random(1)
    words = {code: frequent_words(code, 20_000) for code in ("en", "de")}
    weights = list(accumulate(1 / rank for rank in range(1, 20_001)))
    vendors = [f"{chance.choice(words['en'][200:]).title()}Shop{n}" for n in range(2000)]
    advert, text = chance.choices(words["en"], cum_weights=weights, k=180), "first"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "title", "text", "vendor"])
        for number in range(count):
            vendor, kind = chance.choice(vendors), number % 10
            body = chance.choices(words["de" if kind == 1 else "en"], cum_weights=weights, k=170)
            if kind == 2:
                body = body[:3] + advert
            body += chance.sample(GOODS, 3)
            if number % 2:
                phone = f"+44 7911 1{number % 100_000:05}"
                body += ["*** ★", vendor, f"{vendor}@example.org", f"http://{number}.onion", phone]
            text = text if kind == 4 else " ".join(body)
            writer.writerow([number, " ".join(body[:5]), text, vendor])


def main(sizes: list[int]) -> int:
    costs = {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table, output = Path(folder, "listings.csv"), Path(folder, "documents.jsonl")
            write_listings(table, size)
            command = [*CROWDSPAN, "clean", str(table), f"--output={output}", "--key=benchmark"]
            seconds, cpu, megabytes = costs[size] = measure(command)
        print(
            f"{size:>9,} listings {seconds:6.1f} s {cpu:6.1f} CPU s {megabytes:5.0f} MB", flush=True
        )
    small, large = costs.get(50_000), costs.get(500_000)
    missed = small is not None and (small.cpu_seconds > SECONDS or small.megabytes > MEGABYTES)
    if small and large:
        growth = large.cpu_seconds / small.cpu_seconds
        print(f"Ten times the listings take {growth:.1f} times as long; the target is {GROWTH}.")
        missed |= growth > GROWTH
    return int(missed)


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [50_000, 500_000]))
