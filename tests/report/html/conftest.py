"""Opens a page in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(chromium, tmp_path):
    """Opens the page. The test fails if the page then reports an error or fetches anything."""
    contexts, complaints = [], []

    def visit(fragment="", *, folder=tmp_path, width=1280, **options):
        contexts.append(chromium.new_context(viewport={"width": width, "height": 800}, **options))
        tab, address = contexts[-1].new_page(), (folder / "report.html").as_uri()
        tab.on("pageerror", complaints.append)
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("request", lambda request: request.url.startswith((address, "data:")) or complaints.append(request))
        tab.goto(f"{address}#{fragment}")
        return tab

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []
