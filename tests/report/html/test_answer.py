"""The answer of a qualification, as a browser shows it."""

import pytest

from mountproof.qualify.answer import answer
from mountproof.qualify.model import Waiver, write_qualification
from mountproof.results.run import Results
from tests.qualify.sites import NEW, OLD, RESTART_BUG, asked, results_of
from tests.report.html.pages import PHONE, page, texts

RACES = {
    f"*+start-during-unstage/{OLD}": ("26832", "protocol/stage-before-publish"),
    f"*+gc-during-shutdown/{OLD}": ("24130", "mounts/missing"),
    "*+start-during-release/*": ("late-detach", "attachments/missing"),
    "*+stop-during-shutdown/*": ("detach-during-shutdown", "attachments/missing"),
}


def written(folder, findings, lost="?", **decisions):
    question = asked(folder / "site", **decisions)
    cases = [each for each in results_of(question, findings).cases if lost not in each.dir]
    write_qualification(folder, answer(question.question, Results(cases=cases)))
    page(folder, *cases)


def test_the_first_screen_is_the_answer_and_each_bug_links_to_its_best_case(tmp_path, visit):
    written(tmp_path, RESTART_BUG | RACES)
    tab = visit()
    box = tab.locator(".answer").bounding_box()
    assert box["y"] + box["height"] <= tab.viewport_size["height"]
    assert texts(tab, ".answer h2") == [f"GO IF YOU DRAIN {OLD} to {NEW}, for 2 jobs and 1 volume"]
    assert texts(tab, ".answer ul a") == ["25813", "24130", "26832", "detach-during-shutdown", "late-detach"]
    tab.click(".answer .blockers a")
    assert tab.url.endswith(f"#site-web/{OLD}-to-{NEW}-server-first")
    assert texts(tab, ".panel h1")[0].startswith(f"All results / site-web {OLD} → {NEW} fail")


@pytest.mark.parametrize(
    ("findings", "options", "decision", "words"),
    [
        (RACES, {}, "GO", "QUALIFIED 1.11.3 from 1.9.7: your site is no worse off"),
        (
            RACES,
            {"lost": f"site-web/{OLD}-to-{NEW}"},
            "DON'T GO YET",
            "INCONCLUSIVE 1.11.3 from 1.9.7: 1 case not run",
        ),
        (
            RESTART_BUG,
            {"waivers": [Waiver(id="25813", reason="We <b>know</b>.")]},
            "GO",
            "You have accepted 25813 storage web, thumbs We <b>know</b>.",
        ),
    ],
    ids=["qualified", "inconclusive", "waived"],
)
@pytest.mark.parametrize("width", [1280, PHONE])
def test_each_kind_of_answer(tmp_path, visit, findings, options, decision, words, width):
    written(tmp_path, findings, **options)
    tab = visit(width=width)
    assert texts(tab, ".answer h2 b") == [decision]
    assert words in texts(tab, ".answer")[0]
    assert bool(texts(tab, ".answer ol")) == (decision == "GO")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
