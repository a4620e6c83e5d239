"""A machine that marks the terms of a list."""

from typing import Any

from django import forms
from django.core.files import File

from annotation_platform.crowd.models import Machine
from annotation_platform.machines.kind import Loaded, MachineKind, Prepared
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Project, User
from annotation_platform.projects.uploads import encoding_field, on_disk
from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.term_lists import parse_terms, read_terms
from annotation_platform.spans.machines.terms import TermMatcher


def _prepare(
    project: Project,
    actor: User,
    *,
    terms: str = "",
    file: "File[Any] | None" = None,
    term_label: str = "",
    match_case: bool = False,
    encoding: str = "",
) -> Prepared:
    if bool(terms.strip()) == (file is not None):
        raise InputError("Either type the terms or choose a file, but not both.")
    report = None
    if file is None:
        labels = parse_terms(terms, label=term_label, match_case=match_case)
    else:
        with on_disk(file) as path:
            labels, report = read_terms(
                path, file.name or "", label=term_label, match_case=match_case, encoding=encoding
            )
    count = f"{len(labels):,} term{'s' * (len(labels) != 1)}"
    return Prepared(
        f"{count}, {'as written' if match_case else 'in any letter case'}",
        {"terms": labels, "match_case": match_case},
        sorted(set(labels.values())),
        None if report is None else report.as_json(),
    )


def _load(content: dict[str, Any]) -> Loaded:
    matcher = TermMatcher(content["terms"], match_case=content["match_case"])
    return Loaded(
        sorted(set(content["terms"].values())),
        lambda documents: [matcher.find(document.text) for document in documents],
    )


TERM_LIST = MachineKind(
    name="terms",
    title="Term list",
    summary="Marks whole words and phrases from your list. The longest match wins.",
    inputs={
        "terms": forms.CharField(
            required=False,
            widget=forms.Textarea({"rows": 8}),
            help_text="One a line, with its label: hash oil, Drug",
        ),
        "file": forms.FileField(
            required=False,
            max_length=255,
            label="Or a file",
            help_text="Such lines as .txt, or a table headed term and label.",
        ),
        "encoding": encoding_field(),
        "term_label": forms.CharField(
            required=False,
            max_length=100,
            label="One label for all terms",
            help_text="Then each line is a term and nothing else.",
        ),
        "match_case": forms.BooleanField(required=False, label="Letter case must match"),
    },
    prepare=_prepare,
    load=_load,
)


def terms_of(machine: Machine) -> list[tuple[str, str]]:
    """Each term with the list's own label for it, in alphabetical order.

    Nobody has cleaned these words, so only leads are shown them.
    """
    if machine.kind != TERM_LIST.name:
        raise Refusal("This machine is not a term list.")
    return sorted(machine.content["terms"].items(), key=lambda row: (row[0].casefold(), row[0]))
