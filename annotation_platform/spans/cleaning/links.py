"""Removing web and onion addresses.

General link finders take "10mg.no refunds" for a Norwegian site. Here a bare name counts only
under an ending that is no word, or with a path.
"""

import re

from annotation_platform.spans.cleaning.pieces import cut_out, matches_near

_HINT = re.compile(r"://|\.[^\W\d]\w|\.(?<=www\.)|\[(?:\.|dot|DOT)\]|\((?:\.|dot|DOT)\)")
# A comma before an amount ends the address: "shop.onion/list,100mg".
_REST = r"""(?:(?:[^\s<>",]|,(?![\d.]+[mkµ]?g\b))*[^\s<>".,;:!?)\]'*])"""
_HOST = r"(?<![\w@.-])(?:[a-z0-9][a-z0-9-]{0,62}\.){1,5}"
_LINK = re.compile(
    rf"""
    (?:h[tx]{{2}}ps?|ftps?)://{_REST}
    | (?<![\w@.])www\.[a-z0-9]{_REST}
    | (?<![\w@-])(?:[a-z0-9-]{{1,63}}\.){{0,3}}[a-z0-9-]{{1,63}}(?:\.|\ ?[\[(](?:\.|dot)[\])]\ ?)
      (?:onion|i2p)\b(?:\.(?:to|ly|ws|link|cab|pet)\b)?(?::\d+)?(?:/{_REST}?)?
    | {_HOST}(?:com|org|biz|io|ru|xyz|edu|gov|co\.uk|(?-i:net|info|nl|de|eu))
      (?![\w@-])(?!\ (?:weight|wt))(?::\d+)?(?:[/?]{_REST}|/)?
    | {_HOST}(?:ly|me|to|co|cc|gg|gl|be|is|it|in|us|uk|ch|fr|se|ca|au|tv|su|ws|app|shop)
      /(?!\d+\ ?[mkµ]?g\b){_REST}
    """,
    re.IGNORECASE | re.VERBOSE,
)


def remove_links(text: str) -> str:
    return cut_out(text, (found.span() for found in matches_near(_HINT, _LINK, text, 8)))
