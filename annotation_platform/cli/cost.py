"""`crowdspan cost`: what a batch would cost at list prices."""

import re
from decimal import Decimal
from typing import Annotated

import typer

from annotation_platform.cli.options import AsJson
from annotation_platform.cli.output import note, print_json, print_table
from annotation_platform.crowd.money.fees import list_cost
from annotation_platform.spans.errors import InputError

_MOST = 1_000_000_000
_AMOUNT = re.compile(r"[$£€]?\s*(?=[.,]?\d)(\d{0,6}(?:\.\d{0,2}0*|,\d{1,2})?)\s*[$£€]?", re.ASCII)


def cost(
    marketplace: Annotated[str, typer.Option(help="mturk, prolific or link.")],
    hits: Annotated[int, typer.Option(min=1, max=_MOST, help="How many HITs.")],
    assignments: Annotated[int, typer.Option(min=1, max=_MOST, help="For each HIT.")],
    reward: Annotated[str, typer.Option(help="For one assignment, such as 0.11.")],
    masters: Annotated[bool, typer.Option("--masters", help="MTurk's Masters only.")] = False,
    as_json: AsJson = False,
) -> None:
    """Work out rewards, fees and their total."""
    if not (amount := _AMOUNT.fullmatch(reward.strip())):
        raise InputError(
            f"--reward must be an amount with at most two decimals, such as 0.11, not {reward!r}"
        )
    name, each = marketplace.strip().lower(), Decimal(amount[1].replace(",", "."))
    priced = list_cost(name, hits, assignments, each, masters=masters)
    if name == "prolific":
        note("This is Prolific's academic fee before VAT. Your account's may be higher.")
    result = {"rewards": str(priced.rewards), "fees": str(priced.fees), "total": str(priced.total)}
    if as_json:
        print_json(result)
    else:
        print_table(list(result), [list(result.values())])
