"""Finding the addresses of cryptocurrency wallets, bank accounts and payment cards.

A wallet's checksum is not checked: an address with a typing error still points to its owner.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from phonenumbers import SUPPORTED_REGIONS

from annotation_platform.spans.cleaning.cues import cue, just_before
from annotation_platform.spans.cleaning.draft import LONG_WORD, Draft, Found
from annotation_platform.spans.cleaning.phones import CODE_CUE, is_amounts

_LONG_WORD = re.compile(rf"(?<![a-z0-9])[a-z0-9]{{{LONG_WORD},}}")
_IN_ANY_CASE = re.compile(
    r"(?:bc|tb|ltc|bnb|addr|cosmos)1[a-z0-9]{20,110}|0x[0-9a-f]{40}|[qp][02-9ac-hj-np-z]{41}"
    r"|[48][0-9a-c][a-z0-9]{93}(?:[a-z0-9]{11})?"
)
# Hexadecimal digits alone are a file's checksum.
_BASE58 = re.compile(r"(?![0-9a-fA-F]+\Z)[1-9A-HJ-NP-Za-km-z]+")
_SHORT_ADDRESS = re.compile(r"[13LMTDXrt].{25,34}")
# Longer addresses, such as Solana's and Polkadot's, have no fixed opening.
_LONG_ADDRESS = 43
_LEAST_CHANGES_OF_CASE = 6
_WALLET_CUE = re.compile(rf"{cue('wallet')}(?:\W{{0,3}}{cue('filler')}){{0,3}}\W{{0,4}}\Z")
_IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?")
_IBAN_SHAPE = re.compile(rb"00(?<=aa00) ?[a0]{4} ?000")
_SHORTEST_IBAN = 15
_CARD_SHAPE = re.compile(
    rb"0000(?<![a0]0000)(?<!0[ .-]0000)([ -]?)0000\1(?:0000)\1(?:0000)(?![a0]|[ .-]0000)"
)


def find_wallets(draft: Draft) -> Iterator[Found]:
    if not draft.has_long_word:
        return
    for word in _LONG_WORD.finditer(draft.folded):
        start, end = word.span()
        written = draft.text[start:end]
        if _IN_ANY_CASE.fullmatch(word[0]) and not word[0].isalpha():
            yield Found(start, end, "wallet", word[0])
        elif _is_base58_address(written) or (
            just_before(_WALLET_CUE, draft.folded, start)
            and not (written.isalpha() or written.isdigit())
        ):
            yield Found(start, end, "wallet", written)


def find_bank_accounts(draft: Draft) -> Iterator[Found]:
    if not _IBAN_SHAPE.search(draft.shape):
        return
    for found in _IBAN.finditer(draft.text):
        groups = found[0].split(" ")
        # The last groups may be an amount that follows; the check digits tell.
        while len(account := "".join(groups)) >= _SHORTEST_IBAN:
            end = found.start() + len(" ".join(groups))
            is_named = "iban" in draft.folded[max(0, found.start() - 12) : found.start()]
            is_likely = is_named or len(groups) > 1 or account[4:].isdigit()
            if is_likely and account[:2] in SUPPORTED_REGIONS and _has_right_check_digits(account):
                yield Found(found.start(), end, "wallet", account)
                break
            groups.pop()


def find_cards(draft: Draft) -> Iterator[Found]:
    for found in _CARD_SHAPE.finditer(draft.shape):
        digits = re.sub(r"\D", "", draft.folded[slice(*found.span())])
        # This is Luhn's check, in which every other digit counts as the digit sum of its double.
        total = sum(sum(divmod(int(d) * (2, 1)[place % 2], 10)) for place, d in enumerate(digits))
        is_card = digits[0] in "23456" and total % 10 == 0
        is_other = is_amounts(draft.folded[slice(*found.span())])
        if is_card and not (is_other or just_before(CODE_CUE, draft.folded, found.start())):
            yield Found(*found.span(), "wallet", digits)


def _is_base58_address(word: str) -> bool:
    has_its_length = len(word) >= _LONG_ADDRESS or _SHORT_ADDRESS.fullmatch(word)
    return bool(has_its_length and _BASE58.fullmatch(word)) and _looks_random(word)


def _looks_random(word: str) -> bool:
    """Words that are run together, as in a chemical's name, change their letter case seldom."""
    changes = sum(one.islower() != two.islower() for one, two in pairwise(word))
    return changes >= _LEAST_CHANGES_OF_CASE and not re.fullmatch(r"\d?(?:[A-Z][a-z]{2,})+", word)


def _has_right_check_digits(account: str) -> bool:
    return int("".join(str(int(each, 36)) for each in account[4:] + account[:4])) % 97 == 1
