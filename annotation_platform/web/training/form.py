"""The one form that starts a run, however plain or elaborate."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from annotation_platform.projects.models import Project
from annotation_platform.releases.models import Release
from annotation_platform.spans.learning.plans import FEW_SHOT, THESIS_GRID, Plan
from annotation_platform.spans.learning.settings import (
    CHOICES,
    CRF,
    CRF_ONLY,
    RANGES,
    SHARED,
    Settings,
)
from annotation_platform.training.adaptation import Adaptation
from annotation_platform.training.models import OutsideCorpus, Run
from annotation_platform.training.runs import NAME_CHARACTERS, ROBERTA
from annotation_platform.web.common.filters import percent
from annotation_platform.web.common.forms import text_area

_OTHER = "other"
_MODELS = {
    CRF: "CRF: the baseline, quick on any machine",
    ROBERTA: "RoBERTa-base: stronger, and best on a GPU",
    "google-bert/bert-base-cased": "BERT-base, cased",
    _OTHER: "Another encoder",
}
_WORDS = {
    "seed": ("Seed", "Decides the draw, the order and the first weights."),
    "few_shot": ("Few-shot", f"Train on this many listings, such as {FEW_SHOT}; 0 takes all."),
    "use_title": ("Show the title as context", ""),
    "use_confidence": ("Weigh unreviewed listings by their confidence", ""),
    "head": ("Head", "The layers on top of the encoder."),
    "long_text": ("Long text", "Windows overlap, so no span is cut."),
    "max_tokens": ("Subwords in a window", ""),
    "epochs": ("Most epochs", ""),
    "patience": ("Patience", "Epochs with no gain on dev before it stops."),
    "batch_size": ("Batch size", "Lower it if memory runs out."),
    "learning_rate": ("Learning rate", ""),
    "dropout": ("Dropout", ""),
    "domain_epochs": ("Epochs of domain adaptation", ""),
    "task_epochs": ("Epochs of task adaptation", ""),
    "device": ("Device", ""),
    "precision": ("Precision", ""),
    "l1": ("L1 penalty", ""),
    "l2": ("L2 penalty", ""),
    "iterations": ("Most iterations", ""),
}
_ADAPTATION = ("domain", "domain_epochs", "task", "terms", "task_epochs")
_SEARCH = ("few_shot", "vary", "seeds", "trials")


class RunForm(forms.Form):
    release = forms.ModelChoiceField(Release.objects.none(), empty_label=None)
    model = forms.ChoiceField(choices=list(_MODELS.items()), widget=forms.RadioSelect, initial=CRF)
    encoder = forms.CharField(
        required=False,
        max_length=500,
        label="Its name",
        help_text="On the Hugging Face hub. An operator may give a folder on the training worker.",
    )
    name = forms.CharField(required=False, max_length=NAME_CHARACTERS, label="Name (optional)")
    domain = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Domain: first fill in masked words of",
    )
    task = forms.ChoiceField(required=False, label="Task: then learn the spans of")
    terms = forms.TypedChoiceField(
        required=False,
        coerce=int,
        empty_value=None,
        label="Labelled from a term list",
        help_text="For a task whose text has no spans of its own.",
    )
    vary = forms.CharField(
        required=False,
        max_length=5000,
        widget=text_area(3),
        label="Values to try",
        help_text="A setting on each line, as in dropout=0,0.25,0.5. Dev chooses among them.",
    )
    seeds = forms.IntegerField(
        min_value=1, initial=1, help_text="With 3 or more, you see how much is chance."
    )
    trials = forms.IntegerField(
        required=False,
        min_value=1,
        label="Trials at random",
        help_text="Empty tries every combination.",
    )

    def __init__(self, project: Project, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.releases = project.releases.available().defer("card")
        self.fields["release"].queryset = self.releases  # type: ignore[attr-defined]
        self.fields |= {name: _setting_field(name) for name in _WORDS}
        corpora = project.corpora.exclude(finished_at=None)
        texts = [(f"corpus {c.pk}", _offered(c)) for c in corpora if c.kind != c.Kind.TERMS]
        texts.insert(0, ("listings", "The project's listings"))
        releases = [(f"release {row.pk}", f"Release {row} (train)") for row in self.releases]
        terms = [(c.pk, c.name) for c in corpora if c.kind == OutsideCorpus.Kind.TERMS]
        for name, choices in {
            "domain": texts,
            "task": [("", "Nothing"), *releases, *texts],
            "terms": [("", "No"), *terms],
        }.items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]

    def sections(self) -> dict[str, dict[str, Any]]:
        """Folded groups of fields. One opens if it has an error or differs from the defaults."""
        rest = [name for name in _WORDS if name not in (*_ADAPTATION, *_SEARCH)]
        groups: dict[str, Iterable[str]] = {
            "adaptation": _ADAPTATION,
            "search": _SEARCH,
            "settings": rest,
        }
        return {
            title: {
                "fields": [(self[name], _read_by(name)) for name in names],
                "open": any(self[name].errors or self._differs(name) for name in names),
            }
            for title, names in groups.items()
        }

    def presets(self) -> dict[str, dict[str, str]]:
        """What the buttons fill in. A curve doubles until it has all of the release."""
        chosen = [row for row in self.releases if str(row.pk) == str(self["release"].value())]
        size = next(iter(chosen or self.releases)).statistics["train"]["documents"]
        first = FEW_SHOT if size > 2 * FEW_SHOT else max(1, size // 4)
        steps = [n for power in range(12) if (n := first * 2**power) < size]
        grid = {name: values for name, values in THESIS_GRID.items() if name != "domain_epochs"}
        return {
            "curve": {"vary": _lines([("few_shot", [*steps, size])]), "seeds": "3", "trials": ""},
            "grid": {"vary": _lines(grid.items()), "seeds": "1", "trials": ""},
        }

    def clean_vary(self) -> dict[str, list[str]]:
        axes: dict[str, list[str]] = {}
        for line in filter(str.strip, self.cleaned_data["vary"].splitlines()):
            name, equals, values = line.partition("=")
            if not equals:
                raise ValidationError(f"Write a setting, “=” and its values, not “{line}”.")
            axes.setdefault(name.strip(), []).extend(filter(str.strip, values.split(",")))
        return axes

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("model") == _OTHER and not data.get("encoder"):
            self.add_error("encoder", "Name the encoder.")
        if data.get("model") == CRF:
            return
        if data.get("task") == "listings" and not data.get("terms"):
            self.add_error("terms", "Listings have no spans of their own; choose a term list.")
        if data.get("terms") and not data.get("task"):
            self.add_error("task", "Choose the text that the terms label.")

    def arguments(self) -> dict[str, Any]:
        """The form's values as the arguments of `start_run`."""
        data = self.cleaned_data
        model = data["encoder"] if data["model"] == _OTHER else data["model"]
        return {
            "name": data["name"],
            "settings": {name: data[name] for name in _WORDS} | {"model": model},
            "plan": Plan(data["vary"], data["seeds"], data["trials"]),
            "adaptation": Adaptation() if model == CRF else self._adaptation(),  # it is hidden
        }

    def _adaptation(self) -> Adaptation:
        domain, (kind, _, pk) = (
            self.cleaned_data["domain"],
            self.cleaned_data["task"].partition(" "),
        )
        return Adaptation(
            domain_listings="listings" in domain,
            domain_corpora=[int(each.split()[1]) for each in domain if each != "listings"],
            task_release=int(pk) if kind == "release" else None,
            task_corpus=int(pk) if kind == "corpus" else None,
            terms=self.cleaned_data["terms"],
        )

    def _differs(self, name: str) -> bool:
        return self.fields[name].has_changed(self.fields[name].initial, self[name].value())


def initial_like(run: Run) -> dict[str, Any]:
    """The form as it would start this run again."""
    model, wanted = run.settings["model"], Adaptation(**run.adaptation)
    tasks = {
        f"release {wanted.task_release}": wanted.task_release,
        f"corpus {wanted.task_corpus}": wanted.task_corpus,
        "listings": wanted.terms,
    }
    domain = [f"corpus {pk}" for pk in wanted.domain_corpora]
    return {
        **run.settings,
        **({} if model in _MODELS else {"model": _OTHER, "encoder": model}),
        "release": run.release_id,
        "domain": ["listings", *domain] if wanted.domain_listings else domain,
        "task": next((choice for choice, is_chosen in tasks.items() if is_chosen), ""),
        "terms": wanted.terms,
        "vary": _lines(run.vary),
        "seeds": run.seeds,
        "trials": run.drawn_trials,
    }


def _setting_field(name: str) -> forms.Field:
    default, (label, meaning) = getattr(Settings(), name), _WORDS[name]
    label = label if label.lower() == name else f"{label} ({name})"
    options: dict[str, Any] = {"initial": default, "label": label, "help_text": meaning}
    if name in CHOICES:
        return forms.ChoiceField(choices=[(each, each) for each in CHOICES[name]], **options)
    if isinstance(default, bool):
        return forms.BooleanField(required=False, **options)
    options["min_value"], options["max_value"] = RANGES[name]
    field = forms.IntegerField if isinstance(default, int) else forms.FloatField
    return field(**options)


def _read_by(name: str) -> str:
    """The class by which the stylesheet hides a field from the other kind of model."""
    if name in (*SHARED, *_SEARCH):
        return ""
    return "for-crf" if name in CRF_ONLY else "for-encoder"


def _offered(corpus: OutsideCorpus) -> str:
    overlap = f" (overlap {percent(corpus.shared_words)})" if corpus.compared_with_id else ""
    return f"{corpus}{overlap}"


def _lines(axes: Iterable[tuple[str, Iterable[object]]]) -> str:
    return "\n".join(f"{name}={','.join(map(str, values))}" for name, values in axes)
