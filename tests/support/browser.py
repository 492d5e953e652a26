"""The system's Chromium, and axe-core."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.support.needs import program

PATIENCE_MS = 90_000
"""How long to wait for anything on a page. Only a failing test waits this long."""


@contextmanager
def chromium():
    """A browser. Playwright's own loop is running inside this block, so async tests cannot.

    A fixture that uses it should last for one module at most, with only plain tests in it.
    """
    path = program("chromium", "chromium-browser", "google-chrome")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as browser,
    ):
        yield browser


def serious_violations(page, selector="body"):
    """A line for each serious or critical accessibility fault inside `selector`."""
    found = Axe().run(page, context=selector).response["violations"]
    return [
        f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
