"""What the project in Label Studio looks like: its labelling configuration and instructions."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree import ElementTree

from django.utils.html import format_html, format_html_join

from annotation_platform.guidelines.models import GuidelineVersion
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.markdown import render_markdown
from annotation_platform.review.models import StudioProject
from annotation_platform.spans.formats.label_studio import Json

Labels = Iterable[Mapping[str, Any]]

_TITLE_CHARACTERS = 50
# As in static/editor/labels.css, so that a label looks the same in both editors.
_COLORS = ("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442", "#999999")
# Label Studio fills "$word" in from the task's data, and XML has no form for most controls.
_UNSPEAKABLE = re.compile(r"\$[\w\[\].{}]+|[\x00-\x1f\ufffe\uffff]")


def check_labels(labels: Labels) -> None:
    if not labels:
        raise Refusal("The project has no labels yet. Add one first.")
    for label in labels:
        if found := _UNSPEAKABLE.search(label["name"]):
            raise Refusal(
                f"Label Studio cannot show the label “{label['name']}”: it would misread "
                f"{found.group()!r}. Give the label another name."
            )


def labelling_configuration(labels: Labels) -> str:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Header", value="$title")
    choices = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for label in labels:
        color = _COLORS[label["color"] % len(_COLORS)]
        choice = ElementTree.SubElement(choices, "Label", value=label["name"], background=color)
        if label["key"]:
            choice.set("hotkey", label["key"])
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode")


def instructions(labels: Labels, guideline: GuidelineVersion | None) -> str:
    """The instructions as HTML: the experts' own text first, then all that annotators were told."""
    meanings = ((label["name"], label["description"]) for label in labels)
    parts = ["<h2>Labels</h2>", format_html_join("", "<p><b>{}</b> {}</p>", meanings)]
    if guideline:
        parts.append(format_html("<h2>Guideline, version {}</h2>", guideline.number))
        texts = (guideline.expert_text, guideline.short_text, guideline.full_text)
        parts += [*map(render_markdown, texts), *map(_example, guideline.examples)]
    return "".join(parts)


def new_project_fields(studio: StudioProject) -> Json:
    mark = f" ({studio.key})"
    return {
        "title": studio.project.name[: _TITLE_CHARACTERS - len(mark)] + mark,
        "description": "Made by Crowdspan, which collects the annotations as reviews.",
        "show_collab_predictions": True,
        "show_skip_button": True,
        "enable_empty_annotation": True,
    }


def _example(example: Mapping[str, Any]) -> str:
    text = example["text"]
    marks = ((text[span["start"] : span["end"]], span["label"]) for span in example["spans"])
    marked = format_html_join("; ", "<b>{}</b> ({})", marks) or "Nothing to mark."
    html = "<h3>Example</h3><blockquote>{}</blockquote><p>{}</p><p>{}</p>"
    return format_html(html, text, marked, example["note"])
