from decimal import Decimal
from typing import Any

from django.db import migrations
from django.db.models import Q


def note_what_leads_chose(apps: Any, schema_editor: Any) -> None:
    budgets = apps.get_model("crowd", "Budget").objects
    # A rehearsal made a budget with a cap of 0 by itself. Only the audit log tells those apart.
    logged = apps.get_model("projects", "AuditEntry").objects.filter(action="budget set")
    budgets.filter(Q(cap__gt=0) | Q(project__in=logged.values("project"))).update(is_set=True)
    # The usual rate in these currencies is under 12, and an upgrade must lower nobody's top-up.
    budgets.filter(currency__in=["CHF", "EUR", "GBP"]).update(fair_rate=Decimal(12))


class Migration(migrations.Migration):
    dependencies = [("crowd", "0003_spending_limits"), ("projects", "0001_initial")]

    operations = [migrations.RunPython(note_what_leads_chose, migrations.RunPython.noop)]
