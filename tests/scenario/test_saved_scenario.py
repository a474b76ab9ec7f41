"""The `scenario.yaml` in a case's folder."""

from mountproof.plan.planner import make_plan
from mountproof.runner.again import portable_flags
from mountproof.scenario.dump import text_of
from mountproof.scenario.load import find_scenarios, load_scenario


def test_every_scenario_of_the_catalogue_with_no_secret_loads_from_it_unchanged(tmp_path):
    for loaded in find_scenarios([]):
        (tmp_path / "scenario.yaml").write_text(text_of(loaded.scenario), encoding="utf-8")
        if "*****" not in text_of(loaded.scenario):
            assert load_scenario(tmp_path / "scenario.yaml").model_dump() == loaded.scenario.model_dump()


def test_its_flags_name_files_from_anywhere_and_there_are_none_if_it_lacks_a_secret(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nomad").touch()
    again = "mountproof run mine.yaml --nomad nomad@1.9.7 --profile site.yaml --time-scale 2"
    plain, secret = (
        make_plan(each.scenario, "single", ("1.9.7",), None) for each in find_scenarios(["reboot", "detach-secrets"])
    )
    assert portable_flags(again, plain) == ("--nomad", f"{tmp_path}/nomad@1.9.7", "--time-scale", "2")
    assert portable_flags(again, secret) == ()


def test_results_inside_a_folder_of_scenarios_add_no_scenario(tmp_path):
    for name in ("scenario.yaml", "out/a/1.9.7/scenario.yaml", "out/a/1.9.7/history.jsonl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("steps: [gc: force]")
    assert [each.argument for each in find_scenarios([str(tmp_path)])] == [str(tmp_path / "scenario.yaml")]
    assert len(find_scenarios([str(tmp_path / "out/a/1.9.7/scenario.yaml")])) == 1
