"""`crowdspan cost`: what a batch would cost at list prices."""

import re
from decimal import Decimal
from functools import partial
from typing import Annotated

import typer

from annotation_platform.cli.options import AsJson
from annotation_platform.cli.output import note, print_json, print_table
from annotation_platform.crowd.kinds.marketplaces import MARKETPLACE_KINDS
from annotation_platform.crowd.money.fees import CENT, Cost, mturk_fee
from annotation_platform.spans.errors import InputError

_NAMES = ", ".join(MARKETPLACE_KINDS)
_MOST = 1_000_000_000
_AMOUNT = re.compile(r"[$£€]?\s*(?=[.,]?\d)(\d{0,6}(?:\.\d{0,2}0*|,\d{1,2})?)\s*[$£€]?", re.ASCII)


def cost(
    marketplace: Annotated[str, typer.Option(help=f"One of {_NAMES}.")],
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
    if (kind := MARKETPLACE_KINDS.get(name)) is None:
        raise InputError(f"there is no marketplace {name!r}; choose from {_NAMES}")
    if masters and kind.list_fee is not mturk_fee:
        raise InputError("only MTurk has Masters")
    fee = (partial(mturk_fee, masters=True) if masters else kind.list_fee)(each, assignments)
    priced = Cost(each.quantize(CENT) * hits * assignments, fee * hits * assignments)
    if kind.list_fee_note:
        note(kind.list_fee_note)
    result = {"rewards": str(priced.rewards), "fees": str(priced.fees), "total": str(priced.total)}
    if as_json:
        print_json(result)
    else:
        print_table(list(result), [list(result.values())])
