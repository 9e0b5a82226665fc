"""Reports, opened in headless Chromium."""

import shutil
from pathlib import Path

import pytest

NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def report(iou, browser):
    """Opens a command's report. No page may fetch anything, log an error, run a name or outgrow the window."""
    pages, trouble = [], []

    def open_report(*arguments, view="", **options):
        assert iou(*arguments, "-o", "report.html").code in (0, 1)
        page, url = browser.new_page(**options), Path("report.html").absolute().as_uri()
        page.on("request", lambda request: request.url.startswith((url, "data:")) or trouble.append(request.url))
        page.on("console", lambda message: "willReadFrequently" in message.text or trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.goto(f"{url}#{view}")
        if options.get("java_script_enabled", True):
            pages.append(page)
            if page.locator("#images").count():
                page.locator("#chosen:not(:empty)").wait_for(state="attached")
            if page.locator("#list a").count():
                page.locator("#stage[data-image]").wait_for()
        return page

    yield open_report
    for page in pages:
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth <= innerWidth]") == [None, True]
        page.close()
    assert trouble == []
