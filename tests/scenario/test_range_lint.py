import pytest

from mountproof.errors import BadInput
from mountproof.scenario.document import Document
from mountproof.scenario.load import find_scenarios, scenario_from
from mountproof.scenario.model import Scenario
from mountproof.scenario.range_lint import range_warnings
from mountproof.scenario.ranges import is_empty, range_warning
from tests.saved_runs import mountproof


def load(text):
    return scenario_from(Document(text, "mine.yaml"), name="mine")


@pytest.mark.parametrize(
    "wanted",
    [
        ">=1.8, <1.6",
        ">=1.8,<1.8",
        ">1.8,<=1.8",
        "==1.9.7,!=1.9.7",
        "==1.9.*,>=1.10",
        "==1.9.7,!=1.9.*",
        "~=1.7.2,>=1.8",
        "==1.7.7,==1.9.7",
        ">1.8.0-beta.1,<1.8.0-beta.2",
        (">2,<1", ">=3,<3"),
    ],
)
def test_a_range_that_no_version_is_in_is_empty(wanted):
    assert is_empty(wanted)


@pytest.mark.parametrize(
    "wanted",
    [
        "<1",
        ">99",
        ">=1.8,<=1.8",
        ">1.9.7,<1.9.8",
        "==1.9.*,!=1.9.0,>1.9.0",
        "==1.*,!=1.0.*",
        ">1.8.0-beta.1,<1.8.0-beta.3",
        "==1.9.7+ent",
        (">2,<1", "==1.9.7"),
    ],
)
def test_one_version_is_enough_even_if_it_is_a_beta(wanted):
    assert not is_empty(wanted)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("steps: [gc: force]\nrequires:\n  server: RANGE", "3: server"),
        ("steps:\n  - gc: force\n    when: {client: RANGE}", "3: client"),
        ("mixed:\n  - gc: force\n  - gc: force\n    unless:\n      from: RANGE", "5: from"),
        ("steps: [gc: force]\nknown_bugs:\n  description: x\n  checks: data\n  cli: RANGE", "5: cli"),
    ],
)
def test_an_empty_range_is_refused_with_its_line(text, start):
    with pytest.raises(BadInput, match=f"^mine.yaml:{start}: no version is in the range `>=1.8, <1.6`"):
        load(text.replace("RANGE", "'>=1.8, <1.6'"))


def test_a_saved_scenario_with_an_empty_range_still_opens():
    assert Scenario.model_validate_json('{"requires": {"client": ">=1.8, <1.6"}}').requires.client == ">=1.8, <1.6"


@pytest.mark.parametrize(
    ("wanted", "warning"),
    [
        ("==1.9", "`==1.9` matches only 1.9.0; write `==1.9.*` for every 1.9.x release"),
        (">=1.5, !=2", "`!=2` leaves out only 2.0.0; write `!=2.*` for every 2.x release"),
        (("==1.9.7", ">2,<1"), "no version is in `>2,<1`"),
        ("==1.9.0", None),
        ("==1.9.*", None),
        (">=1.9", None),
    ],
)
def test_a_range_that_is_probably_a_mistake_gets_a_warning(wanted, warning):
    assert range_warning(wanted) == warning


def test_a_warning_leads_to_its_range_and_the_catalogue_has_none():
    ((keys, message),) = range_warnings(load("steps: [{gc: force, when: {client: '==1.9'}}]"))
    assert (keys, message[:15]) == (("steps", 0, "when", "client"), "client: `==1.9`")
    assert not [each for loaded in find_scenarios([]) for each in range_warnings(loaded.scenario)]


def test_lint_prints_a_warning_with_its_line_and_still_passes(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text("steps:\n  - gc: force\n    when: {client: '==1.9'}")
    assert mountproof("lint", tmp_path / "mine.yaml") == 0
    assert "mine.yaml:3: warning: client: `==1.9` matches only 1.9.0" in capsys.readouterr().err
