"""What a lead chooses for a study, and the study that follows from it."""

from decimal import Decimal
from math import ceil, sqrt

from django import forms
from django.conf import settings
from django.urls import reverse
from django.utils.html import linebreaks

from annotation_platform.crowd.models import Batch
from annotation_platform.marketplaces.models import ProlificStudy
from annotation_platform.marketplaces.prolific.client import Json, to_cents

LEAST_HOURLY_PAY = {"GBP": Decimal(6), "USD": Decimal(8)}
_MOST_MINUTES = 24 * 60 - 1
_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")


class ProlificOptions(forms.Form):
    title = forms.CharField(
        max_length=200,
        initial="Mark words in short texts",
        help_text="Participants see it in their list of studies.",
    )
    description = forms.CharField(
        max_length=5000,
        widget=forms.Textarea(attrs={"rows": 3}),
        initial="Read a few short texts, and mark the words that fit our guideline.",
    )
    estimated_minutes = forms.IntegerField(
        min_value=1,
        max_value=600,
        initial=3,
        help_text="For one HIT. Prolific shows the hourly pay that follows from it.",
    )
    filter_set = forms.RegexField(
        r"\A[0-9a-f]{24}\Z",
        strip=True,
        required=False,
        initial="",
        help_text="The id of a filter set saved on Prolific. Leave empty to admit everyone.",
        error_messages={"invalid": "An id on Prolific has 24 letters and digits."},
    )
    content_warning = forms.ChoiceField(
        choices=[
            ("", "Explicit if the project has a content warning, and otherwise none"),
            ("sensitive", "Sensitive: topics such as health, drugs or politics"),
            ("explicit", "Explicit: graphic, violent or sexual text"),
        ],
        required=False,
        initial="",
        help_text="Prolific shows it before anyone takes a place, with the project's own wording.",
    )


def internal_name(batch: Batch) -> str:
    return f"Crowdspan batch {batch.pk} {batch.token}"


def submissions_config(batch: Batch) -> Json:
    limit, quizzes = batch.max_hits_per_annotator, batch.quiz_questions / batch.listings_per_hit
    return {"max_submissions_per_participant": limit + ceil(quizzes) if limit else -1}


def study_fields(study: ProlificStudy) -> Json:
    batch = study.batch
    options, minutes = batch.options, batch.options["estimated_minutes"]
    page = (settings.PUBLIC_URL or settings.LOCAL_URL) + reverse(
        "prolific-arrival", args=[batch.token]
    )
    least_allowed = ceil(2 + 2 * minutes + 2 * sqrt(minutes))  # Prolific's own formula
    review = [{"action": "MANUALLY_REVIEW"}]
    fields = {
        "name": options["title"],
        "internal_name": internal_name(batch),
        "description": linebreaks(options["description"], autoescape=True).replace("<br>", " "),
        "external_study_url": f"{page}?" + "&".join(f"{n}={{{{%{n}%}}}}" for n in _PARAMETERS),
        "prolific_id_option": "url_parameters",
        "completion_codes": [
            {"code": code, "code_type": kind, "actor": actor, "actions": review}
            for code, kind, actor in [
                (study.completion_code, "COMPLETED", "participant"),
                (study.researcher_code, "OTHER", "researcher"),
            ]
        ],
        "estimated_completion_time": minutes,
        "maximum_allowed_time": min(max(batch.minutes_allowed, least_allowed), _MOST_MINUTES),
        "reward": to_cents(batch.reward),
        "submissions_config": submissions_config(batch),
        "study_labels": ["annotation"],
    }
    # We cannot tell how strong the texts are, so a lead who has not said gets the stronger warning.
    wording = batch.project.content_warning
    if kind := options.get("content_warning") or (wording and "explicit"):
        fields["content_warnings"] = [kind]
    if wording:
        fields["content_warning_details"] = wording
    return fields
