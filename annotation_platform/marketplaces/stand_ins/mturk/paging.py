"""Lists, a page at a time."""

import hashlib
import json
import random
from dataclasses import dataclass

from annotation_platform.marketplaces.stand_ins.mturk.account import Json, require


@dataclass
class Paging:
    """A token comes with every page that has rows, so a list ends with an empty page.

    Tokens are offsets: a caller who changes a filtered list while reading it misses rows.
    With `ragged`, every other page is empty and the rest are of any size up to the one asked.
    """

    ragged: bool = False

    def page(self, operation: str, request: Json, name: str, rows: list[Json]) -> Json:
        query = {k: v for k, v in request.items() if k not in ("NextToken", "MaxResults")}
        seal = hashlib.sha256(json.dumps([operation, query], sort_keys=True).encode()).hexdigest()
        sealed, *place = request.get("NextToken", f"{seal}:0:0").split(":")
        valid = sealed == seal and len(place) == 2 and all(map(str.isdecimal, place))
        require(valid, "NextToken does not belong to this query.")
        number, start = map(int, place)
        size = request.get("MaxResults", 10)
        if self.ragged:
            size = random.Random(start).randint(1, size) if number % 2 else 0
        found = rows[start : start + size]
        reply = {name: found, "NumResults": len(found)}
        if start < len(rows):
            reply["NextToken"] = f"{seal}:{number + 1}:{start + len(found)}"
        return reply
