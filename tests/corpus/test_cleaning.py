import pytest
from django.urls import reverse

from annotation_platform.corpus import cleaning as applying
from annotation_platform.corpus.cleaning import restore_listing, start_cleaning
from annotation_platform.corpus.cleaning_preview import start_preview
from annotation_platform.corpus.models import Original, PseudonymKey
from annotation_platform.crowd.batches.lifecycle import create_batch
from annotation_platform.crowd.batches.selection import Selection, select_listings
from annotation_platform.projects.errors import Refusal
from annotation_platform.projects.models import Role
from tests.builders import import_table, make_listings, make_member, run_jobs

OFFER = "Pure MDMA by DrGreen420 at a fair price. Write to bob@example.org"
TABLE = (
    "id,title,text,vendor\n"
    f"a,DrGreen420 special,{OFFER},DrGreen420\n"
    f"b,Again,{OFFER},DrGreen420\n"
    "c,Short,Hash by DrGreen420,Heisenberg\n"
    "d,Tabs,Two tabs of LSD sent on the day of your order,Heisenberg\n"
)
SECRETS = ("DrGreen420", "bob@example", "Heisenberg")


@pytest.fixture
def listings(project):
    import_table(project, TABLE, id="id", title="title")
    return {listing.external_id: listing for listing in project.listings.all()}


def previewed(project, lead, **settings):
    cleaning = start_preview(project, lead, **settings)
    run_jobs()
    cleaning.refresh_from_db()
    return cleaning


def applied(cleaning, lead):
    start_cleaning(cleaning, lead)
    run_jobs()
    cleaning.refresh_from_db()
    return cleaning


def clean(project, lead, **settings):
    return applied(previewed(project, lead, **settings), lead)


def stored(project):
    return list(project.listings.values())


def dropped(project):
    rows = project.listings.exclude(drop_reason="")
    return {listing.external_id: listing.drop_explanation for listing in rows}


def test_a_preview_changes_nothing_and_applying_does_what_it_showed(project, lead, listings):
    before = stored(project)
    cleaning = previewed(project, lead)
    report = cleaning.report
    assert (report["read"], report["kept"], stored(project)) == (4, 2, before)
    assert applied(cleaning, lead).report == report
    assert dropped(project) == {
        "b": "Exact duplicates: repeats a",
        "c": "Too short or too long: 25 characters",
    }
    assert all(row["length"] == len(row["text"]) for row in stored(project))
    assert select_listings(project, Selection()) == [listings["a"].pk, listings["d"].pk]


def test_cleaning_and_importing_again_change_nothing(project, lead, listings):
    cleaning = clean(project, lead)
    once = stored(project)
    applying.apply_cleaning(cleaning.pk, lambda _: None)
    assert import_table(project, TABLE, id="id", title="title").result["duplicates"] == 4
    clean(project, lead)
    assert stored(project) == once
    assert Original.objects.get(pk=listings["a"].pk).text == OFFER


def test_a_restored_listing_is_clean_and_stays(project, lead, listings):
    clean(project, lead)
    assert "bob@" not in restore_listing(listings["b"], lead).text
    clean(project, lead)
    assert set(dropped(project)) == {"c"}


def test_a_frozen_listing_is_left_alone_and_others_repeat_it(project, lead, listings):
    create_batch(project, lead, Selection(listing_ids=[listings["b"].pk]), name="Pilot")
    assert clean(project, lead).report["frozen"] == 1
    assert project.listings.get(external_id="b").text == OFFER
    assert dropped(project)["a"] == "Exact duplicates: repeats b"


def test_a_batch_made_after_the_preview_keeps_its_text(project, lead, listings):
    cleaning = previewed(project, lead)
    create_batch(project, lead, Selection(listing_ids=[listings["c"].pk]), name="Pilot")
    report = applied(cleaning, lead).report
    assert (report["kept"], report["frozen"], set(dropped(project))) == (3, 1, {"b"})
    assert project.listings.get(external_id="c").text == "Hash by DrGreen420"


def test_a_failure_halfway_changes_nothing_and_can_be_retried(project, lead, listings, monkeypatch):
    before, cleaning = stored(project), previewed(project, lead)
    with monkeypatch.context() as patch:
        patch.setattr(applying.audit, "record", lambda *_, **__: 1 / 0)
        assert applied(cleaning, lead).state == "failed"
    assert (stored(project), Original.objects.count()) == (before, 0)
    assert applied(cleaning, lead).state == "applied"


def test_a_stale_preview_is_refused(project, lead, listings):
    first, second = previewed(project, lead), previewed(project, lead)
    with pytest.raises(Refusal, match="outdated"):
        start_cleaning(first, lead)
    make_listings(project, ["More"])
    with pytest.raises(Refusal, match="imported after"):
        start_cleaning(second, lead)


def test_only_leads_see_what_came_in(client, project, lead, listings):
    cleaning = clean(project, lead)
    urls = [reverse(name, args=[project.pk]) for name in ("listings", "api:listing-list")]
    urls += [f"{url}?q=Green420&search=Green420&dropped=length" for url in urls]
    urls += [
        reverse(n, args=[project.pk, cleaning.pk]) for n in ("cleaning", "api:cleaning-samples")
    ]
    for name in ("listing", "api:listing-detail", "api:listing-original"):
        urls += [reverse(name, args=[project.pk, each.pk]) for each in listings.values()]

    def seen_by(user):
        client.force_login(user)
        return "".join(client.get(url).content.decode() for url in urls)

    as_reviewer, as_lead = seen_by(make_member(project, Role.REVIEWER)), seen_by(lead)
    assert "Two tabs" in as_reviewer
    assert "Hash by" not in as_reviewer
    for secret in SECRETS:
        assert secret in as_lead
        assert secret not in f"{as_reviewer}{list(project.audit_log.values())}{stored(project)}"
    assert PseudonymKey.objects.get().secret not in as_lead
