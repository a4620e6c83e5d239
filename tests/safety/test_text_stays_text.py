"""Markup, template syntax and formulas, wherever a person can type."""

import csv
import gzip
import io
import json
import zipfile
from html.parser import HTMLParser

import pytest
from django.urls import reverse

from annotation_platform.crowd.models import Answer, Assignment, Contest, Identity
from annotation_platform.guidelines.models import GoldQuestion
from annotation_platform.marketplaces.link.payouts import payout_csv
from annotation_platform.projects.labels import add_label
from annotation_platform.projects.models import Project, User
from annotation_platform.releases.exports import RELEASE_FORMATS
from tests.builders import lead_of, make_listings, spans_of
from tests.money.rows import paid_and_invited
from tests.releases.rows import make_release
from tests.review.rows import review
from tests.web.world import addresses_with_account, addresses_without_account, make_world

pytestmark = pytest.mark.django_db

TYPED = (
    "=1+1\"' onfocus=x></textarea></script></title>]]><img src=x>&lt;{{ 6|add:7331 }}{% now 'Y' %}"
)
FREE_TEXT = {
    Answer: ["comment"],
    Assignment: ["reason", "malformed"],
    Contest: ["message", "reply"],
    GoldQuestion: ["explanation"],
    Identity: ["name"],
    Project: ["description"],
    User: ["name"],
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.markup, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if ("src", "x") in attributes or any(name.startswith("on") for name, _ in attributes):
            self.markup.append(self.get_starttag_text())

    def handle_data(self, data):
        self.text += data


def test_on_every_page(client):
    world, showing = make_world(), 0
    public = addresses_without_account(world)
    for model, fields in FREE_TEXT.items():
        model.objects.update(**dict.fromkeys(fields, TYPED))
    client.force_login(lead_of(world["project"]))
    for url in [*addresses_with_account(world), *public]:
        reply = client.get(url)
        if reply["Content-Type"].startswith("text/html"):
            page = Page(reply.getvalue().decode())
            assert page.markup == [], url
            assert "<7337" not in page.text, url
            showing += TYPED in page.text
        elif reply["Content-Type"] != "application/json":
            assert reply["Content-Disposition"].startswith("attachment"), url
    assert showing > 10


def files_in(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return {"": content}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def cells_of(table, separator=","):
    return [cell for row in csv.reader(io.StringIO(table), delimiter=separator) for cell in row]


def formulas_among(cells):
    return [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]


def test_in_every_download_of_a_release(client, project, lead):
    add_label(project, lead, name=TYPED)
    text = f"{TYPED} MDMA"
    [listing] = make_listings(project, [{"id": TYPED, "title": TYPED, "text": text, TYPED: TYPED}])
    review(listing, spans=spans_of(text, TYPED, label=TYPED))
    release, files = make_release(project, TYPED[:40]), {}
    client.force_login(lead)
    for name in RELEASE_FORMATS:
        reply = client.get(
            reverse("release-export", args=[project.pk, release.pk]), {"format": name, "anyway": 1}
        )
        assert reply["Content-Disposition"].startswith("attachment"), name
        assert not {"<", "/", "\n"} & set(reply["Content-Disposition"]), name
        assert reply["X-Content-Type-Options"] == "nosniff"
        files[name] = files_in(reply.getvalue())
        assert not any({"<", ">", '"'} & set(member) for member in files[name]), name

    for table in files["csv"].values():
        cells = cells_of(table.decode("utf-8-sig"))
        assert (formulas_among(cells), f"'{TYPED}" in cells) == ([], True)
    for name in ("jsonl", "hugging-face", "label-studio"):
        written = b"".join(files[name].values()).decode()
        assert json.dumps(text) in written, name
    assert text.encode() in gzip.decompress(files["brat"][""])


@pytest.mark.parametrize("separator", ",;")
def test_in_a_payout_file(project, separator):
    _, payout, _ = paid_and_invited(project, "Ann")
    Identity.objects.update(name="=1+1;@SUM(1)")
    table = payout_csv(payout)
    assert "@SUM(1)" in table
    assert formulas_among(cells_of(table, separator)) == []
