"""Each annotator's hourly pay, and topping it up."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation_platform.costs.hourly_pay import paying_batches
from annotation_platform.costs.top_ups import plan_top_up, top_up
from annotation_platform.crowd.money.budgets import budget_of
from annotation_platform.projects.models import Project, Role
from annotation_platform.spans.errors import InputError
from annotation_platform.web.common.amounts import AmountField
from annotation_platform.web.common.forms import first_error
from annotation_platform.web.common.pages import (
    Request,
    chosen_row,
    page_of,
    project_page,
    refusals_in,
)


class RateForm(forms.Form):
    def __init__(self, currency: str, rate: object) -> None:
        super().__init__({"rate": rate})
        missing = f"Give an hourly rate, or set a fair rate in {currency} in the budget."
        self.fields["rate"] = AmountField(currency, error_messages={"required": missing})


class TopUpForm(forms.Form):
    rate = AmountField()
    confirmed_total = AmountField()


@project_page(Role.LEAD)
def hourly_pay(request: Request, project: Project) -> HttpResponse:
    batch = chosen_row(project.batches.all(), request.GET.get("batch", ""))
    batches = paying_batches(project, batch)
    if request.method == "POST":
        with refusals_in(request):
            if not (confirmed := TopUpForm(request.POST)).is_valid():
                raise InputError(first_error(confirmed))
            done = top_up(project, request.user, batches, **confirmed.cleaned_data)
            messages.success(request, f"Bonuses ordered: {len(done.due):,}.")
        return redirect(request.get_full_path())
    budget = budget_of(project)
    form = RateForm(budget.currency, request.GET.get("rate", budget.fair_hourly_rate))
    context: dict[str, Any] = {"batch": batch, "form": form, "currency": budget.currency}
    if form.is_valid():
        with refusals_in(form):
            plan = plan_top_up(project, batches, form.cleaned_data["rate"])
            lowest_first = sorted(plan.lines, key=lambda line: line.earnings.hourly or 0)
            page = page_of(request, lowest_first)
            people = project.annotators.select_related("identity")
            names = people.in_bulk([line.earnings.annotator_id for line in page])
            context |= {"plan": plan, "page": page, "names": names, "batches": batches.in_bulk()}
    return render(request, "money/hourly.html", context)


urlpatterns = [path("money/hourly/", hourly_pay, name="hourly-pay")]
