import pytest

from tests.money.campaigns import CAMPAIGNS

ONE = {"marketplace": "mturk", "hits": 1, "assignments": 1, "reward": "1"}


@pytest.mark.parametrize(("hits", "reward", "total"), CAMPAIGNS)
def test_it_gives_the_totals_of_the_thesis(crowdspan, hits, reward, total):
    asked = ONE | {"hits": hits, "assignments": 3, "reward": reward}
    assert crowdspan("cost", "--masters", "--json", **asked).json()["total"] == f"{total}.00"


@pytest.mark.parametrize(
    ("asked", "rewards", "fees", "total"),
    [
        ({"assignments": 9}, "9.00", "1.80", "10.80"),
        ({"assignments": 10}, "10.00", "4.00", "14.00"),
        ({"reward": "0.01", "hits": 7}, "0.07", "0.07", "0.14"),
        ({"reward": "0"}, "0.00", "0.01", "0.01"),
        ({"marketplace": "Prolific", "reward": "£1.50"}, "1.50", "0.50", "2.00"),
        ({"marketplace": "link", "reward": " 0,5 € "}, "0.50", "0.00", "0.50"),
    ],
)
def test_fees_follow_the_price_lists(crowdspan, asked, rewards, fees, total):
    result = crowdspan("cost", "--json", **(ONE | asked)).json()
    assert result == {"rewards": rewards, "fees": fees, "total": total}


@pytest.mark.parametrize("reward", ["", "-1", "0.001", "1,000", "NaN", "1e3", "9" * 40])
def test_a_reward_that_is_no_amount_is_refused(crowdspan, reward):
    result = crowdspan("cost", **(ONE | {"reward": reward}))
    assert result.status != 0
    assert "--reward must be an amount" in result.err


def test_it_names_what_a_marketplace_lacks(crowdspan):
    assert "choose from" in crowdspan("cost", **(ONE | {"marketplace": "appen"})).err
    assert "only MTurk" in crowdspan("cost", "--masters", **(ONE | {"marketplace": "link"})).err
