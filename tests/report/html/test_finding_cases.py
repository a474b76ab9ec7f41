"""How a reader finds a case in Chromium: by its bug, among a sweep's points, and with the filters."""

from playwright.sync_api import expect

from mountproof.plan.model import Point
from mountproof.plan.planner import make_plan
from mountproof.report import sweep_summary
from mountproof.results.run import Results
from mountproof.sweep.points import ReferenceCall, during_calls
from tests import histories
from tests.histories import History, collision
from tests.report.html.pages import page, saved, texts
from tests.report.made_up import NEW, OLD, case, found


def swept(step, *findings, **fields):
    point = Point(name=f"p{step}", text=f"after step {step}", step=step)
    return case((OLD, NEW), *findings, order="server-first", point=point, dir=f"example/p{step}", **fields)


def test_a_failing_case_names_the_bug_that_no_entry_excuses_and_the_filter_finds_it(tmp_path, visit):
    beside_known = case(OLD, "25813", found(bug="26832"), scenario="two")
    page(tmp_path, saved(tmp_path, collision()), beside_known, case(OLD, found(), scenario="unnamed"))
    tab = visit()
    assert texts(tab, ".grid a") == ["fail 18741", "fail 26832", "fail"]
    tab.fill("[name=text]", "18741")
    assert texts(tab, ".grid tbody .name") == ["example"]
    tab.click(".grid a >> visible=true")
    assert "Recognised, and not excused: 18741" in texts(tab, ".bug")[0]
    assert any(each.endswith("isolation/wrong-volume, bug: 18741") for each in texts(tab, ".step-details li"))


def test_a_sweep_is_led_by_the_terminals_sentence_and_its_points_are_grouped_by_bug_in_words(tmp_path, visit):
    cases = [swept(5), swept(4, "18741", "25813"), swept(1, found()), swept(2, "18741"), swept(3, verdict="error")]
    page(tmp_path, *cases)
    tab = visit()
    sentence = "The sweep of 5 points has 1 kind of finding beyond 2 known bugs, and 1 point could not be judged."
    assert texts(tab, ".sweep h2") == [sentence] == [next(sweep_summary.lines(Results(cases=cases), tmp_path))]
    label = "example 1.7.7 → 1.9.7, after step"
    assert {texts(each, "summary b")[0]: texts(each, "a") for each in tab.locator(".sweep details").all()} == {
        "mounts/leaked, at 1 point": [f"fail {label} 1"],
        "error, at 1 point": [f"error {label} 3"],
        "18741, at 2 points": [f"known-bug {label} 2", f"known-bug {label} 4"],
        "25813, at 1 point": [f"known-bug {label} 4"],
        "pass, at 1 point": [],
    }
    tab.locator(".point").first.click()
    assert "after step 1" in texts(tab, ".panel h1")[0]


def test_a_points_step_is_the_one_of_that_number_on_its_cases_page(tmp_path, visit, monkeypatch):
    steps = "steps: [run: web, stop: web]"
    held = during_calls(History(steps).plan, [ReferenceCall(2, "NodeUnstageVolume", "default/data")])[0]
    plan = held.placed_in(make_plan(held.scenario, "upgrade", (OLD, NEW), "client-first"))
    monkeypatch.setattr(histories, "make_plan", lambda *_: plan)
    page(tmp_path, saved(tmp_path, History(steps).play(3).end("error", "it was cut short")))
    tab = visit()
    assert "during NodeUnstageVolume of data in step 3," in texts(tab, ".point")[0]
    tab.click(".point")
    assert texts(tab, "[id$=':step-3'] > summary > span") == ["stop web (wait: false)"]


def test_the_filters_count_a_point_once_and_unfold_its_group(tmp_path, visit):
    page(tmp_path, case(OLD), swept(1), swept(2, "18741", "25813"))
    tab = visit()
    tab.select_option("[name=verdict]", "known-bug")
    assert texts(tab, "output") == ["1 of 3 shown"]
    tab.select_option("[name=verdict]", "pass")
    assert texts(tab, ".sweep :is(summary, a)") == ["pass, at 1 point", "pass example 1.7.7 → 1.9.7, after step 1"]


def test_the_filters_are_applied_after_back_from_another_page(tmp_path, visit):
    page(tmp_path, saved(tmp_path, collision()), case(OLD, scenario="other"))
    tab = visit()
    tab.select_option("[name=verdict]", "fail")
    tab.evaluate("window.isTheFirstLoad = true")
    tab.goto("about:blank")
    tab.go_back()
    expect(tab.locator("output")).to_have_text("1 of 2 shown")
    assert (texts(tab, ".grid tbody .name"), tab.evaluate("window.isTheFirstLoad")) == (["example"], None)
