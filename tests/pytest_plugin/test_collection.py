import pytest

# pytester forgets the modules that a run imports, so the plugin is imported once, ahead of every run.
import mountproof.pytest_plugin.hooks  # noqa: F401
from tests.pytest_plugin.projects import INI, REPO, run_pytest, write

SCENARIO = "volumes: {data: {}}\njobs: {web: {volumes: [data]}}\nsteps: [run: web]\n"
PROJECT = {
    "pytest.ini": INI,
    "scenarios/plain.yaml": SCENARIO + "tags: [smoke, parametrize]",
    "scenarios/deep/moving.yml": SCENARIO + "mixed: []",
    "compose.yaml": "services: {}",
    "test_own.py": """
        import pytest

        def test_unit(): ...

        def test_bare(cluster): ...

        @pytest.mark.mountproof(upgrade=True, tags=["smoke"])
        def test_moving(cluster): ...

        class TestOwnFixture:
            @pytest.fixture
            def cluster(self): ...

            def test_it(self, cluster): ...
    """,
}


@pytest.fixture
def run_here(pytester, monkeypatch):
    """Runs pytest on a folder in this process, which saves the second that a new one spends on imports."""
    monkeypatch.setenv("MOUNTPROOF_CACHE", "cache")

    def run(folder, *arguments):
        monkeypatch.chdir(folder)
        result = pytester.runpytest_inprocess("-p", "no:hypothesispytest", *arguments)
        return result.ret, "\n".join(result.outlines + result.errlines)

    return run


@pytest.fixture
def collected(run_here):
    def collect(folder, *arguments):
        status, output = run_here(folder, "--collect-only", "-q", "--strict-markers", *arguments)
        assert status == 0, output
        return [line for line in output.splitlines() if "::" in line]

    return collect


def test_a_project_that_does_not_ask_gets_nothing(tmp_path):
    test = """
        import sys

        import pytest

        def test_nothing(request):
            ours = {name for name in sys.modules if name.startswith("mountproof")}
            assert ours == {"mountproof", "mountproof.pytest_plugin"}
            assert not sys.modules.keys() & {"click", "pydantic", "yaml", "rich", "httpx", "jinja2"}
            with pytest.raises(pytest.FixtureLookupError):
                request.getfixturevalue("cluster")
    """
    write(tmp_path, {"scenarios/plain.yaml": SCENARIO, "test_it.py": test})
    done = run_pytest(tmp_path)
    assert "= 1 passed in" in done.stdout, done.stdout
    assert not (tmp_path / "mountproof-results").exists()


def test_each_case_is_a_test_and_collecting_fetches_and_writes_nothing(tmp_path, collected):
    write(tmp_path, PROJECT)
    assert collected(tmp_path, "--mountproof=--out results") == [
        "scenarios/deep/moving.yml::1.7.7-to-1.9.7-client-first",
        "scenarios/deep/moving.yml::1.7.7-to-1.9.7-server-first",
        "scenarios/plain.yaml::1.7.7",
        "scenarios/plain.yaml::1.9.7",
        "test_own.py::test_unit",
        "test_own.py::test_bare[1.7.7]",
        "test_own.py::test_bare[1.9.7]",
        "test_own.py::test_moving[1.7.7-to-1.9.7-client-first]",
        "test_own.py::test_moving[1.7.7-to-1.9.7-server-first]",
        "test_own.py::TestOwnFixture::test_it",
    ]
    assert not {"cache", "results", "mountproof-results"} & {each.name for each in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["-m", "not mountproof"], ["test_unit", "test_it"]),
        (
            ["-m", "smoke", "-k", "not client-first"],
            ["1.7.7", "1.9.7", "test_moving[1.7.7-to-1.9.7-server-first]"],
        ),
        (["scenarios/plain.yaml::1.6.3", "--mountproof=--nomad 1.6.3 --nomad 1.5.6"], ["1.6.3"]),
        (["scenarios/deep", "--mountproof=--order interleaved"], ["1.7.7-to-1.9.7-interleaved"]),
    ],
)
def test_selection(tmp_path, collected, arguments, names):
    write(tmp_path, PROJECT)
    assert [line.rpartition("::")[2] for line in collected(tmp_path, *arguments)] == names


def test_a_file_on_the_command_line_needs_no_configuration(tmp_path, collected):
    write(tmp_path, {"one.yaml": SCENARIO, "other.yaml": SCENARIO})
    assert collected(tmp_path, "one.yaml", "--mountproof=--nomad 1.9.7") == ["one.yaml::1.9.7"]


def test_the_example_project_collects(collected):
    assert len(collected(REPO / "examples/project", "-p", "no:cacheprovider")) == 4


def test_a_bad_scenario_or_mark_is_named_without_a_traceback(tmp_path):
    test = "import pytest\n@pytest.mark.mountproof(jobs={'web': {'volumes': ['dta']}})\ndef test_it(cluster): ..."
    write(tmp_path, {"pytest.ini": INI, "scenarios/bad.yaml": 'steps:\n  - "\\e[31mrun": web', "test_bad.py": test})
    done = run_pytest(tmp_path)
    assert done.returncode == 2
    assert "bad.yaml:2: unknown step `\\x1b[31mrun`" in done.stdout
    assert "test_bad.py::test_it: jobs.default/web.volumes: the volume `dta` is not defined" in done.stdout
    assert "mountproof/pytest_plugin" not in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    ("ini", "flags", "message"),
    [
        ("mountproof_scenarios = scenarios", "", "name the builds to test"),
        ("mountproof_scenarios = scenaros", "", "scenaros: there is no such file or folder"),
        ("mountproof = --form 1.7.7", "", "the setting `mountproof`: No such option"),
        ("", "--from 1.7.7", "an upgrade needs both --from and --to"),
        ("", "--nomad 1.9.7 --jobs 2", "in place of --jobs, use pytest's -n"),
        ("", "--nomad 1.9.7 --out scenarios", "not mountproof's results"),
    ],
)
def test_bad_flags(tmp_path, run_here, ini, flags, message):
    write(tmp_path, {"pytest.ini": f"[pytest]\n{ini}", "scenarios/plain.yaml": SCENARIO})
    status, output = run_here(tmp_path, f"--mountproof={flags}")
    assert status in (2, 4)
    assert message in output
    assert "Traceback" not in output
