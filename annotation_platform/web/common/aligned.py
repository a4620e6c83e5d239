"""Sets of spans drawn in lanes under their text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from annotation_platform.corpus.models import Listing
from annotation_platform.crowd.models import Answer
from annotation_platform.db.chunks import chunks
from annotation_platform.projects.labels import GREY
from annotation_platform.projects.models import Project
from annotation_platform.spans.reviewing.alignment import Cell, Piece, align
from annotation_platform.spans.span import Spans, spans_from_json

_LANES_NAMED = 10
_PIECES_A_PART = 500


@dataclass(frozen=True)
class Lane:
    """`tag` is the short name that stands in each of its spans."""

    tag: str
    spans: Spans
    style: str = ""


@dataclass(frozen=True)
class AlignedAnswers:
    listing: Listing
    answers: Sequence[Answer]
    html: SafeString


def label_colors(project: Project) -> dict[str, int]:
    return dict(project.labels.values_list("name", "color"))


def aligned_answers(
    listing: Listing,
    answers: Sequence[Answer],
    colors: Mapping[str, int],
    above: Sequence[Lane] = (),
) -> AlignedAnswers:
    lanes = [
        Lane(
            f"#{number}",
            spans_from_json(answer.spans),
            "uncounted" * (answer.not_counted_because not in ("", "gold")),
        )
        for number, answer in enumerate(answers, 1)
    ]
    if question := next((answer.gold for answer in answers if answer.gold_id), None):
        above = [*above, Lane("Gold:", tuple(item.span for item in question.gold))]
    return AlignedAnswers(listing, answers, aligned_html(listing.text, [*above, *lanes], colors))


def aligned_html(text: str, lanes: Sequence[Lane], colors: Mapping[str, int]) -> SafeString:
    """Lanes of spans as HTML. A template would take many times as long for each cell."""

    @cache
    def cell_html(cell: Cell) -> SafeString:
        if cell.label is None:
            return SafeString("<i></i>")
        lane = lanes[cell.owner]
        color = colors.get(cell.label, GREY)
        edges = " begins" * cell.begins + " ends" * cell.ends
        name = f"{lane.tag} {cell.label}" if cell.begins else ""
        return format_html('<i class="label-{}{} {}">{}</i>', color, edges, lane.style, name)

    def piece_html(piece: Piece) -> str:
        if not piece.cells:
            return escape(piece.text)
        cells = "".join(map(cell_html, piece.cells))
        line = piece.text.replace("\r", "").replace("\n", "")
        breaks = "\n" * piece.text.count("\n")
        return f'<span class="piece"><b>{escape(line)}</b>{cells}</span>{breaks}'

    pieces, undrawn = align(text, [lane.spans for lane in lanes])
    parts = ["".join(map(piece_html, part)) for part in chunks(pieces, _PIECES_A_PART)]
    # The browser lays out only the parts that are in view.
    wrapping = '<div class="aligned-part">{}</div>' if len(parts) > 1 else "{}"
    body = mark_safe("".join(map(wrapping.format, parts)))
    # The labels after the first eight have a pattern, which needs a higher lane.
    style = "aligned" + " patterned" * (max(colors.values(), default=0) > GREY)
    return format_html(
        '<div class="{}" dir="auto">{}</div>{}', style, body, _notice(undrawn, lanes)
    )


def _notice(undrawn: Mapping[int, int], lanes: Sequence[Lane]) -> str:
    if not undrawn:
        return ""
    tags = [lanes[owner].tag.rstrip(":") for owner in undrawn]
    whose = ", ".join(filter(None, tags[:_LANES_NAMED])) + "…" * (len(tags) > _LANES_NAMED)
    return format_html(
        '<p class="notice warning">Too many spans overlap to draw all: {} are left out{}.</p>',
        f"{sum(undrawn.values()):,}",
        whose and f", in lane {whose}",
    )
