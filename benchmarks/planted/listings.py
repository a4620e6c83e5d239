"""Filling the layouts, and putting listings together from them.

In a layout, `#` is a digit and `¤` a digit from 2 to 9. Names in braces are the keys of `_fillers`.
`{wide}` writes the whole layout in full-width characters, as Chinese and Japanese keyboards do.
"""

import random
import re
import string
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

LANGUAGES = ("en", "de", "es", "ru", "zh", "ja")
SETS = ("tuning", "held-out")

_PLANTED = re.compile("⟦(.*?)⟧", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{(\w+)(?::(\d+))?\}|[#¤]")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_SPACED_GAPS = [". ", ". ", ", ", ", ", "\n", "\n", " ", " - ", " | ", " / ", "! ", " 🔥 ", " *** "]
_UNSPACED_GAPS = ["，", "，", "。", "。", "、", "\n", " ", "", "！", "★"]  # noqa: RUF001
_BASE58 = "".join(sorted(set(string.ascii_letters + string.digits) - set("0OIl")))
_WORDS = ["leaf", "green", "tea", "king", "north", "dark", "happy", "herb", "max", "luna", "fox"]
_FIRST_NAMES = ["ada", "jonas", "maria", "ivan", "wei", "yuki", "sam", "lena", "pablo", "olga"]


class Layout(NamedTuple):
    kind: str
    language: str
    template: str


class Planted(NamedTuple):
    layout: Layout
    value: str


class Listing(NamedTuple):
    text: str
    vendor: str
    contacts: list[Planted]
    facts: list[Planted]
    prose: list[str]


def layouts(layout_set: str, name: str) -> list[Layout]:
    return [Layout(*line.split(" ", 2)) for line in _lines(f"{layout_set}/{name}")]


def generate(layout_set: str, count: int, seed: int = 1) -> Iterator[Listing]:
    chance = random.Random(f"{layout_set} {seed}")
    contacts, facts = layouts(layout_set, "contacts.txt"), layouts(layout_set, "facts.txt")
    sentences = [line.split(" ", 1) for line in _lines("prose.txt")]
    vendors = [_vendor(chance) for _ in range(60)]
    for number in range(count):
        language, vendor = LANGUAGES[number % len(LANGUAGES)], chance.choice(vendors)
        prose = chance.sample([text for code, text in sentences if code == language], 2)
        fillers, pieces = _fillers(chance, vendor), list(prose)
        planted: list[list[Planted]] = []
        for pool, how_many in ((contacts, chance.randint(1, 3)), (facts, chance.randint(3, 7))):
            planted.append([])
            own = [layout for layout in pool if layout.language in (language, "*")]
            # A language's own layouts are fewer than the shared ones, and would be drowned out.
            weights = [1 if layout.language == "*" else 3 for layout in own]
            for layout in chance.choices(own, weights, k=how_many):
                filled = _fill(layout.template, chance, fillers)
                planted[-1] += [Planted(layout, value) for value in _PLANTED.findall(filled)]
                pieces.append(_PLANTED.sub(r"\1", filled))
        chance.shuffle(pieces)
        yield Listing(_join(pieces, language, chance), vendor, planted[0], planted[1], prose)


def _lines(name: str) -> list[str]:
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _join(pieces: list[str], language: str, chance: random.Random) -> str:
    text = pieces[0]
    for piece in pieces[1:]:
        gap = chance.choice(_UNSPACED_GAPS if language in ("zh", "ja") else _SPACED_GAPS)
        # Nobody runs two numbers or Latin words together: one side must be Chinese or Japanese.
        if not gap and not any("\u3040" <= side <= "\u9fff" for side in (text[-1], piece[0])):
            gap = " "
        text += gap + piece
    return text


def _fill(template: str, chance: random.Random, fillers: dict[str, Callable[..., str]]) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1]:
            return fillers[found[1]](*filter(None, [found[2]]))
        return str(chance.randint(2 * (found[0] == "¤"), 9))

    filled = _PLACEHOLDER.sub(value, template).replace("\\n", "\n")
    return filled.translate(_FULL_WIDTH) if "{wide}" in template else filled


def _fillers(chance: random.Random, vendor: str) -> dict[str, Callable[..., str]]:
    def drawn(alphabet: str, length: int | str) -> str:
        return "".join(chance.choices(alphabet, k=int(length)))

    def name() -> str:
        return chance.choice(_FIRST_NAMES) + chance.choice(_WORDS)

    def user() -> str:
        first, word = chance.choice(_FIRST_NAMES), chance.choice(_WORDS)
        return first + chance.choice([".", "_", ""]) + word + chance.choice(["", "", "77", "1990"])

    def nick() -> str:
        first, second = chance.sample(_WORDS, 2)
        number = chance.randint(2, 999)
        forms = [f"{first}{second}{number}", f"{first}_{second}", f"{first}_{second}{number}"]
        return chance.choice([*forms, first.title() + second.title(), f"{name()}{number}"])

    def host() -> str:
        usual = ["gmail.com", "protonmail.com", "proton.me", "tutanota.de", "yahoo.co.uk"]
        return chance.choice([*usual, f"{name()}.org", f"mail.{name()}.net"])

    def barcode(start: str, length: int) -> str:
        body = start + drawn(string.digits, length - 1 - len(start))
        total = sum(int(digit) * (3, 1)[place % 2] for place, digit in enumerate(body[::-1]))
        return f"{body}{-total % 10}"

    def iban() -> str:
        account = drawn(string.digits, 18)
        whole = f"DE{98 - int(account + '131400') % 97:02}{account}"
        return " ".join(whole[start : start + 4] for start in range(0, 22, 4))

    amounts = [2, 5, 10, 12, 20, 25, 28, 30, 45, 50, 60, 75, 99, 100, 120, 150, 200, 250, 500, 1000]
    return {
        "wide": lambda: "",
        "hash": lambda: "#",
        "d": lambda: str(chance.randint(1, 9)),
        "n": lambda: str(chance.choice(amounts)),
        "name": name,
        "Name": lambda: name().title(),
        "user": user,
        "USER": lambda: user().upper(),
        "nick": nick,
        "host": host,
        "HOST": lambda: host().upper(),
        "vendor": lambda: vendor,
        "VENDOR": vendor.upper,
        "onion": lambda: drawn("abcdefghijklmnopqrstuvwxyz234567", 56),
        "b32": lambda length: drawn("qpzry9x8gf2tvdw0s3jn54khce6mua7l", length),
        "b58": lambda length: drawn(_BASE58, length),
        "b64": lambda length: drawn(string.ascii_letters + string.digits + "+/", length),
        "hex40": lambda: drawn("0123456789abcdefABCDEF", 40),
        "hex64": lambda: drawn("0123456789abcdef", 64),
        "HEX76": lambda: drawn("0123456789ABCDEF", 76),
        "H4": lambda: drawn("0123456789ABCDEF", 4),
        "U8": lambda: drawn(string.ascii_uppercase + string.digits, 8),
        "ean": lambda start: barcode(start, 13),
        "upc": lambda: barcode("0", 12),
        "iban": iban,
    }


def _vendor(chance: random.Random) -> str:
    first = chance.choice(["Dr", "Mr", "Euro", "Alpen", "Nordic", "Royal", "Panda", "Kiwi"])
    second = chance.choice(["Pharm", "Labs", "Depot", "Botanic", "Trader", "Works", "Supply"])
    return first + chance.choice(["", "", "_", " "]) + second + chance.choice(["", "", "24", "UK"])
