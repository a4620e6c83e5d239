"""The data card: what a release holds and how it was made. It names no person and no batch."""

from collections.abc import Iterator
from statistics import fmean

from annotation_platform.releases import card_work
from annotation_platform.releases.card_text import bullets, counted, figure, plain, table
from annotation_platform.releases.gathering import Gathered
from annotation_platform.releases.models import Release
from annotation_platform.releases.recipe import Recipe
from annotation_platform.releases.splits import SIMILARITY
from annotation_platform.spans.learning.splitting import SPLITS

_PARTS = (*SPLITS, "all")
_COUNTS = {
    "documents": "Listings",
    "tokens": "Tokens",
    "spans": "Spans",
    "distinct_spans": "Distinct spans",
    "distinct_spans_ignoring_case": "Distinct spans, ignoring case",
}


def write_card(release: Release, gathered: Gathered) -> str:
    recipe = Recipe(**release.recipe)
    sections = {
        "Contents": _contents(release),
        "Method": _method(release, recipe, gathered),
        "Split": _split(release, recipe),
        "Answers and agreement": card_work.agreement(release.project, gathered),
        "Machines": card_work.machines(release.project, gathered),
        "Review effort": card_work.effort(gathered),
        "Pay": card_work.pay(gathered),
        "Cleaning": card_work.cleaning(release.project),
        "Guideline versions": card_work.guidelines(release.project, gathered),
        "Limits": _limits(release, gathered),
    }
    blocks = list(_head(release))
    for title, section in sections.items():
        if content := list(section):
            blocks += [f"## {title}", *content]
    return "\n\n".join(blocks) + "\n"


def _head(release: Release) -> Iterator[str]:
    origin = release.origin or {}
    yield f"# {plain(release.project.name)}: {plain(release.name)}"
    if release.simulated:
        yield (
            f"**Simulated answers.** {origin['simulated_answers']:,} of the "
            f"{counted(origin['answers'], 'answer')} behind this release came from a simulated "
            "crowd, not from people. Figures that rest on them say nothing about a real crowd."
        )
    if origin["model_labelled"]:
        listings = counted(origin["reviewed"] + origin["unreviewed"], "listing")
        yield (
            f"**Model-labelled.** No person has read {origin['model_labelled']:,} of the "
            f"{listings}: their spans come from machines alone. Exports mark them `model_labelled`."
        )
    yield bullets(
        [
            f"Released on {release.created_at:%Y-%m-%d}",
            f"Checksum (SHA-256 of ids, texts, spans and splits): `{release.checksum}`",
            f"Tokenizer version: {origin['tokenizer_version']}",
        ]
    )


def _contents(release: Release) -> Iterator[str]:
    parts = [(release.statistics or {})[part] for part in _PARTS]
    yield table(
        ["Count", *_PARTS],
        ([title, *(part[key] for part in parts)] for key, title in _COUNTS.items()),
    )
    spans = [{row["label"]: row["spans"] for row in part["labels"]} for part in parts]
    yield table(
        ["Label", "Meaning", *_PARTS],
        (
            [plain(row["name"]), plain(row["description"]), *(n.get(row["name"], 0) for n in spans)]
            for row in release.labels
        ),
    )
    yield "Offsets count Unicode code points from 0, and a span's end is exclusive."


def _method(release: Release, recipe: Recipe, gathered: Gathered) -> Iterator[str]:
    origin = release.origin or {}
    lines = [f"Reviewed by an expert: {counted(origin['reviewed'], 'listing')}."]
    if origin["method"]:
        threshold = "" if origin["threshold"] is None else f", threshold {origin['threshold']:g}"
        lines += [
            f"Taken without review from the consensus (method `{origin['method']}`{threshold}), at "
            f"a confidence of {recipe.min_confidence:g} or more: "
            f"{counted(origin['unreviewed'], 'listing')}.",
            f"Left out for a lower confidence: {counted(origin['below_confidence'], 'listing')}.",
        ]
    if origin["refitted"]:
        lines.append(
            "The consensus was fitted for this release, without the reviews and gold of the dev "
            "and test listings."
        )
    answers, annotators = counted(origin["answers"], "answer"), origin["annotators"]
    lines.append(f"Behind them: {answers} of {counted(annotators, 'annotator')}.")
    if by_machines := sum(part.by_machine.total() for part in gathered.batches.values()):
        lines[-1] += f" Machines gave {by_machines:,} of these answers."
    yield bullets(lines)


def _split(release: Release, recipe: Recipe) -> Iterator[str]:
    origin = release.origin or {}
    column = f", and listings with the same “{plain(recipe.group_by)}”," if recipe.group_by else ""
    lines = [
        f"Asked for: {recipe.train}% train, {recipe.dev}% dev and {recipe.test}% test, with the "
        f"seed {recipe.seed}.",
        f"Near duplicates (similarity {SIMILARITY} or more){column} stay in one split. That makes "
        f"{counted(origin['groups'], 'group')}; the largest has "
        f"{counted(origin['largest_group'], 'listing')}.",
        "The few-shot subset of n holds the train listings whose `shot_rank` is under n.",
    ]
    lines += [
        f"Listings keep their split from “{plain(earlier['name'])}” (`{earlier['checksum']}`)."
        for earlier in origin["follows"]
    ]
    yield bullets(lines)


def _limits(release: Release, gathered: Gathered) -> Iterator[str]:
    limits = list(release.warnings)
    unreviewed = [entry for entry in gathered.entries.values() if entry.review_id is None]
    if unreviewed:
        known = [entry.confidence for entry in unreviewed if entry.confidence is not None]
        in_test = sum(entry.split == "test" for entry in unreviewed)
        limits.append(
            f"No expert has checked {counted(len(unreviewed), 'listing')}, {in_test:,} of them in "
            "test."
        )
        if known:
            limits[-1] += (
                f" Their mean confidence, {figure(fmean(known))}, is an estimate and not a "
                "measurement."
            )
        else:
            limits[-1] += " Their confidence is unknown, because nobody marked anything."
    if in_test := sum(entry.model_labelled and entry.split == "test" for entry in unreviewed):
        limits.append(
            f"Model-labelled in test: {counted(in_test, 'listing')}. A score on those measures "
            "likeness to the machines."
        )
    summary = gathered.consensus.summary if unreviewed and gathered.consensus else None
    if left_out := (summary or {}).get("nested_left_out"):
        limits.append(
            f"Over all its listings, the consensus leaves out {counted(left_out, 'span')} that "
            "annotators marked inside or across a longer one."
        )
    if gathered.below_confidence:
        limits.append("Leaving out doubtful listings makes the data set easier than its source.")
    if len(unreviewed) < len(gathered.entries):
        limits.append(
            "An expert who starts from a consensus may overlook what the crowd overlooked. "
            "Reviewed listings need not be a random sample: doubtful ones are offered first."
        )
    limits.append("The texts may hold personal data that no cleaning step recognises.")
    yield bullets(limits)
