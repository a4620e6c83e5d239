from decimal import Decimal

import pytest
from babel.numbers import list_currencies

from annotation_platform.costs.quotes import quote
from annotation_platform.crowd.money import currencies, ledger
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.marketplaces.link.payouts import make_payout, payout_csv
from annotation_platform.marketplaces.publishing import set_pay
from tests.builders import make_batch, make_paid_batch, sync
from tests.money.steps import logged, paid_work, payout_rows
from tests.releases.rows import make_release, review


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        ("1500.00", "JPY", "1,500 JPY"),
        ("0.50", "JPY", "0.5 JPY"),  # nothing that is stored is rounded away
        ("1.5", "KWD", "1.500 KWD"),
        ("3", "USD", "3.00 USD"),
        ("0.000001", "USD", "0.000001 USD"),
        ("3", "PTS", "3.00 PTS"),
    ],
)
def test_an_amount_is_written_with_the_decimals_of_its_currency(amount, currency, text):
    assert currencies.written(Decimal(amount), currency) == text


def test_each_usual_rate_can_be_paid_in_its_currency():
    rates = {code: currencies.usual_fair_rate(code) for code in list_currencies()}
    known = {code: rate for code, rate in rates.items() if rate}
    assert known.keys() == currencies._FAIR_RATES.keys()
    assert not any(rate % currencies.smallest_unit(code) for code, rate in known.items())


@pytest.mark.parametrize(
    ("currency", "reward", "rate", "bonus", "total"),
    [
        ("JPY", "30", "1800", "21", "51"),  # 101 seconds are worth 50.5
        ("KWD", "0.025", "3.700", "0.079", "0.104"),
        ("USD", "0.10", "12.00", "0.24", "0.34"),
    ],
)
def test_a_campaign_keeps_to_its_currency(
    api, client, project, lead, currency, reward, rate, bonus, total
):
    set_budget(project, lead, cap=Decimal(900), currency=currency)
    pay = {"reward": Decimal(reward)}
    batch = make_paid_batch(project, cap="900", pay=pay, answers_wanted=2)
    done = [paid_work(batch, name, 101) for name in "AB"]
    plan = api.get("money/hourly/")
    assert (plan["rate"], [line["bonus"] for line in plan["lines"]]) == (rate, [bonus] * 2)
    api.post("money/top-up/", {"confirmed_total": plan["total"]})
    sync(batch)

    assert api.get(f"batches/{batch.pk}/")["reward"] == reward
    assert [row["paid"] for row in api.rows("ledger/?kind=reward")] == [reward] * 2
    assert api.get("money/budget/")["spent"] == str(2 * Decimal(total))
    assert logged(project, "reward paid")[0]["reward"] == reward
    row = payout_rows(payout_csv(make_payout(project, lead)).encode())[0]
    assert (row["rewards"], row["bonuses"], row["total"]) == (reward, bonus, total)
    assert f"pays {reward} {currency}." in client.get(f"/work/{batch.token}/").text
    review(batch.entries.get().listing, "MDMA")
    assert f"| 1 | {2 * Decimal(total)} {currency} |" in make_release(project).card
    client.force_login(lead)
    for page, text in {
        f"assignments/{done[0].pk}/": f"<dd>{reward} {currency}",
        "money/hourly/": f">{total}</td>",
        "money/ledger/": f">{reward}</td>",
    }.items():
        assert text in client.get(f"/projects/{project.pk}/{page}").text


def test_the_ledger_adds_fractions_of_a_cent_exactly(api, project):
    batch = make_paid_batch(project)
    for number in range(30):
        ledger.reserve(batch, f"call {number}", Decimal("0.000011"), on_top=True)
    assert api.rows("ledger/")[-1]["reserved"] == "0.000011"
    assert api.get("money/budget/")["reserved"] == "1.50033"


def test_a_marketplace_is_given_whole_cents_only(api, project):
    api.post("money/budget/", {"cap": "9.125", "currency": "KWD"})
    path = f"batches/{make_batch(project, state='draft').pk}/pay/"
    assert api.post(path, {"marketplace": "link", "reward": "0.125"})["reward"] == "0.125"
    api.expect(400, "POST", path, {"marketplace": "prolific", "reward": "0.125"})


def test_no_part_of_a_yen_can_be_entered(api, project, lead):
    api.expect(400, "POST", "money/budget/", {"cap": "900.50", "currency": "JPY"})
    api.post("money/budget/", {"cap": "900.00", "currency": "JPY"})
    batch = make_paid_batch(project, cap="900", pay={"reward": Decimal(30)})
    bonus = {"kind": "bonus", "key": "k", "text": "Thanks", "amount": "0.5"}
    draft = make_batch(project, state="draft")
    for path, body in {
        f"assignments/{paid_work(batch, 'A').pk}/orders/": bonus,
        f"batches/{draft.pk}/pay/": {"marketplace": "link", "reward": "0.50"},
        "money/top-up/": {"rate": "12.5", "confirmed_total": "0"},
    }.items():
        assert "is 1 JPY" in api.expect(400, "POST", path, body)["detail"]


def test_the_fair_rate_follows_the_currency_unless_the_lead_names_one(api, project, lead):
    draft = make_batch(project, state="draft")
    draft = set_pay(draft, lead, marketplace="link", reward=Decimal(1))

    def warning(**budget):
        api.post("money/budget/", {"cap": "900"} | budget)
        return " ".join(quote(draft).warnings)

    assert warning() == ""
    assert "under 500.00 USD" in warning(fair_rate="500")
    assert "under 500.00 USD" in warning(cap="800")
    assert "under 1,800 JPY" in warning(currency="JPY", fair_rate="500")  # it was in dollars
    assert "No fair hourly rate" in warning(currency="MNT")
    assert "set a fair rate" in api.expect(400, "GET", "money/hourly/")["detail"]


def test_a_reward_that_a_new_currency_cannot_pay_is_not_published(project, lead):
    draft = make_batch(project, state="draft")
    draft = set_pay(draft, lead, marketplace="link", reward=Decimal("0.50"))
    set_budget(project, lead, cap=Decimal(900), currency="JPY")
    assert "too many decimals" in quote(draft).problems[0]
