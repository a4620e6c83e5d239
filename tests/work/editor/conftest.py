from threading import Thread

import pytest

from tests.work.editor.harness import Annotator, Site


@pytest.fixture(scope="module")
def site():
    with Site() as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def visit(browser, site, **device):
    with browser.new_context(**device) as context:
        context.set_default_timeout(10_000)
        yield Annotator(context.new_page(), site, touch="has_touch" in device)


@pytest.fixture(scope="module")
def laptop_tab(browser, site):
    yield from visit(browser, site, viewport={"width": 1100, "height": 700})


@pytest.fixture(scope="module")
def phone_tab(browser, site):
    size = {"width": 375, "height": 667}
    yield from visit(browser, site, viewport=size, has_touch=True, is_mobile=True)


@pytest.fixture
def fresh_tab(browser, site):
    """For tests that change the browser itself; the others share a tab, which is quicker."""
    yield from visit(browser, site)


def use(annotator):
    errors = []

    def record(error):
        errors.append(error)

    annotator.site.received.clear()
    annotator.page.on("pageerror", record)
    yield annotator
    annotator.page.remove_listener("pageerror", record)
    assert errors == []


@pytest.fixture
def laptop(laptop_tab):
    yield from use(laptop_tab)


@pytest.fixture
def phone(phone_tab):
    yield from use(phone_tab)


@pytest.fixture
def fresh(fresh_tab):
    yield from use(fresh_tab)
