"""Reviews and releases for tests."""

from annotation_platform.releases.building import create_release
from annotation_platform.releases.recipe import Recipe
from annotation_platform.review.reviews import current_reviews
from tests.builders import lead_of, make_listings, run_jobs
from tests.review.rows import review

TEXTS = (
    "Pure MDMA, 1 g",
    "Two tabs of LSD",
    "Fresh 🍄 and LSD,\r\nshipped fast",
    "Nothing to find here",
    "mdma crystals or MDMA pills",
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


def two_releases(project, name="v1"):
    """For the walks over every route: the later one, which has changes, and one of its entries."""
    listings = make_reviewed(project, [f"LSD {name}", f"{name} or MDMA"])
    make_release(project, name)
    for listing in listings:
        review(listing, name)
    later = make_release(project, f"{name}.1")
    return later, later.entries.get(listing=listings[0])
