"""A search for text on which cleaning takes more than linear time.

python -m benchmarks.cleaning_growth [TRIALS]

Each trial repeats a few random pieces of contacts. The slowest are run again at full length.
"""

import random
import sys
import time

from annotation_platform.spans.cleaning.funnel import Funnel
from annotation_platform.spans.cleaning.rewriting import Rewriter
from annotation_platform.spans.cleaning.settings import Settings

PIECES = [
    *"0 1 5 00 07 202 555 0143 +44 + ( ) - . , / : @ _ # $ % = * ! ? ' [ ] a A x g mg".split(),  # noqa: SIM905
    *"at dot (at) [.] com .com www. http:// .onion &#64; call tel upc no me id wickr qq".split(),  # noqa: SIM905
    *"电话 微信 茶 ★ ☆ 🔥 ✔ 💲 ➡ ß İ DE89 0x bc1q dead one Leaf leaf Dr email_bcdfghjklm".split(),  # noqa: SIM905
    *(" ", " ", " ", "\n", "\t", "\u200b", "\u200d", "\ufe0f", "\u20e3", "\uff11", "\\n", "<br>"),
    *("-----BEGIN PGP MESSAGE-----", "-----END PGP MESSAGE-----", "Version: ", "bob@example.org"),
]
SHORT, LONG, SLOWEST = 2_000, 100_000, 40
GROWTH = 12
SETTINGS = Settings(languages="en", vendor_column="vendor", keep=["★"], remove=["a a a", "5550100"])
REWRITER = Rewriter(SETTINGS, b"benchmark", ["Leaf", "Dr Leaf", "a a a a a a", "茶茶茶"])


def seconds(pieces: tuple[str, str, str], length: int) -> float:
    opening, repeated, closing = pieces
    text = opening + repeated * (length // len(repeated)) + closing
    started = time.process_time()
    Funnel(SETTINGS).add(0, REWRITER.rewrite_text(text, "Leaf").text)
    return time.process_time() - started


def main(trials: int) -> int:
    chance = random.Random(1)

    def some(least: int, most: int) -> str:
        return "".join(chance.choices(PIECES, k=chance.randint(least, most)))

    cases = [(some(0, 2), some(1, 4), some(0, 2)) for _ in range(trials)]
    cases += [(opening, piece, "x") for piece in PIECES for opening in ("", *PIECES[-4:], "www.")]
    seconds(("", "Guten Tag ", ""), SHORT)  # The language model is loaded here.
    slowest = sorted(cases, key=lambda case: -seconds(case, SHORT))[:SLOWEST]
    rows = []
    for case in slowest + chance.sample(cases, 5 * SLOWEST):
        tenth, whole = (min(seconds(case, n) for _ in range(2)) for n in (LONG // 10, LONG))
        rows.append((whole / tenth, whole, case))
    for growth, whole, case in [*sorted(rows)[-5:], max(rows, key=lambda row: row[1])]:
        print(f"{growth:5.1f} times, {whole:5.2f} CPU s for {LONG:,} characters of {case!r}")
    # Quadratic time would show as 100 times. Under twice the target is a machine's noise.
    return int(max(rows)[0] > 2 * GROWTH)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 5000))
