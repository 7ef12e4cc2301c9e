import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def page(need):
    need(shutil.which("chromium"), "install chromium to test the HTML report")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context(offline=True).new_page()


@pytest.fixture
def visit(page):
    """Opens a report, and fails the test if it logs an error, opens a dialog or asks for anything but itself."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: "willReadFrequently" in message.text or trouble.append(message.text),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda request: "/report.html" in request.url or trouble.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.set_viewport_size({"width": 1400, "height": 900})

    def open_report(folder, fragment=""):
        page.goto("about:blank")
        page.goto((folder / "report.html").as_uri() + fragment)
        return page

    yield open_report
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert trouble == []
