"""The address and the tab's title in Chromium."""

import re

from playwright.sync_api import expect

from tests.report.html.pages import page, saved, texts
from tests.saved_runs import healthy


def test_the_address_follows_the_step_that_the_reader_opens(tmp_path, visit):
    page(tmp_path, saved(tmp_path, healthy()))
    tab = visit()
    tab.click(".grid a")
    last = tab.locator(".step-details > summary").last
    last.press("Enter")
    expect(tab).to_have_url(re.compile("#example/case:step-last$"))
    expect(last).to_be_focused()
    expect(visit(tab.url.partition("#")[2]).locator(":target[open] > summary")).to_contain_text("the last observation")
    tab.locator(".step-details[open] > summary", has_text="run web").click()
    assert tab.url.endswith(":step-last")
    last.click()
    expect(tab).to_have_url(re.compile("#example/case$"))
    tab.go_back()
    expect(tab.locator(".grid")).to_be_visible()


def test_the_tab_is_titled_by_the_case(tmp_path, visit):
    case = saved(tmp_path, healthy())
    page(tmp_path, case)
    tab = visit("example/case:step-1")
    expect(tab).to_have_title(f"example {case.title}: pass · mountproof")
    tab.click(".back")
    expect(tab).to_have_title("mountproof: results")


def test_a_link_to_an_unknown_case_or_step_says_so_until_the_reader_moves_on(tmp_path, visit):
    page(tmp_path, saved(tmp_path, healthy()))
    tab = visit("gone/1.9.7:step-2")
    expect(tab.get_by_role("alert")).to_contain_text("This report has no case “gone/1.9.7:step-2”")
    tab.click(".grid a")
    expect(tab.locator("[role=alert]")).to_have_count(0)

    tab = visit("example/case:step-99")
    expect(tab.locator(":target h1")).to_be_focused()
    assert texts(tab, "[role=alert]") == ["This page has no step 99 for this case."]
    tab.click(".back")
    expect(tab.locator("[role=alert]")).to_have_count(0)
