from axe_playwright_python.sync_playwright import Axe

from tests.builders import lead_of
from tests.web.conftest import log_in, page
from tests.web.world import addresses_with_account, addresses_without_account, make_world

__all__ = ["log_in", "page"]

AXE = Axe()
SERIOUS = """async (options) => (await axe.run(options)).violations
    .filter((rule) => ["serious", "critical"].includes(rule.impact))
    .flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 120)}`))"""
ALL = {"resultTypes": ["violations"]}
# What the colours and the width of the screen can change.
LOOKS = ALL | {"runOnly": ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]}


def serious_faults(page, url):
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(url)
    page.evaluate(AXE.axe_script)
    found = page.evaluate(SERIOUS, ALL)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    if page.evaluate("document.documentElement.scrollWidth") > 360:
        found.append("is wider than a phone")
    return found + [f"dark phone, {fault}" for fault in page.evaluate(SERIOUS, LOOKS)]


def test_every_page_fits_a_phone_and_axe_finds_nothing_serious(page, log_in, client):
    world, found = make_world(), {}

    def visit(urls):
        for url in urls:
            reply = client.get(url)
            is_page = reply["Content-Type"].startswith("text/html") and b"<html" in reply.content
            if is_page:
                found[url] = serious_faults(page, url)

    visit(addresses_without_account(world))
    log_in(lead_of(world["project"]))
    client.force_login(lead_of(world["project"]))
    visit(addresses_with_account(world))
    faults = [f"{url} {fault}" for url in found for fault in found[url]]
    assert not faults, "\n".join(faults)
    assert len(found) > 70
