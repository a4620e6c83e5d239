"""Steps that the tests of language models share."""

from decimal import Decimal

from annotation_platform.crowd.batches.selection import Selection
from annotation_platform.crowd.money.budgets import set_budget
from annotation_platform.machines.lifecycle import add_machine
from annotation_platform.machines.running import start_run
from tests.builders import lead_of, run_jobs


def add_model(project, cap="10", **given):
    if cap:
        set_budget(project, lead_of(project), cap=Decimal(cap), may_use_accounts=True)
    usual = {"name": "Model", "server": "Stand-in", "send_uncleaned": True}
    return add_machine(project, lead_of(project), kind="language-model", **(usual | given))


def run(machine):
    start_run(machine, lead_of(machine.project), Selection())
    run_jobs()
    machine.refresh_from_db()
    return machine


def marked(machine):
    return {
        row.listing.text: [row.listing.text[span["start"] : span["end"]] for span in row.spans]
        for row in machine.batch.answers.all()
    }
