"""The plugin and the Python API on real clusters: one run of a small project, with five cases."""

import pytest

from mountproof.results.run import read_results
from mountproof.scenario.load import catalogue
from tests.pytest_plugin.projects import INI, outcomes, run_pytest, write
from tests.saved_runs import mountproof

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

TESTS = """
    import pytest

    from mountproof import CheckFailed, Mount

    SHARED = {"access": "multi-node-multi-writer"}
    pytestmark = pytest.mark.mountproof(
        volumes={"team-a/data": SHARED, "team-b/data": SHARED},
        jobs={"team-a/app": {"volumes": ["data"]}, "team-b/app": {"volumes": ["data"]}},
    )

    @pytest.fixture
    def app(cluster):
        cluster.run("team-a/app")
        yield
        cluster.stop("team-a/app")
        assert cluster.mounts("client-1") == []

    @pytest.mark.mountproof(upgrade=True)
    def test_upgrade(cluster, app):
        assert len(cluster.api("GET /v1/volume/csi/data?namespace=team-a")["WriteAllocs"]) == 1
        assert "not found" in cluster.api("GET /v1/job/nothing", status=404)
        assert "client-1" in cluster.cli("node status")
        assert [(each.volume, each.job) for each in cluster.mounts("client-1")] == [
            ("team-a/data", "team-a/app"),
            ("team-a/data", None),
        ]
        assert isinstance(cluster.mounts("client-1")[0], Mount)
        for keys, message in [
            ({"run": "team-a/ap"}, "did you mean `team-a/app`"),
            ({"rnu": "team-a/app"}, "unknown step `rnu`"),
            ({"stop": "team-b/app"}, "has not been run"),
            ({"cli": "version", "version": "1.6.3"}, "started without 1.6.3"),
        ]:
            with pytest.raises(Exception, match=message):
                cluster.step(**keys)
        halfway = []
        cluster.upgrade(mixed=lambda: halfway.append((cluster.version("server-1"), cluster.version("client-1"))))
        assert (cluster.order, halfway) == ("server-first", [("1.9.7", "1.7.7")])
        assert cluster.version("client-1") == "1.9.7"

    def test_caught(cluster):
        cluster.run("team-a/app")
        with pytest.raises(CheckFailed, match="isolation/wrong-volume"):
            cluster.run("team-b/app")

    def test_caught_and_skipped(cluster):
        cluster.run("team-a/app")
        with pytest.raises(CheckFailed):
            cluster.run("team-b/app")
        pytest.skip("not today")

    @pytest.mark.mountproof(upgrade=True)
    def test_forgets(cluster): ...
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    scenario = catalogue()["staging-collision"].read_text()
    write(folder, {"pytest.ini": INI, "scenarios/collision.yaml": scenario, "test_api.py": TESTS})
    flags = "--mountproof=--order server-first --backend namespaces --out results"
    done = run_pytest(folder, "-n", "2", "--junitxml=pytest.xml", "-k", "1.7.7", flags)
    (folder / "output").write_text(done.stdout)
    return folder


def test_outcomes(project):
    assert outcomes(project / "pytest.xml") == {
        "collision": "xfail",
        "test_upgrade[1.7.7-to-1.9.7-server-first]": "passed",
        "test_caught[1.7.7]": "failure",
        "test_caught_and_skipped[1.7.7]": "failure",
        "test_forgets[1.7.7-to-1.9.7-server-first]": "failure",
    }, (project / "output").read_text()


def test_the_failures_say_why(project):
    output = (project / "output").read_text()
    assert "✗ wrong volume" in output
    assert "again: pytest 'test_api.py::test_caught[1.7.7]' --mountproof='--nomad 1.7.7" in output
    assert "upgraded nothing" in output


def test_the_results_are_those_of_any_run(project, tmp_path):
    results = read_results(project / "results")
    verdicts = {case.scenario: case.verdict for case in results.cases}
    assert verdicts == {
        "collision": "known-bug",
        "test_upgrade": "pass",
        "test_caught": "fail",
        "test_caught_and_skipped": "fail",
        "test_forgets": "error",
    }
    assert "stop team-a/app" in next((project / "results").glob("test_upgrade/*/plan.txt")).read_text()
    assert mountproof("recheck", project / "results", "--out", tmp_path) == 1
    assert read_results(tmp_path) == results
