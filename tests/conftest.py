import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Module scope: Playwright's event loop must not outlive its tests."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if executable is None:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def project(db):
    """A project with the labels Drug and Dose, and one lead."""
    from tests.builders import make_project

    return make_project()


@pytest.fixture
def lead(project):
    return project.members.get().user
