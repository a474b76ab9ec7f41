from click.testing import CliRunner

from mountproof.results.run import Results
from tests.report.made_up import NEW, OLD, case, found
from tools.track_record import main


def record(tmp_path, *runs, missing=()):
    folders = [tmp_path / str(index) for index in range(len(runs))]
    for folder, cases in zip(folders, runs, strict=True):
        folder.mkdir()
        (folder / "results.json").write_text(Results(cases=cases, missing=missing).model_dump_json(), encoding="utf-8")
    return CliRunner().invoke(main, list(map(str, folders)), catch_exceptions=False)


def test_each_bug_has_its_link_scenario_and_verdicts(tmp_path):
    across = [case((OLD, NEW), "7", order="server-first"), case((OLD, NEW), order="client-first")]
    others = [
        case(NEW, "unreported"),
        case("1.11.3"),
        case(OLD, scenario="sound"),
        case(NEW, found(), scenario="sound"),
    ]
    text = record(tmp_path, [case(OLD, "7"), *others], across).stdout
    link = "[7](https://github.com/hashicorp/nomad/issues/7)"
    for line in [
        "| Bug | Scenario | 1.7.7 | 1.9.7 | 1.11.3 | 1.7.7 → 1.9.7 |",
        f"| {link} | example | **bug** | other | pass | **bug** server-first |",
        "| unreported | example | other | **bug** | pass | other server-first |",
        "| sound | pass | **FAIL** |  |  |",
        "    mountproof run --from 1.7.7 --to 1.9.7",
    ]:
        assert line in text.splitlines()


def test_the_last_folder_wins(tmp_path):
    text = record(tmp_path, [case(OLD, verdict="error")], [case(OLD, "7")]).stdout
    assert "1 case: 1 known-bug." in text
    assert "ERROR" not in text


def test_what_did_not_show_or_did_not_run_is_not_counted_and_not_hidden(tmp_path):
    text = record(tmp_path, [case(NEW, scenario="staging-collision")], missing=["example/1.7.7"]).stdout
    assert "Listed, and not seen: 18741." in text
    assert "issues/18741) | [staging-collision](../../scenarios/staging-collision.yaml) | pass |" in text
    absent = next(line for line in text.splitlines() if line.startswith("Not run: "))
    assert "live-upgrade" in absent
    assert "example/1.7.7" in absent


def test_a_folder_with_no_results_is_refused(tmp_path):
    result = CliRunner().invoke(main, [str(tmp_path)])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "results.json: can't be read" in result.stderr
