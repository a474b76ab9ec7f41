"""The page as a reader uses it in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from mountproof.qualify.model import write_qualification
from mountproof.report.html import panels
from mountproof.results.case import Bug
from tests.histories import History, collision
from tests.report.html.pages import PHONE, both_orders, log, page, saved, texts
from tests.report.made_up import NEW, OLD, case, found, qualify
from tests.saved_runs import healthy, mountproof, one_of_each, save_run

AWKWARD = "<b id=raw>\"a\" & 'b'</b></pre></script></title> `<i id=raw>` {{ 7 }} \x1b[31m\x00\u202e"


@pytest.mark.parametrize("width", [1280, PHONE])
def test_a_verdict_opens_its_own_case_and_a_path_can_be_read_whole(tmp_path, visit, width):
    page(tmp_path, *both_orders(tmp_path), saved(tmp_path, collision(name="collision"), "collision/case"))
    tab = visit(width=width)
    assert texts(tab, ".grid tbody tr") == ["collision fail 18741", "example pass pass"]
    tab.locator(".grid a.pass").last.click()
    assert "1.7.7 → 1.9.7, server-first" in texts(tab, ".panel h1")[0]
    assert texts(tab, ".two-orders summary") == ["The two orders: no difference"]
    assert texts(tab, ".timeline > span")[:4] == ["steps", "server-1", "client-1", "ControllerPublish"]
    assert texts(tab, ".tree em") == ["mounted", "mounted", "unmounted", "unmounted"]
    tab.locator(".back >> visible=true").click()
    tab.click(".grid a.fail")
    assert texts(tab, ".tree div:has(strong)")[0].endswith("← team-a/data team-b/app ✗ wrong volume mounted")
    cut_off = "rows => rows.filter(row => row.scrollWidth > row.clientWidth).length"
    assert tab.locator("html, .tree div, .tree p").evaluate_all(cut_off) == 0


def test_errors_and_skips_say_why_and_the_filters_narrow_the_grid(tmp_path, visit):
    save_run(tmp_path, one_of_each(), skip=True)
    for folder, reason in (("error/1.9.7", "the disk is full"), ("skip/1.9.7", "it requires client >=9")):
        assert reason in texts(visit(folder), ".panel")[0]
    tab = visit()
    tab.select_option("[name=verdict]", "error")
    assert texts(tab, ".grid tbody .name") == ["error"]
    tab.select_option("[name=verdict]", "")
    tab.select_option("[name=harm]", "data")
    assert texts(tab, ".grid tbody .name") == ["fail", "known-bug"]
    tab.fill("[name=text]", "Known-Bug team-b")
    assert (texts(tab, ".grid tbody .name"), texts(tab, "output")) == (["known-bug"], ["1 of 7 shown"])


@pytest.mark.parametrize("width", [1280, PHONE])
def test_a_link_to_a_step_survives_a_recheck_that_moves_its_case_in_the_grid(tmp_path, visit, width):
    steps = ", ".join(["run: web, stop: web"] * 15)
    run = save_run(tmp_path / "run", [healthy(name="a"), History(f"steps: [{steps}]", name="b").finish()])
    results = run / "results.json"
    results.write_text('"fail"'.join(results.read_text().rsplit('"pass"', 1)))
    assert mountproof("report", run, "--out", tmp_path / "before") == 1
    assert mountproof("recheck", run, "--out", tmp_path / "after") == 0
    tab = visit(folder=tmp_path / "before")
    assert texts(tab, ".grid tbody .name") == ["b", "a"]
    tab.click(".grid a.fail")
    link = tab.locator(".timeline a >> visible=true").nth(19).get_attribute("href")
    assert link == "#b/1.9.7:step-20"
    assert texts(visit(folder=tmp_path / "after"), ".grid tbody .name") == ["a", "b"]

    tab = visit(link[1:], folder=tmp_path / "after", width=width)
    summary = tab.locator("details:target[open] > summary")
    for each in (summary, tab.locator(".back >> visible=true")):
        expect(each).to_be_in_viewport(ratio=0.99)
    expect(summary).to_be_focused()
    header = tab.locator(".panel > header >> visible=true").bounding_box()
    assert summary.bounding_box()["y"] >= header["y"] + header["height"] - 1


def test_repeats_that_are_alike_share_a_page_and_each_has_a_link(tmp_path, visit):
    runs = [collision(), *(healthy(versions=(OLD,)) for _ in range(2))]
    page(tmp_path, *(saved(tmp_path, each, f"example/1.7.7@{number}") for number, each in enumerate(runs, 1)))
    assert texts(visit(), ".grid a") == ["fail ×1 18741", "pass ×2"]  # noqa: RUF001
    tab = visit("example/1.7.7@3:step-2")
    expect(tab.locator("details:target[open] > summary")).to_contain_text("stop web")
    assert "run 2" in texts(tab, ".panel h1")[0]


def test_with_several_origins_each_bug_links_to_its_own_case(tmp_path, visit):
    cases = [
        case(OLD, "18741"),
        case("1.8.4"),
        case(NEW),
        case("1.8.4", scenario="b"),
        case(NEW, "25813", scenario="b"),
    ]
    write_qualification(tmp_path, qualify(*cases, origins=(OLD, "1.8.4")))
    page(tmp_path, *cases)
    tab = visit()
    assert texts(tab, ".procedure summary") == ["How to upgrade from 1.7.7", "How to upgrade from 1.8.4"]
    (fixed,) = texts(tab, ".part.fixes li")
    assert all(words in fixed for words in ("data is at risk", "trigger", "different clients", "only from 1.7.7"))
    assert "namesakes-apart" in texts(tab, ".part.fixes code")
    tab.click(".fixes .case-link")
    assert texts(tab, ".panel h1")[0].startswith("All results / example 1.7.7")


def test_beyond_30_passes_every_case_opens_and_keeps_its_warnings(tmp_path, visit, monkeypatch):
    monkeypatch.setattr(panels, "MOST_LOG_BYTES", 10)
    history = healthy()
    cases = [saved(tmp_path, history, f"s{n}/case").model_copy(update={"scenario": f"s{n}"}) for n in range(32)]
    log(tmp_path / "s31/case", *[(history.time, "[WARN]  client: kept")] * 3)
    page(tmp_path, *cases, saved(tmp_path, collision(), "example/last"))
    tab = visit()
    assert "2 of the cases with the best verdicts have no timeline" in tab.inner_text("main")
    assert len(texts(visit("example/last"), ".timeline")) == 1
    tab = visit("s31/case:step-1")
    tab.click(".alarms summary")
    assert texts(tab, ".alarms pre")[0].endswith("client-1 [WARN] client: kept (3 times)")
    tab.fill(".logs input", "kept")
    expect(tab.locator(".found")).to_contain_text("no room for this case's logs")


def test_a_failing_step_shows_its_answer_its_open_calls_and_all_its_warnings(tmp_path, visit):
    history = History("steps: [run: web, {cli: volume status, expect: {contains: [data]}}]").play(1)
    call = history.open_call("NodeExpandVolume")
    history.observe().begin().answer((0, "No CSI volumes"))
    began = history.time
    history.observe(after=1).close_call(call, code="INTERNAL")
    result = saved(tmp_path, history.settle().finish())
    warnings = [(began + 0.5, f"[WARN]  client: number {number}") for number in range(100)]
    log(tmp_path / "example/case", (began - 0.2, "[DEBUG] Earlier"), (began + 0.4, "[DEBUG] during"), *warnings)
    page(tmp_path, result)
    tab = visit("example/case:step-2")
    assert texts(tab, ":target .answer") == ["The answer to step 2, with the status 0 No CSI volumes"]
    (row,) = texts(tab, ":target .calls > div")
    assert re.match(r"NodeExpandVolume default/data on client-1 13:46:\S+ to 13:46:\S+ INTERNAL", row)
    assert tab.inner_text(":target .alarms pre").count("[WARN]") == 100
    tab.click(":target .log summary")
    expect(tab.locator(":target .log")).to_contain_text("Lines: 101")
    tab.fill(".logs input", "earlier")
    expect(tab.locator(".found pre")).to_have_text(re.compile(r"^client-1.log:1 \S+ \[DEBUG\] Earlier$"))


def test_the_keyboard_keeps_its_place_and_copies_a_command(tmp_path, visit):
    page(tmp_path, case(OLD, flags=["--nomad", "/my builds/nomad"]), case(NEW))
    tab = visit(permissions=["clipboard-read", "clipboard-write"])
    first = tab.locator(".grid a").first
    first.press("Enter")
    expect(tab.locator(":target h1")).to_be_focused()
    tab.locator(":target .copy").press("Enter")
    expect(tab.locator(":target .copy")).to_have_text("Copied")
    copied = tab.evaluate("navigator.clipboard.readText()")
    assert copied == "mountproof run ./example/1.7.7/scenario.yaml --nomad '/my builds/nomad'"
    tab.locator(":target .back").press("Enter")
    expect(first).to_be_focused()


def test_the_page_can_be_read_without_its_script(tmp_path, visit):
    page(tmp_path, saved(tmp_path, collision()))
    tab = visit("example/case:step-2", java_script_enabled=False)
    assert "asked for team-b/data and got team-a/data" in texts(tab, ":target .findings")[0]
    assert texts(tab, "input, button, main") == []


def test_awkward_text_stays_text_and_the_page_can_be_dark(tmp_path, visit):
    history = History("steps: [run: web]").play(1)
    history.mount(f"staging/{AWKWARD.replace('/', '')}")
    history.call(AWKWARD, code=AWKWARD)
    history.observe().end("error", AWKWARD).save(tmp_path / "a b#c/d")
    log(tmp_path / "a b#c/d", (history.time, f"[WARN] {AWKWARD}"))
    finding = found().model_copy(update={"message": AWKWARD})
    fields = dict.fromkeys(("scenario", "label", "again", "reason", "backend"), AWKWARD)
    cases = [
        case(NEW, finding, dir="a b#c/d", known_bugs=[Bug(id=AWKWARD, description=AWKWARD)], **fields),
        case(OLD, dir="a/b", scenario=AWKWARD),
    ]
    write_qualification(tmp_path, qualify(*cases))
    assert not re.search("[\x00\x1b\u202e]", page(tmp_path, *cases))
    tab = visit(color_scheme="dark")
    tab.click(".grid a.fail")
    tab.fill(".logs input", "raw")
    expect(tab.locator(".found pre")).to_contain_text("<b id=raw>")
    for place in (".qualification li", ".grid .name", ".panel h1", ".findings li", ".tree p", ".calls span", ".alarms"):
        text = "".join(tab.locator(place).all_text_contents())
        assert "<b id=raw>\"a\" & 'b'" in text, place
        assert "{{ 7 }} \\x1b[31m\\x00\\u202e" in text, place
    assert tab.locator("#raw").count() == 0
    assert tab.locator("[data-log]").evaluate("link => link.href") == (tmp_path / "a b#c/d/logs/client-1.log").as_uri()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(18, 21, 26)")
