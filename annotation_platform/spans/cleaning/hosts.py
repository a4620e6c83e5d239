"""Where a host name ends, which e-mail addresses and links both need to know."""

import re
from collections.abc import Sequence

import phonenumbers

USUAL_ENDINGS = frozenset(("com", "net", "org", "edu", "gov", "biz", "info", "onion", "i2p"))
ENDINGS = USUAL_ENDINGS.union(
    (region.lower() for region in phonenumbers.SUPPORTED_REGIONS),
    ("uk", "eu", "su", "xyz", "shop", "store", "online", "site", "app", "top", "club", "pro"),
    ("email", "dev", "link", "market", "рф", "blog", "tech", "cloud", "website", "vip", "icu"),
)
AMOUNT = re.compile(r"[\d.,]+(?:[mkµu]?g|ml|oz|x|pcs)?")
DOT_WORDS = ("dot", "punkt", "punto", "ponto", "точка")
SECOND_LEVEL = frozenset(("co", "com", "net", "org", "ac", "edu", "gov", "ne", "or"))


def without_next_sentence(labels: Sequence[str]) -> int:
    """How many of the labels are the host's, where a sentence follows: "example.org.Price"."""
    for count in range(2, len(labels)):
        ending, following = labels[count - 1].lower(), labels[count]
        if ending in SECOND_LEVEL and following.lower() in ENDINGS and not following.istitle():
            continue
        is_last = count == len(labels) - 1
        is_sentence = following.lower() not in ENDINGS or (
            following.istitle() and following.lower() not in USUAL_ENDINGS
        )
        if ending in ENDINGS and is_sentence and (is_last or ending in USUAL_ENDINGS):
            return count
    return len(labels)
