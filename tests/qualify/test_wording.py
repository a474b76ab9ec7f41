from pathlib import Path

import pytest

from mountproof.plan.site_files import Objection
from mountproof.qualify.model import Orders
from mountproof.report.qualification.advice import order_comparison
from mountproof.report.qualification.text import summary
from tests.report.made_up import NEW, OLD, case, found, in_full, qualify, sha


def lines(*cases, **options):
    return summary(qualify(*cases, **options), Path("out"))


BROUGHT = [case(OLD, "1"), case(NEW, found("2", "mounts/missing"))]


def test_the_answer():
    expected = """\
DON'T GO  1.7.7 to 1.9.7: 1 known bug brought

This stands in the way.
  2  storage  example/1.9.7
      The symptom of 2.
  error  other/1.7.7
      the reason
The upgrade fixes
  1  state  example/1.7.7
      The symptom of 1.

Not covered: your own CSI driver.
Report: out/report.html
NOT QUALIFIED  1.9.7 from 1.7.7: 1 known bug brought, 1 case ended in an error (2 scenarios, 4 cases)"""
    others = [case(OLD, scenario="other", verdict="error"), case(NEW, scenario="other")]
    assert "\n".join(lines(*BROUGHT, *others)) == expected


def test_the_evidence_has_what_the_answer_leaves_out():
    said = in_full(qualify(*BROUGHT))
    assert "2: The symptom of 2. harm: a running task's storage is disturbed (mounts/missing) trigger:" in said
    assert f"1.9.7 from conda-forge, SHA-256 {sha(NEW)}" in said


@pytest.mark.parametrize("count", [1, 5, 12, 30, 200])
def test_the_answer_fits_on_one_screen_and_keeps_the_worst(count):
    cases = [case(OLD), case(NEW, found("worst", "data/lost"))]
    for number in range(count):
        long = found(rule="mounts/leaked").model_copy(update={"message": "a line\n" * 500})
        cases += [case(OLD, scenario=f"new-{number}"), case(NEW, long, scenario=f"new-{number}")]
        cases += [case(OLD, f"f{number}", scenario=f"old-{number}"), case(NEW, scenario=f"old-{number}")]
    settings = [Objection(name="key", place=f"a\n{number}.hcl:1", text="gone " * 99) for number in range(count)]
    said = "\n".join(lines(*cases, objections=settings)).splitlines()
    shown = sum(line.startswith(("  new-", "  key  ")) for line in said)
    more = sum(int(line.split()[1]) for line in said if line.endswith("which the report lists"))
    assert (len(said) <= 40, shown + more) == (True, 2 * count)
    assert said[3].startswith("  worst  data")
    assert any(line.startswith("The upgrade fixes") for line in said)


def test_the_first_and_the_last_line_say_whether_it_can_be_believed():
    first, *_, last = lines(case(OLD), case(NEW))
    assert (first, last.partition("  ")[0]) == ("GO  1.7.7 to 1.9.7", "QUALIFIED")
    first, *_, last = lines(case(OLD), lost=[case(NEW)])
    assert first == "DON'T GO YET  1.7.7 to 1.9.7: 1 case not run"
    assert last.startswith("INCONCLUSIVE  1.9.7 from 1.7.7: 1 case not run")


def test_a_case_that_its_finding_cut_short_is_not_called_an_error():
    failed = case(NEW, found(), reason="it ended after step 1 of 9: web did not start")
    assert "1 new failure, 1 case ended early (" in lines(case(OLD), failed)[-1]


def test_an_item_names_its_origins_unless_it_holds_for_all():
    origins = (OLD, "1.8.4")
    assert "only from 1.8.4" in in_full(qualify(case(OLD, "1"), case("1.8.4"), case(NEW, "1"), origins=origins))
    assert "only from" not in in_full(qualify(case(OLD), case("1.8.4"), case(NEW, "1"), origins=origins))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "are the same"),
        ({"only": {"client-first": ["1"]}, "safer": "server-first"}, "findings differ"),
        ({"unfinished": 1}, "can't be compared"),
    ],
)
def test_advice_on_the_order(fields, words):
    assert words in order_comparison(
        Orders(**{"origin": OLD, "compared": 2, "unfinished": 0, "only": {}, "safer": None} | fields)
    )


def test_a_setting_that_was_waived_stands_in_the_answer():
    removed = Objection(name="vault.token", place="server.hcl:8", text="it is gone")
    said = lines(case(OLD), case(NEW), objections=[removed], accept=["vault.token"])
    assert said[2].endswith("but for what you have accepted.")
    assert said[3:5] == ["You have accepted", "  vault.token  server.hcl:8"]
