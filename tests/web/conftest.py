import pytest

from tests.builders import PASSWORD


@pytest.fixture
def page(browser, live_server):
    """Fails its test on a script error, a breach of the policy or a request to another host."""
    context = browser.new_context(base_url=live_server.url)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda r: r.url.startswith(live_server.url) or faults.append(r.url))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def log_in(page):
    def as_user(user):
        page.goto("/login/")
        page.get_by_label("E-mail address").fill(user.email)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()

    return as_user
