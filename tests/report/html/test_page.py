"""The page as a file, and as Chromium shows it."""

import html
import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from mountproof.report.html import write_html
from mountproof.report.qualification.model import write_qualification
from mountproof.report.results import Bug, Results
from tests.histories import History, collision
from tests.report.made_up import NEW, OLD, case, found, qualify

AWKWARD = "<b id=raw>\"a\" & 'b'</b></pre></title> {{ 7 }} \x1b[31m\x00\u202e"
SPELT_OUT = "<b id=raw>\"a\" & 'b'</b></pre></title> {{ 7 }} \\x1b[31m\\x00\\u202e"


def page(folder, *cases, **fields):
    write_html(folder, Results(cases=cases, **fields))
    return (folder / "report.html").read_text(encoding="utf-8")


def saved(folder, history, name="example/case"):
    history.save(folder / name)
    return history.result(name)


def log(folder, *lines):
    """Each line is a time and a text."""
    (folder / "logs").mkdir(parents=True)
    stamped = [f"    {datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%S.%f}Z {text}\n" for time, text in lines]
    (folder / "logs/client-1.log").write_text("".join(stamped), encoding="utf-8")


def both_orders(folder):
    orders = ("client-first", "server-first")
    histories = [History("steps: [run: web]\nupgraded: [stop: web]", versions=(OLD, NEW), order=o) for o in orders]
    return [saved(folder, each.finish(), f"example/{each.plan.order}") for each in histories]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) - 20], "cut off in the middle"),
        (lambda text: "".join(text.splitlines(keepends=True)[:-1]), "cut off here"),
        (lambda text: text.replace('"format":1', '"format":99', 1), "format 99"),
        (lambda text: "", "cut off here"),
    ],
)
def test_a_damaged_history_is_shown_as_such(tmp_path, damage, message):
    result, path = saved(tmp_path, collision()), tmp_path / "example/case/history.jsonl"
    path.write_text(damage(path.read_text()))
    text = page(tmp_path, result)
    assert message in text
    assert "asked for team-b/data and got team-a/data" in text
    assert ('class="timeline"' in text) == ("cut off" in message and bool(path.read_text()))
    assert str(tmp_path) not in text


def test_missing_histories_and_missing_cases_are_named(tmp_path):
    text = page(tmp_path, case(OLD), missing=["example/never-ran"])
    assert "history is missing" in text
    assert "example/never-ran" in text
    assert "No case has a result" in page(tmp_path)


def test_a_link_out_of_the_results_is_not_followed(tmp_path):
    result = saved(tmp_path / "elsewhere", collision())
    (tmp_path / "out").mkdir()
    (tmp_path / "out/example").symlink_to(tmp_path / "elsewhere/example")
    assert "not inside the results" in page(tmp_path / "out", result)


def test_only_a_web_address_becomes_a_link(tmp_path):
    text = page(tmp_path, case(OLD, "1", known_bugs=[Bug(id="1", url="javascript:void(0)")]), case(NEW, "2"))
    assert "javascript:" not in text
    assert 'href="https://github.com/hashicorp/nomad/issues/2"' in text


def test_the_qualification_follows_the_results_and_not_what_was_saved(tmp_path):
    write_qualification(tmp_path, qualify(case(OLD), case(NEW)))
    assert "1.9.7 from 1.7.7: qualified" in page(tmp_path, case(OLD), case(NEW))
    assert "1.9.7 from 1.7.7: not qualified" in page(tmp_path, case(OLD), case(NEW, "1"))
    assert "1.9.7 from 1.7.7: inconclusive" in page(tmp_path, case(OLD))
    assert "1.9.7 from 1.7.7" not in page(tmp_path, case(OLD, scenario="of-another-run"))
    (tmp_path / "qualification.json").write_text("{")
    assert "The qualification can't be shown" in page(tmp_path, case(OLD))


@pytest.fixture
def browser(tmp_path):
    """Gives the value of a JavaScript function body, which has the report's document as `page`."""
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium")

    def evaluate(script, *flags):
        (tmp_path / "probe.html").write_text(
            f"""<meta charset="utf-8"><iframe src="report.html" width="1400" height="900"></iframe><output></output>
            <script>onload = () => {{
              const view = frames[0], page = view.document, all = query => [...page.querySelectorAll(query)];
              const shown = query => all(query).filter(each => each.checkVisibility());
              document.querySelector("output").textContent = JSON.stringify((() => {{ {script} }})());
            }}</script>""",
            encoding="utf-8",
        )
        offline = [
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]
        command = [chromium, "--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", *offline]
        command += [*flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", (tmp_path / "probe.html").as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180, check=True)
        return json.loads(html.unescape(re.search("<output>(.+?)</output>", done.stdout, re.DOTALL)[1]))

    return evaluate


def test_a_reader_goes_from_the_grid_to_the_two_orders_and_to_a_finding(tmp_path, browser):
    page(tmp_path, *both_orders(tmp_path), saved(tmp_path, collision(name="collision"), "collision/case"))
    seen = browser("""
        const texts = query => shown(query).map(each => each.innerText.replace(/\\s+/g, " ").trim());
        const seen = {grid: texts(".grid tr"), first: shown("main, .panel").length};
        shown(".grid a.pass")[0].click();
        seen.boxes = shown("article").map(each => each.getBoundingClientRect());
        seen.lanes = texts("article:first-child .timeline > span");
        seen.calls = shown("article:first-child .timeline > div > i").map(each => each.offsetLeft);
        seen.changes = texts("article:first-child .tree em");
        shown(".panel h1 a")[0].click();
        shown(".grid a.fail")[0].click();
        shown(".findings a")[0].click();
        return {...seen, last: shown("main, .panel").length, wrong: texts(".tree div:has(strong)"),
                fetched: view.performance.getEntriesByType("resource").length, scripts: page.scripts.length,
                paper: view.getComputedStyle(page.body).backgroundColor};
    """)
    assert seen["grid"] == [
        "Scenario 1.7.7 1.7.7 → 1.9.7",
        "client-first server-first",
        "collision fail",
        "example pass pass",
    ]
    left, right = seen["boxes"]
    assert left["top"] == right["top"]
    assert left["right"] <= right["left"]
    assert seen["lanes"][:6] == ["steps", "server-1", "client-1", "ControllerPublish", "NodeStage", "NodePublish"]
    assert len(seen["calls"]) == 6
    assert max(seen["calls"][:3]) < min(seen["calls"][3:])
    assert seen["changes"] == ["mounted", "mounted", "unmounted", "unmounted"]
    assert seen["wrong"][0].endswith("← team-a/data team-b/app ✗ wrong volume mounted")
    assert (seen["first"], seen["last"], seen["fetched"], seen["scripts"]) == (1, 1, 0, 0)
    assert seen["paper"] == "rgb(255, 255, 255)"


def test_awkward_text_stays_text_and_the_page_can_be_dark(tmp_path, browser):
    history = History("steps: [run: web]").play(1)
    history.mount(f"staging/{AWKWARD}")
    history.call(AWKWARD, code=AWKWARD)
    history.observe().end("error", AWKWARD).save(tmp_path / "a b#c/d")
    log(tmp_path / "a b#c/d", (history.time, AWKWARD))
    finding = found().model_copy(update={"message": AWKWARD})
    texts = dict.fromkeys(("scenario", "label", "again", "reason", "backend"), AWKWARD)
    cases = [
        case(NEW, finding, dir="a b#c/d", known_bugs=[Bug(id=AWKWARD, description=AWKWARD)], **texts),
        case(OLD, dir="a/b", scenario=AWKWARD),
    ]
    write_qualification(tmp_path, qualify(*cases))
    assert not re.search("[\x00\x1b\u202e]", page(tmp_path, *cases))
    places = [".qualification li", ".grid .name", "article h2", ".findings li", ".tree span", ".calls span", ".log pre"]
    seen = browser(
        f"""return {{texts: {json.dumps(places)}.map(query => all(query).map(each => each.textContent).join()),
                     title: all(".grid a.fail")[0].title, raw: all("#raw").length, log: all(".log a")[0].href,
                     paper: view.getComputedStyle(page.body).backgroundColor}};""",
        "--force-dark-mode",
    )
    assert [place for place, text in zip(places, seen["texts"], strict=True) if SPELT_OUT not in text] == []
    assert SPELT_OUT in seen["title"]
    assert seen["raw"] == 0
    assert seen["log"] == (tmp_path / "a b#c/d/logs/client-1.log").as_uri()
    assert seen["paper"] == "rgb(18, 21, 26)"
