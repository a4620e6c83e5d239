"""Reviews and releases for tests."""

from annotation_platform.releases.building import create_release
from annotation_platform.releases.recipe import Recipe
from annotation_platform.review.reviews import current_reviews, save_review
from tests.builders import lead_of, make_listings, run_jobs, spans_of

TEXTS = (
    "Pure MDMA, 1 g",
    "Two tabs of LSD",
    "Fresh 🍄 and LSD,\r\nshipped fast",
    "Nothing to find here",
    "mdma crystals or MDMA pills",
)


def review(listing, *words, spans=None):
    """Mark these words, in place of any review before."""
    before = listing.reviews.filter(current=True).first()
    return save_review(
        listing,
        lead_of(listing.project),
        spans=spans_of(listing.text, *words) if spans is None else spans,
        replaces=before and before.pk,
    )


def make_reviewed(project, texts=TEXTS, marking=("MDMA", "mdma", "LSD")):
    return [review(listing, *marking).listing for listing in make_listings(project, texts)]


def make_release(project, name=None, **recipe):
    """Built from the project's reviews. With neither those nor a `consensus` id, from `TEXTS`."""
    if "consensus" not in recipe and not current_reviews(project).exists():
        make_reviewed(project)
    name = name or f"v{project.releases.count() + 1}"
    release = create_release(project, lead_of(project), name=name, recipe=Recipe(**recipe))
    run_jobs()
    return project.releases.get(pk=release.pk)
