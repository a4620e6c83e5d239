"""A sample of everything, for the tests that walk every route.

A new route is walked without being named here. It needs a row in `make_world` if it shows a new
model, an entry in `bodies` if it takes a body, and one in `ROLES` if it is not for leads alone.
"""

from dataclasses import dataclass

from django.db import transaction
from django.urls import get_resolver, reverse

from annotation_platform.consensus.aggregation import create_consensus
from annotation_platform.consensus.bulk_decisions import count_waiting
from annotation_platform.corpus.cleaning_preview import start_preview
from annotation_platform.crowd.decisions import reject_assignment
from annotation_platform.crowd.leases import claim_hit
from annotation_platform.crowd.models import Annotator, Assignment, Batch
from annotation_platform.crowd.pools import create_pool
from annotation_platform.guidelines.drafts import edit_draft
from annotation_platform.guidelines.versions import publish_draft
from annotation_platform.projects.members import invite
from annotation_platform.projects.models import Project, Role
from tests import builders
from tests.api.client import Form
from tests.gold.rows import retired_with_contest
from tests.review.rows import review_bodies, reviewed_and_fixed

ROLES = {
    Role.ANNOTATOR: {
        "GET label-detail",
        "GET label-list",
        "GET project-detail",
        "GET work-link-list",
    },
    Role.REVIEWER: {
        "GET agreement-disputed",
        "GET agreement-figures",
        "GET agreement-pairs",
        "GET annotator-detail",
        "GET annotator-list",
        "GET answer-detail",
        "GET answer-list",
        "GET assignment-detail",
        "GET assignment-list",
        "GET batch-detail",
        "GET batch-list",
        "GET batch-progress",
        "GET consensus-detail",
        "GET consensus-export",
        "GET consensus-list",
        "GET consensus-results",
        "GET gold-contest-detail",
        "GET gold-contest-list",
        "GET gold-detail",
        "GET gold-list",
        "GET dispute-words",
        "GET guideline-changes",
        "GET guideline-detail",
        "GET guideline-list",
        "GET revision-effect",
        "GET listing-detail",
        "GET listing-list",
        "GET trust-trust",
        "GET assignment-queue",
        "GET bulk-decision-detail",
        "GET pool-detail",
        "GET pool-list",
        "POST annotator-vouch",
        "POST bulk-decision-confirm",
        "POST bulk-decision-list",
        "POST assignment-approve",
        "POST assignment-reject",
        "POST gold-grade",
        *(f"GET review-{name}" for name in ("list", "detail", "changes", "queue-figures")),
        *(f"POST review-queue-{name}" for name in ("next", "open", "hold", "skip", "unskip")),
        *("POST review-list", "POST review-restore"),
        *("GET consistency-phrases", "GET consistency-places"),
        *("GET bulk-fix-list", "POST bulk-fix-list", "POST bulk-fix-undo"),
    },
}
WITHOUT_ACCOUNT = {"GET terms", "POST claim", "POST submit", "POST contest"}
WITHOUT_PROJECT = {"GET projects-list", "POST projects-list"}


def make_world():
    """A project in which every list has two rows or more."""
    project = builders.make_project()
    lead = builders.lead_of(project)
    users = {role: builders.make_member(project, role) for role in ROLES} | {Role.LEAD: lead}
    builders.make_project().members.create(user=lead, role=Role.LEAD)
    source = builders.import_table(project, "id,text\n1,Hash\n1,Weed\n1,Speed\n", id="id")
    batch, other_batch = builders.make_batch(project), builders.make_batch(project)
    work = [builders.work(batch, marking=words) for words in (["MDMA"], ["LSD"], ["MDMA", "LSD"])]
    for _ in range(2):
        reject_assignment(builders.work(other_batch), lead, reason="Careless")
        gold, contest = retired_with_contest(other_batch)
        invitation, _ = invite(project, lead, role=Role.REVIEWER)
        consensus = create_consensus(project, lead, batches=[batch, other_batch])
    held = claim_hit(other_batch, builders.make_annotator(project))
    builders.make_listings(project, ["Hash", "Hash"])
    cleaning = [start_preview(project, lead, languages="") for _ in range(2)][-1]
    edit_draft(project, lead, short_text="Mark drugs.")
    guideline = publish_draft(project, lead, reason="A first rule")
    edit_draft(project, lead, short_text="Mark all drugs.")
    builders.settle()
    rows = [
        guideline,
        project,
        project.labels.first(),
        project.members.get(role=Role.ANNOTATOR),
        invitation,
        source,
        source.job,
        source.listings.first(),
        batch,
        work[0],
        work[0].annotator,
        count_waiting(project, batch=batch),
        *(create_pool(project, lead, name=name) for name in ("Good", "Careless")),
        work[0].answers.first(),
        consensus,
        cleaning,
        gold,
        contest,
        *reviewed_and_fixed(project),
    ]
    tokens = {"claim": other_batch.token, "terms": other_batch.token, "submit": held.token}
    builders.make_gold(project, 1)
    tokens["contest"] = builders.work(builders.make_batch(project), marking=[]).token
    return World({type(row): row for row in rows}, users, tokens)


def bodies(world):
    """A good request for each route that takes one. Name every field: each is also spoilt."""
    batch = world.rows[Batch]
    selection = {
        "listing_ids": [batch.entries.first().listing_id],
        "search": "",
        "min_length": 0,
        "max_length": 999,
        "metadata": {},
        "include_done": True,
        "sample_size": 1,
        "seed": 2,
    }
    answer = {"spans": [{"start": 0, "end": 3, "label": "Drug"}], "comment": "", "seconds": 4}
    gold = {"spans": [answer["spans"][0] | {"alternatives": answer["spans"], "optional": True}]}
    return {
        **review_bodies(batch),
        "POST gold-list": gold | {"listing": selection["listing_ids"][0], "explanation": "Why"},
        "PATCH gold-detail": gold,
        "POST gold-grade": {"spans": answer["spans"]},
        "POST gold-from-file": Form(files=[("a.conll", "LSD B-Drug\n")], format="conll"),
        "POST gold-from-batch": {"batch": batch.pk, "count": 1},
        "POST gold-from-consensus": {"consensus": batch.project.consensuses.first().pk, "count": 1},
        "POST gold-contest-uphold": {"remedy": "accept", "reply": "Thanks"},
        "POST gold-contest-dismiss": {"reply": "See rule 2"},
        "POST projects-list": {"name": "New", "description": "", "labels": ["Drug"]},
        "PATCH project-detail": {"name": "Renamed", "description": "More"},
        "POST label-list": {"name": "Price", "description": "", "key": "p"},
        "PATCH label-detail": {"description": "A substance", "key": "d"},
        "PATCH member-detail": {"role": "reviewer"},
        "POST invitation-list": {"role": "reviewer", "note": "A colleague"},
        "POST import-listings": Form(file=("more.csv", "text\nKetamine\n")),
        "POST import-answers": Form(
            files=[("a.conll", "LSD B-Drug\n")], format="conll", text_column="", annotator="A"
        ),
        "POST import-start": {"text": "text", "title": "", "id": "id", "sheet": ""},
        "POST cleaning-list": {
            "languages": "en",
            "min_length": 3,
            "max_length": 300,
            "prefix_length": 50,
            "similarity": 0.9,
            "vendor_column": "",
            **dict.fromkeys(["exact_duplicates", "links", "symbols", "emails", "phones"], True),
        },
        "POST batch-list": {
            "name": "Second",
            "selection": selection,
            "instructions": "Mark drugs.",
            "answers_wanted": 2,
            "listings_per_hit": 2,
            "minutes_allowed": 5,
            "max_hits_per_annotator": 3,
        },
        "PATCH batch-detail": {"name": "Renamed", "min_accuracy": 0.5, "only_pool": None},
        "POST contest": {"position": 0, "message": "It is a drug"},
        "POST annotator-vouch": {"vouched_for": True},
        "POST annotator-standing": {"batch": batch.pk, "trusted": False},
        "POST bulk-decision-list": {"batch": batch.pk, "annotator": world.rows[Annotator].pk},
        "POST bulk-decision-confirm": {"decision": "reject", "reason": "Careless"},
        "POST pool-list": {"name": "Returning"},
        "POST pool-add": {"annotators": [world.rows[Annotator].pk]},
        "POST pool-remove": {"annotators": [world.rows[Annotator].pk]},
        "POST guideline-list": {"reason": "Clearer"},
        "PATCH draft-draft": {"short_text": "Drugs", "full_text": "All drugs", "expert_text": ""},
        "POST draft-add-example": {"text": "THC oil", "spans": answer["spans"], "note": "Not oil"},
        "POST draft-remove-example": {"id": 1},
        "POST revision-map-labels": {"label_map": {}},
        "POST dispute-example": {"listing": batch.entries.first().listing_id, "start": 5, "end": 9},
        "POST dispute-gold": {"listing": batch.entries.first().listing_id},
        "POST assignment-reject": {"reason": "Missed a drug"},
        "POST consensus-list": {
            "batches": [batch.pk],
            "method": "share",
            "threshold": 0.5,
            "name": "Vote",
        },
        "POST claim": {"secret": "sixteen characters or more"},
        "POST submit": {"answers": [answer, {"spans": []}]},
    }


@dataclass(frozen=True)
class Route:
    method: str
    name: str
    views: type
    arguments: frozenset

    def __str__(self):
        return f"{self.method} {self.name}"

    @property
    def role(self):
        return next((role for role, routes in ROLES.items() if str(self) in routes), Role.LEAD)


def routes():
    _, resolver = get_resolver().namespace_dict["api"]
    return [
        Route(method.upper(), url.name, url.callback.cls, frozenset(url.pattern.converters))
        for url in resolver.url_patterns
        for method in url.callback.actions
        if method != "head"
    ]


@dataclass(frozen=True)
class World:
    rows: dict
    users: dict
    tokens: dict

    @property
    def project(self):
        return self.rows[Project]

    @property
    def assignment_tokens(self):
        return [row.token for row in Assignment.objects.filter(batch__project=self.project)]

    def url(self, route, **replaced):
        known = {"project_id": self.project.pk, "token": self.tokens.get(route.name)}
        if "pk" in route.arguments:
            known["pk"] = self.rows[route.views.queryset.model].pk
        arguments = {name: (known | replaced)[name] for name in route.arguments}
        return reverse(f"api:{route.name}", kwargs=arguments)

    def call(self, api, route, *, url=None, body=None):
        """Send the route's good request, or this one, and take back whatever it changed."""
        body = bodies(self).get(str(route)) if body is None else body
        with transaction.atomic():
            response = api.send(route.method, url or self.url(route), body)
            transaction.set_rollback(True)
        return response
