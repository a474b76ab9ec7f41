from pathlib import Path

import pytest

from mountproof.qualify.model import Orders
from mountproof.report.qualification.advice import order_comparison
from mountproof.report.qualification.text import summary
from mountproof.scenario.rules import HARM_MEANINGS
from tests.report.made_up import NEW, OLD, case, found, qualify, sha


def text(*cases, **options):
    return "\n".join(summary(qualify(*cases, **options), Path("out")))


def test_the_summary():
    cases = [case(OLD, "1"), case(NEW, found("2", "mounts/missing"))]
    cases += [case(OLD, scenario="other", verdict="error"), case(NEW, scenario="other")]
    expected = f"""\
Qualification of 1.9.7 from 1.7.7

New failures: none

Known bugs that this upgrade brings: 1
  2: The symptom of 2.
      harm: a running task's storage is disturbed (mounts/missing)
      trigger: Its `known_bugs` entry names none.
      workaround: None is known.
      recovery: Replace the allocation with `nomad alloc stop`, so that its volume is staged and mounted anew. This
        is untested advice for such harm.
      https://github.com/hashicorp/nomad/issues/2
      files: out/example/1.9.7

Bugs that it fixes: 1
  1: The symptom of 1.
      harm: {HARM_MEANINGS["state"]} (mounts/leaked)
      trigger: Its `known_bugs` entry names none.
      workaround: None is known.
      https://github.com/hashicorp/nomad/issues/1
      files: out/example/1.7.7

Bugs that stay: none

Cases that did not finish: 1
  error  other/1.7.7: the reason
      files: out/other/1.7.7

Binaries
  1.9.7  from conda-forge, SHA-256 {sha(NEW)}
  1.7.7  from conda-forge, SHA-256 {sha(OLD)}

What is at stake
  a running task's storage is disturbed: brought: 2
  {HARM_MEANINGS["state"]}: fixed: 1

How to upgrade from 1.7.7
  recommended: Upgrade the servers first, as Nomad's upgrade guide recommends. No scenario ran both in place and by
    drain.
  the two orders: They can't be compared, since no upgrade scenario ran.

What was not covered
  HashiCorp's builds: conda-forge compiled 1.9.7 and 1.7.7; `--source hashicorp` tests HashiCorp's own
  The CSI plugin was mountproof's fake one, so this tells of Nomad and not of your storage driver.

Report: out/report.html

NOT QUALIFIED  1.9.7 from 1.7.7: 1 known bug brought, 1 case ended in an error (2 scenarios, 4 cases)"""
    assert text(*cases) == expected


def test_the_last_line_says_whether_it_can_be_believed():
    assert text(case(OLD), case(NEW)).splitlines()[-1].startswith("QUALIFIED  ")
    assert "\nINCONCLUSIVE  1.9.7 from 1.7.7: 1 case not run" in text(case(OLD), lost=[case(NEW)])


def test_a_case_that_its_finding_cut_short_is_not_called_an_error():
    failed = case(NEW, found(), reason="it ended after step 1 of 9: web did not start")
    assert "1 new failure, 1 case ended early (" in text(case(OLD), failed).splitlines()[-1]


def test_an_item_names_its_origins_unless_it_holds_for_all():
    origins = (OLD, "1.8.4")
    assert "only from 1.8.4" in text(case(OLD, "1"), case("1.8.4"), case(NEW, "1"), origins=origins)
    assert "only from" not in text(case(OLD), case("1.8.4"), case(NEW, "1"), origins=origins)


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
