import json

import pytest

from mountproof.errors import BadInput
from mountproof.results.run import Results, exit_status, read_results
from tests.histories import History, collision

KNOWN = "known_bugs: [{url: 'https://example.com/18741', checks: [isolation, data, protocol]}]"


def test_the_shape_that_other_programs_read():
    written = json.loads(Results(cases=[collision(KNOWN).result()]).model_dump_json())
    (case,) = written["cases"]
    assert written["format"] == 1
    promised = {"scenario": "example", "order": None, "versions": ["1.7.7"], "verdict": "known-bug", "reason": None}
    assert case.items() >= (promised | {"dir": "example/1.9.7"}).items()
    assert case["seconds"] > 0
    assert case["builds"][0].keys() >= {"role", "version", "sha256", "source"}
    finding = {
        "check": "isolation",
        "rule": "wrong-volume",
        "subject": "team-b/data",
        "step": 2,
        "explained_by": "18741",
    }
    assert case["findings"][0].items() >= finding.items()
    assert "team-a/data" in case["findings"][0]["message"]


def test_an_upgrade_gives_its_order_and_its_versions_from_old_to_new():
    result = History("mixed:", versions=("1.9.7", "1.7.7"), order="server-first").finish().result()
    assert (result.order, result.versions) == ("server-first", ("1.9.7", "1.7.7"))


@pytest.mark.parametrize(
    ("verdicts", "fail_on", "status"),
    [
        ("pass known-bug unexpected-pass skip unsupported", [], 0),
        ("pass fail", [], 1),
        ("error fail", [], 1),
        ("pass error", [], 3),
        ("pass error", ["error"], 1),
        ("known-bug error", ["known-bug"], 1),
        ("pass", ["known-bug"], 0),
        ("pass unsupported", ["unsupported"], 1),
        ("skip unsupported", [], 2),
        ("", [], 2),
    ],
)
def test_exit_status(verdicts, fail_on, status):
    case = History("steps: [gc: force]").finish().result()
    assert exit_status([case.model_copy(update={"verdict": each}) for each in verdicts.split()], fail_on) == status


def test_keys_of_a_later_release_are_ignored(tmp_path):
    (tmp_path / "results.json").write_text('{"format": 1, "cases": [], "new": 1}')
    assert read_results(tmp_path).cases == ()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": 2}', "format 2"),
        ('{"cases": []}', "not mountproof's"),
        ('{"format": 1, "cases": [{}]}', "not mountproof's"),
        ('{"format": 1, "ca', "not mountproof's"),
    ],
)
def test_other_files_are_refused(tmp_path, text, said):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(BadInput, match=f"results.json: .*{said}"):
        read_results(tmp_path)
