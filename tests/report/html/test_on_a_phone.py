"""The page in Chromium, at the width of a phone."""

import pytest

from mountproof.plan.model import Point
from tests.histories import collision
from tests.report.html.pages import ORDERS, PHONE, both_orders, log, page, saved
from tests.report.made_up import NEW, OLD, case

LONG = "staged-twice-across-upgrade"
VIEWS = ["", "example/client-first", "collision/case:step-2"]

BROKEN_NAMES = r"""view => {
  const broken = [], texts = document.createTreeWalker(view, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) {
    const node = texts.currentNode;
    for (const name of node.parentElement.closest("pre") ? [] : node.data.matchAll(/[\w.]+(-[\w.]+)+/g)) {
      range.setStart(node, name.index);
      range.setEnd(node, name.index + name[0].length);
      if (new Set([...range.getClientRects()].map(each => each.top)).size > 1) broken.push(name[0]);
    }
  }
  return broken;
}"""
SMALL = """(all, least) => all.filter(each => {
  const {width, height} = each.getBoundingClientRect();
  return getComputedStyle(each).pointerEvents !== "none" && (width < 24 || height < least);
}).map(each => each.outerHTML)"""


@pytest.fixture
def phone(tmp_path, visit):
    paths = [(OLD, OLD), (NEW, NEW), ("1.8.4", NEW), (OLD, NEW)]
    cases = [case(path, LONG, scenario=f"a-job-{LONG}", order=order) for path in paths for order in ORDERS]
    point = Point(name="p", text="during ControllerUnpublishVolume of shared-data in step 3", step=3)
    cases += [case((OLD, NEW), LONG, scenario=LONG, point=point), *both_orders(tmp_path, leaks="server-first")]
    cases += [saved(tmp_path, collision(name="collision"), "collision/case")]
    log(tmp_path / "collision/case", (1, "[WARN] early"))
    page(tmp_path, *cases)
    return lambda fragment="": visit(fragment, width=PHONE, has_touch=True)


def test_every_column_is_in_view_under_its_heading_and_a_tap_opens_the_upgrade(phone):
    tab = phone()
    cells = tab.locator(".grid tr", has_text="a-job").locator("td >> visible=true")
    edges = cells.evaluate_all("all => all.map(each => each.getBoundingClientRect().right)")
    assert (len(edges), max(edges) <= PHONE) == (8, True)
    heading = cells.last.evaluate("cell => getComputedStyle(cell, '::before').content")
    assert heading == '"1.8.4 → 1.9.7 server-first"'
    cells.last.locator("a").tap()
    assert tab.url.endswith("1.8.4-to-1.9.7-server-first")


@pytest.mark.parametrize("fragment", VIEWS)
def test_targets_are_large_enough_for_a_finger(phone, fragment):
    tab = phone(fragment)
    controls = tab.locator(":is(summary, input, select, button, nav a, .back, [data-verdict]) >> visible=true")
    assert controls.count() > 5
    assert controls.evaluate_all(SMALL, 44) == []
    assert tab.locator("a >> visible=true").evaluate_all(SMALL, 24) == []


@pytest.mark.parametrize("fragment", VIEWS)
def test_no_name_is_broken_and_nothing_lies_beyond_the_edge(phone, fragment):
    tab = phone(fragment)
    assert tab.locator("body").evaluate(BROKEN_NAMES) == []
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE
