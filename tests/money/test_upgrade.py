import pytest

from tests.stack.installation import Installation

BUDGETS_OF_THE_RELEASE = """
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0001_initial")]).apps
budgets = [("rehearsed", 0, "USD"), ("stopped", 0, "JPY"), ("funded", 1234, "GBP")]
for name, cents, currency in budgets:
    project = old.get_model("projects", "Project").objects.create(name=name)
    if name != "rehearsed":
        project.audit_log.create(action="budget set")
    connection.cursor().execute(
        "INSERT INTO crowd_budget (project_id, cap, currency, may_use_accounts) "
        "VALUES (%s, %s, %s, false)",
        [project.pk, cents, currency],
    )
call_command("migrate", verbosity=0)
for budget in Budget.objects.order_by("pk"):
    print(budget, budget.is_set, budget.fair_hourly_rate)
"""


@pytest.mark.slow
def test_budgets_keep_their_caps_and_what_their_leads_meant(tmp_path):
    assert Installation(tmp_path).python(BUDGETS_OF_THE_RELEASE).splitlines() == [
        "0.00 USD False 12.00",
        "0 JPY True 1800",
        "12.34 GBP True 12.00",
    ]
