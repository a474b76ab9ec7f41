from pathlib import Path

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.plan.matrix import Target
from mountproof.scenario.load import find_scenarios
from mountproof.search.bisect.bisection import Probe, ProbeResult
from mountproof.search.bisect.probes import Prober, probe_result_of
from tests.report.made_up import case, found, sha


def release(version):
    return Build(version=version, sha256=sha(version), source="conda-forge", spec=version, path=Path(version))


def unreachable(version):
    raise HarnessError("HTTP 503")


def prober(name, resolve=release, ends=(), **fields):
    return Prober(find_scenarios([name])[0], {each.version: each for each in ends}, resolve, [], **fields)


def test_a_release_that_the_scenario_skips_is_not_downloaded():
    probes = prober("update-in-use", unreachable)
    assert probes.cases(Probe("1.5.6")) == ProbeResult(obstacle="skip", reason="it requires server >=1.6.3")
    assert probes.cases(Probe("1.6.3")) == ProbeResult(obstacle="unavailable", reason="HTTP 503")


def test_each_probe_has_a_folder_and_a_command_that_shows_its_finding():
    probes = [Probe("1.7.7"), Probe("1.7.7", attempt=2), Probe("1.9.7", ("client", "1.7.7"))]
    cases = [each for probe in probes for each in prober("staging-collision").cases(probe)]
    assert [Path(each.dir).name for each in cases] == ["1.7.7", "1.7.7-again", "server-1.9.7-client-1.7.7"]
    assert cases[2].again == "mountproof run staging-collision --server 1.9.7 --client 1.7.7 --expect-fixed 18741"


def test_the_cli_is_varied_apart_from_the_server_even_when_it_is_the_users_binary():
    mine = Build(version="1.12.0-dev", sha256=sha("mine"), source="path", spec="bin/nomad", path=Path("copy"))
    probes = prober("node-status-namespace", lambda spec: mine if spec == mine.spec else release(spec), [mine])
    cases = [probes.cases(Probe("1.11.3", (part, mine.version)))[0] for part in probes.parts]
    assert [[info.role for info in each.build_infos if info.source == "path"] for each in cases] == [
        ["server"],
        ["client"],
        ["cli"],
    ]
    assert len({each.dir for each in cases}) == 3


def test_an_upgrade_runs_in_each_order_and_may_keep_one_end():
    probes = prober("live-upgrade", old=Target("1.7.7", "1.7.7", sha("1.7.7")))
    assert probes.parts == []
    assert [each.plan.describe_versions() for each in probes.cases(Probe("1.9.7"))] == [
        "1.7.7 → 1.9.7, client-first",
        "1.7.7 → 1.9.7, server-first",
    ]


def test_a_probe_with_a_case_that_was_cut_short_is_not_whole():
    assert probe_result_of([case("1.7.7"), case("1.7.7", found())]) == ProbeResult((found(),))
    assert probe_result_of([case("1.7.7"), case("1.7.7", found(), reason="no leader")]).obstacle == "error"
