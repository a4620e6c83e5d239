"""Budgets, costs and the ledger."""

from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation_platform.api.common.base import BaseViewSet, InProject, checks_seen
from annotation_platform.api.common.fields import Amount, Fingerprint, IdFilter, Input
from annotation_platform.costs.spending import batch_costs
from annotation_platform.crowd.models import ZERO, Budget, LedgerEntry
from annotation_platform.crowd.money import ledger
from annotation_platform.crowd.money.budgets import budget_of, projects_to_fund, set_budget
from annotation_platform.marketplaces.link.payouts import owed
from annotation_platform.projects.models import Project
from annotation_platform.workflows.erasure.projects import erasures_seen_by


class BudgetChangeSerializer(Input):
    cap = Amount(min_value=0, help_text="All that the project may ever spend, fees included.")
    currency = serializers.CharField(required=False, max_length=3)
    fair_rate = Amount(
        required=False,
        allow_null=True,
        help_text="For an hour. Null takes the currency's usual one.",
    )
    may_use_accounts = serializers.BooleanField(
        required=False, help_text="The operator's to allow."
    )


class BudgetSerializer(BudgetChangeSerializer):
    fair_hourly_rate = Amount(allow_null=True, help_text="The rate in force, if one is known.")
    fingerprint = Fingerprint()
    spent = Amount(source="totals.spent", help_text="Real money, fees included.")
    fees = Amount(source="totals.fees")
    reserved = Amount(source="totals.reserved")
    available = Amount(source="totals.available")
    to_pay_out = Amount(help_text="Owed at the own link, and in no payout yet.")


class BatchCostSerializer(serializers.Serializer):
    batch = serializers.IntegerField(source="batch.pk")
    mode = serializers.CharField(source="batch.mode")
    spent = Amount(help_text="Fees included.")
    fees = Amount()
    reserved = Amount()
    listings = serializers.IntegerField(help_text="Listings with a counted answer.")
    spans = serializers.IntegerField(help_text="In their reviews, or else the newest consensus.")
    per_listing = serializers.DecimalField(None, None, allow_null=True)
    per_span = serializers.DecimalField(None, None, allow_null=True)


@extend_schema(tags=["money"])
class BudgetViewSet(InProject):
    queryset = Project.objects.all()
    serializer_class = BudgetSerializer
    pagination_class = None

    @action(["get"], detail=False)
    def budget(self, request: Request, **path: int) -> Response:
        """Get the project's spending cap, and how much of it is used."""
        return self._show_budget()

    @extend_schema(request=BudgetChangeSerializer)
    @budget.mapping.post
    @checks_seen
    def set_budget(self, request: Request, **path: int) -> Response:
        """Set the project's spending cap.

        Once a project may spend from the operator's accounts, only the operator can raise it.
        """
        set_budget(self.project, self.user, seen=self.seen, **self.read(BudgetChangeSerializer))
        return self._show_budget()

    @extend_schema(responses=BatchCostSerializer(many=True))
    @action(["get"], detail=False)
    def costs(self, request: Request, **path: int) -> Response:
        """List what each batch has cost: in total, per listing, and per accepted span."""
        costs = batch_costs(self.project.batches.all())
        return Response(BatchCostSerializer(costs, many=True).data)

    def _show_budget(self) -> Response:
        budget = budget_of(self.project)
        vars(budget).update(totals=ledger.totals(self.project), to_pay_out=owed(self.project))
        return self.show(budget)


class LedgerEntrySerializer(serializers.ModelSerializer):
    reserved = Amount(help_text="Negative where a reservation shrinks.")
    paid = Amount()
    fee = Amount()
    held = Amount(help_text="All that is reserved for the subject, after this entry.")
    committed = Amount(help_text="All that the book has reserved or spent, after this entry.")
    limit_used = Amount(allow_null=True, help_text="Of the batch's limit, after this entry.")

    class Meta:
        model = LedgerEntry
        exclude = ["project"]


class LedgerFilter(filters.FilterSet):  # type: ignore[misc]
    batch = IdFilter()
    assignment = IdFilter()
    real = filters.BooleanFilter()
    kind = filters.ChoiceFilter(choices=LedgerEntry.Kind.choices)


@extend_schema(tags=["money"])
class LedgerViewSet(mixins.ListModelMixin, InProject):
    """The ledger lists every reservation and payment, oldest first. Its entries never change."""

    queryset = LedgerEntry.objects.all()
    serializer_class = LedgerEntrySerializer
    filterset_class = LedgerFilter


class FundedProjectSerializer(serializers.Serializer):
    project = serializers.IntegerField(source="pk")
    name = serializers.CharField()
    cap = Amount(source="budget.cap", allow_null=True)
    currency = serializers.CharField(source="budget.currency", allow_null=True)
    may_use_accounts = serializers.BooleanField(source="budget.may_use_accounts", allow_null=True)
    committed = Amount(help_text="Spent or reserved.")
    fingerprint = serializers.SerializerMethodField(help_text="Of the budget, for `?seen=`.")

    def get_fingerprint(self, project: Project) -> str:
        return getattr(project, "budget", Budget(cap=ZERO)).fingerprint


class ErasureSerializer(serializers.Serializer):
    project = serializers.IntegerField(source="project_number")
    actor = serializers.CharField()
    paid = Amount()
    fees = Amount()
    currency = serializers.CharField()
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True, help_text="When its data were gone.")


class FundingSerializer(BudgetChangeSerializer):
    project = serializers.IntegerField(min_value=1, max_value=2**63 - 1)


@extend_schema(tags=["money"])
class SpendingViewSet(BaseViewSet):
    """Spending across all projects. This is for the operator, who need not be a member of them."""

    queryset = Project.objects.none()
    serializer_class = FundedProjectSerializer

    @extend_schema(responses=FundedProjectSerializer(many=True))
    @action(["get"], detail=False)
    def projects(self, request: Request) -> Response:
        """List the budget of every project."""
        return self.show_page(projects_to_fund(self.user))

    @extend_schema(request=FundingSerializer)
    @projects.mapping.post
    @checks_seen
    def fund(self, request: Request) -> Response:
        """Set a project's cap, and whether it may spend from your marketplace accounts."""
        projects, change = projects_to_fund(self.user), self.read(FundingSerializer)
        if (project := projects.filter(pk=change.pop("project")).first()) is None:
            raise serializers.ValidationError({"project": ["There is no such project."]})
        set_budget(project, self.user, seen=self.seen, **change)
        return self.show(projects.get(pk=project.pk))

    @extend_schema(responses=ErasureSerializer(many=True))
    @action(["get"], detail=False, serializer_class=ErasureSerializer)
    def erasures(self, request: Request) -> Response:
        """List the erased projects, with who erased each and what it had spent."""
        return self.show_page(erasures_seen_by(self.user))
