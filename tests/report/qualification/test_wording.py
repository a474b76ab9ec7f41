from pathlib import Path

import pytest

from mountproof.report.qualification.model import Orders
from mountproof.report.qualification.wording import advice, summary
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
      a running task's storage is disturbed: mounts/missing
      https://github.com/hashicorp/nomad/issues/2
      files: out/example/1.9.7

Bugs that it fixes: 1
  1: The symptom of 1.

Bugs that stay: none

Order
  from 1.7.7: can't tell, since no upgrade scenario ran

Cases that did not finish: 1
  error  other/1.7.7: the reason

Binaries
  1.9.7  from conda-forge, SHA-256 {sha(NEW)}
  1.7.7  from conda-forge, SHA-256 {sha(OLD)}
  The CSI plugin was mountproof's fake one, so this tells of Nomad and not of your storage driver.

Report: out/report.html

NOT QUALIFIED  1.9.7 from 1.7.7: 1 known bug brought, 1 case ended in an error (2 scenarios, 4 cases)"""
    assert text(*cases) == expected


def test_the_last_line_says_whether_it_can_be_believed():
    assert text(case(OLD), case(NEW)).splitlines()[-1].startswith("QUALIFIED  ")
    assert "\nINCONCLUSIVE  1.9.7 from 1.7.7: 1 case not run" in text(case(OLD), lost=[case(NEW)])


def test_an_item_names_its_origins_unless_it_holds_for_all():
    origins = (OLD, "1.8.4")
    assert "only from 1.8.4" in text(case(OLD, "1"), case("1.8.4"), case(NEW, "1"), origins=origins)
    assert "only from" not in text(case(OLD), case("1.8.4"), case(NEW, "1"), origins=origins)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "neither order is safer"),
        ({"safer": "server-first"}, "server-first is safer"),
        ({"safer": "client-first"}, "Nomad supports only server-first"),
        ({"only": {"client-first": ["1"], "server-first": ["2"]}}, "each order has trouble"),
        ({"unfinished": 1}, "can't tell"),
    ],
)
def test_advice_on_the_order(fields, words):
    assert words in advice(
        Orders(**{"origin": OLD, "compared": 2, "unfinished": 0, "only": {}, "safer": None} | fields)
    )
