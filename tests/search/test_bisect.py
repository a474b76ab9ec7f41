"""The search, against made-up answers. No Nomad runs."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.errors import BadInput, HarnessError
from mountproof.search.bisect.answer import answer_of, describe_answer, releases_between
from mountproof.search.bisect.bisection import Bisection, Probe, ProbeResult
from tests.report.made_up import found

RELEASES = [f"1.{minor}.0" for minor in range(9)]
LEAK, WRONG = found(), found(rule="isolation/wrong-volume")
BAD, GOOD = ProbeResult((LEAK,)), ProbeResult()
SIGNS = {
    "x": BAD,
    ".": GOOD,
    "e": ProbeResult(obstacle="error", reason="no leader"),
    "s": ProbeResult(obstacle="skip", reason="it requires client >=9"),
    "u": ProbeResult(obstacle="unavailable", reason="HTTP 503"),
    "m": ProbeResult((found(rule="expectation/step", subject="web"),)),
    "w": ProbeResult((WRONG,)),
    "2": ProbeResult((LEAK, WRONG)),
    "!": ProbeResult((LEAK,), "error", "the server panicked"),
}


def drive(search, outcome_of, width=1):
    rounds = []
    while probes := search.next_probes(width):
        assert not search.results.keys() & probes
        rounds.append(probes)
        search.results |= {probe: outcome_of(probe) for probe in probes}
    return rounds


def solve(outcome_of, releases=RELEASES, parts=("server", "client"), width=1):
    search = Bisection(releases, parts)
    drive(search, outcome_of, width)
    return answer_of(search, "example", {}, complete=True)


def row(signs):
    """The client's release picks its sign."""
    return lambda probe: SIGNS[signs[RELEASES.index(probe.version("client"))]]


@given(st.integers(2, 200), st.integers(1, 9), st.booleans(), st.data())
def test_it_finds_any_change_in_either_direction_in_the_fewest_rounds(count, width, is_fix, data):
    releases, first = [f"1.0.{patch}" for patch in range(count)], data.draw(st.integers(1, count - 1))
    search = Bisection(releases if is_fix else releases[::-1], ["server", "client"])
    rounds = drive(search, lambda p: BAD if (releases.index(p.version("client")) < first) == is_fix else GOOD, width)
    answer = answer_of(search, "example", {}, complete=True)
    assert (answer.older, answer.newer, answer.role) == (releases[first - 1], releases[first], "client")
    assert (answer.change, answer.untested, answer.unlisted) == ("fix" if is_fix else "regression", (), ())
    assert len(rounds) <= 3 + math.ceil(math.log(count - 1, width + 1))
    assert all(len(probes) <= width for probes in rounds[1:-1])


@given(st.text("x.esum", min_size=7, max_size=7), st.integers(1, 4))
def test_whatever_lies_between_the_two_differ_and_nothing_between_them_could_tell(middle, width):
    signs = f"x{middle}."
    answer = solve(row(signs), width=width)
    older, newer = RELEASES.index(answer.older), RELEASES.index(answer.newer)
    assert signs[older] + signs[newer] == "x."
    causes = {"e": "error", "s": "skip", "u": "unavailable", "m": "masked"}
    assert [(each.version, each.cause) for each in answer.untested] == [
        (RELEASES[index], causes[signs[index]]) for index in range(older + 1, newer)
    ]


@pytest.mark.parametrize(
    ("parts", "has", "role"),
    [
        ("server client", lambda bad: "server" in bad, "server"),
        ("server client", lambda bad: "client" in bad, "client"),
        ("server client", lambda bad: {"server", "client"} <= bad, "both"),
        ("server client", lambda bad: bool({"server", "client"} & bad), "either"),
        ("server client cli", lambda bad: "cli" in bad, "cli"),
        ("server client cli", lambda bad: "server" in bad, "server"),
        ("", bool, None),
    ],
)
def test_whose_version_decides(parts, has, role):
    def outcome_of(probe):
        return BAD if has({each for each in ("server", "client", "cli") if probe.version(each) < "1.4"}) else GOOD

    assert solve(outcome_of, parts=parts.split()).role == role


@pytest.mark.parametrize(
    ("server_alone", "client_alone", "role"),
    [("e", "x", "client"), ("m", ".", "server"), (".", "s", "client"), ("e", "e", None)],
)
def test_a_pair_that_will_not_run_together_is_named(server_alone, client_alone, role):
    signs = {"server": server_alone, "client": client_alone}
    answer = solve(lambda probe: SIGNS[signs[probe.swap[0]]] if probe.swap else row("xxxx.....")(probe))
    assert answer.role == role
    assert "alone brings the finding is not known" in answer.notes[0]


def test_of_several_changes_it_narrows_the_nearest_to_the_bad_end_and_names_the_others():
    answer = solve(row("xx..xx..."), width=8)
    assert (answer.older, answer.newer) == ("1.1.0", "1.2.0")
    assert [note.partition("also ")[2] for note in answer.notes] == [
        "comes between 1.3.0 and 1.4.0",
        "goes between 1.5.0 and 1.6.0",
    ]


def test_findings_that_go_at_different_releases_are_told_apart():
    answer = solve(row("222xxx..."))
    assert (answer.older, answer.findings) == ("1.5.0", ("mounts/leaked",))
    assert "1.0.0 also has isolation/wrong-volume" in answer.notes[0]


def test_a_finding_that_both_ends_have_or_neither_is_left_out():
    common_findings = solve(row("222wwwwww"))
    assert (common_findings.older, common_findings.findings) == ("1.2.0", ("mounts/leaked",))
    assert common_findings.notes == ("ignored, since both ends have it: isolation/wrong-volume of default/data",)
    assert solve(row("xxxwww...")).newer == "1.3.0"


def test_a_finding_counts_though_its_run_was_cut_short():
    assert solve(row("!!!!!!...")).older == "1.5.0"


@pytest.mark.parametrize(
    ("signs", "error", "said"),
    [
        ("xxxxxxxxx", BadInput, "--good 1.8.0 has the finding too: mounts/leaked"),
        ("!!!!!!!!!", BadInput, "--good 1.8.0 has the finding too"),
        (".........", BadInput, "--bad 1.0.0 does not have the finding"),
        ("....xxxxx", BadInput, "swap them"),
        ("s........", BadInput, "--bad 1.0.0 could not be judged: it requires"),
        ("x.......e", HarnessError, "--good 1.8.0 could not be judged: no leader"),
    ],
)
def test_ends_that_are_not_as_given_are_refused(signs, error, said):
    with pytest.raises(error, match=said):
        solve(row(signs))


@pytest.mark.parametrize(
    "odd", [Probe("1.0.0"), Probe("1.0.0", attempt=2), Probe("1.3.0", attempt=2), Probe("1.4.0", attempt=2)]
)
def test_a_finding_that_will_not_repeat_is_refused(odd):
    def outcome_of(probe):
        return BAD if (probe.release < "1.4") != (probe == odd) else GOOD

    with pytest.raises(BadInput, match=f"won't repeat: mounts/leaked showed in one of two runs on {odd.release}"):
        solve(outcome_of)


def test_half_way_it_gives_the_range_so_far():
    search, outcome_of = Bisection(RELEASES, ["server", "client"]), row("xxxxxx...")
    assert "nothing is known yet" in describe_answer(answer_of(search, "example", {}, complete=False))[0]
    for _ in range(3):
        search.results |= {probe: outcome_of(probe) for probe in search.next_probes(1)}
    assert describe_answer(answer_of(search, "example", {}, complete=False)) == [
        "example: fixed between 1.4.0 and 1.8.0, so far",
        "  findings: mounts/leaked",
        "  not tried yet: 1.5.0, 1.6.0, 1.7.0",
    ]


@pytest.mark.parametrize(
    ("older", "newer", "unlisted"),
    [
        ("1.7.7", "1.9.7", ("1.8.x", "1.9.0 to 1.9.6")),
        ("1.5.0", "1.5.2", ("1.5.1",)),
        ("1.5.6", "1.6.0", ()),
        ("1.11.3", "2.1.0-dev", ("2.0.x",)),
    ],
)
def test_only_numbers_that_the_ends_imply_are_called_unlisted(older, newer, unlisted):
    assert solve(lambda probe: BAD if probe.release == older else GOOD, [older, newer]).unlisted == unlisted


def test_only_releases_of_the_ends_edition_are_tried():
    listed = ["1.7.7", "1.7.8+ent", "1.8.0-rc.1", "1.8.0", "1.8.0+ent", "1.9.7", "1.10.0", "1.11.0"]
    assert releases_between("1.11.0-dev", "1.7.7", listed) == ["1.11.0-dev", "1.10.0", "1.9.7", "1.8.0", "1.7.7"]
    assert releases_between("1.7.7+ent", "1.9.7+ent", listed) == ["1.7.7+ent", "1.7.8+ent", "1.8.0+ent", "1.9.7+ent"]
