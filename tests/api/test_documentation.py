import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from annotation_platform.projects.accounts import create_api_token


def test_the_schema_is_valid_and_gives_no_warning(tmp_path):
    schema = tmp_path / "schema.yml"
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", schema)
    assert "/api/v1/work/{token}/claim/" in schema.read_text()


@pytest.mark.slow
def test_the_page_calls_the_api_and_loads_nothing_from_elsewhere(browser, live_server, lead):
    elsewhere, errors = [], []

    def refuse(route):
        elsewhere.append(route.request.url)
        route.abort()

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(f"{live_server.url}/"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{live_server.url}/api/docs/")
        page.get_by_role("button", name="Authorize", exact=True).click()
        form = page.locator(".auth-container", has_text="account page")
        form.get_by_role("textbox").fill(f"Token {create_api_token(lead)}")
        form.locator("button.authorize").click()
        form.get_by_role("button", name="Close").click()
        page.get_by_placeholder("Filter by tag").fill("projects")  # it draws only what is in view
        operation = page.locator("#operations-projects-projects_list")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table")).to_contain_text('"name": "Listings"')
    assert (elsewhere, errors) == ([], [])
