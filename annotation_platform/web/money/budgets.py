"""A project's budget, costs and ledger, and the operator's list of who may spend."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation_platform.costs.spending import batch_costs
from annotation_platform.crowd.models import ZERO, Budget, LedgerEntry
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import budget_of, projects_to_fund, set_budget
from annotation_platform.crowd.money.currencies import usual_fair_rate, written
from annotation_platform.marketplaces.attention import needs_attention
from annotation_platform.marketplaces.stalls import money_stalls
from annotation_platform.projects.models import Project, Role
from annotation_platform.spans.errors import InputError
from annotation_platform.web.common.amounts import AmountField
from annotation_platform.web.common.forms import EditForm, first_error
from annotation_platform.web.common.pages import (
    Request,
    chosen_row,
    page_of,
    page_of_many,
    posted,
    project_page,
    refusals_in,
)


class BudgetForm(EditForm):
    cap = AmountField(help_text="All that the project may ever spend, fees included.")
    currency = forms.CharField(max_length=3, help_text="Fixed once the ledger has an entry.")
    fair_rate = AmountField(
        label="Fair pay for an hour",
        required=False,
        help_text="A quote warns below it, and a top-up starts from it.",
    )
    may_use_accounts = forms.BooleanField(
        label="May spend from your accounts at marketplaces and for language models",
        required=False,
        help_text="From then on, only you can raise the cap.",
    )

    def __init__(self, budget: Budget, **kwargs: Any) -> None:
        initial = forms.model_to_dict(budget) | {"seen": budget.fingerprint}
        super().__init__(initial=initial, **kwargs)
        self._currency = budget.currency
        for field in self.fields.values():
            if isinstance(field, AmountField):
                field.show_in(budget.currency, can_change=True)
        self.fields["fair_rate"].widget.attrs["placeholder"] = usual_fair_rate(self._currency) or ""

    def describe(self, name: str, value: object) -> object:
        if isinstance(value, Decimal):
            return written(value, self._currency)
        return super().describe(name, value)


@project_page(Role.LEAD)
def money(request: Request, project: Project) -> HttpResponse:
    budget = budget_of(project)
    form = BudgetForm(budget, **posted(request))
    if not request.user.is_operator:
        del form.fields["may_use_accounts"]
    if form.is_valid():
        with refusals_in(form):
            set_budget(project, request.user, **form.cleaned_data)
            messages.success(request, "The budget is saved.")
            return redirect("money", project.pk)
    context = {
        "budget": budget,
        "form": form,
        "totals": ledger.totals(project),
        "costs": batch_costs(project.batches.all()),
        "stalls": money_stalls(project.batches.all()),
        "attention": needs_attention(project.batches.all()),
    }
    return render(request, "money/budget.html", context)


@project_page(Role.LEAD)
def ledger_page(request: Request, project: Project) -> HttpResponse:
    batch = chosen_row(project.batches.all(), request.GET.get("batch", ""))
    real = batch.is_live if batch else "play" not in request.GET
    entries = project.ledger.filter(real=real, **({"batch": batch} if batch else {}))
    if (kind := request.GET.get("kind", "")) in LedgerEntry.Kind.values:
        entries = entries.filter(kind=kind)
    page = page_of_many(request, entries.select_related("batch").order_by("-id"))
    context = {"page": page, "batch": batch, "real": real, "kind": kind}
    return render(request, "money/ledger.html", context | {"kinds": LedgerEntry.Kind.choices})


def spending(request: Request) -> HttpResponse:
    projects = projects_to_fund(request.user)
    if project := chosen_row(projects, request.POST.get("project", "")):
        with refusals_in(request):
            form = BudgetForm(budget_of(project), data=request.POST)
            del form.fields["fair_rate"]  # that is the lead's to choose
            if not form.is_valid():
                raise InputError(first_error(form))
            set_budget(project, request.user, **form.cleaned_data)
            messages.success(request, f"The budget of {project} is saved.")
        return redirect(request.get_full_path())
    context = {"page": page_of(request, projects), "no_budget": Budget(cap=ZERO)}
    return render(request, "money/spending.html", context)


urlpatterns = [
    path("money/", money, name="money"),
    path("money/ledger/", ledger_page, name="ledger"),
]
operator_urlpatterns = [path("spending/", spending, name="spending")]
