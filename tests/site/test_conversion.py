import pytest

from mountproof.errors import BadInput
from mountproof.scenario.load import find_scenarios
from mountproof.site.conversion import converted
from mountproof.site.folder import write_site
from mountproof.site.found import AgentFile, Found, Item
from tests.site.specs import SECOND, SHARED, job, of_a_dozen_shapes, volume


def site_of(jobs, volumes=(), agents=()):
    return converted(Found([Item("file", each) for each in jobs], [Item("file", each) for each in volumes], [*agents]))


@pytest.fixture
def scenarios(tmp_path):
    def load(jobs, volumes=()):
        write_site(tmp_path, site_of(jobs, volumes).files, force=False)
        return {each.scenario.name: each.scenario for each in find_scenarios([str(tmp_path)])}

    return load


def test_300_jobs_of_a_dozen_shapes_give_a_dozen_scenarios(scenarios):
    assert len(scenarios(map(of_a_dozen_shapes, range(300)))) == 12


def test_each_job_is_alive_through_the_upgrade_and_exercised_on_both_sides(scenarios):
    scenario = scenarios([job("db")])["site-db"]
    exercise = ["restart_alloc", "stop"]
    assert [[step.key for step in steps] for steps in (scenario.steps, scenario.mixed, scenario.upgraded)] == [
        ["run"],
        [*exercise, "deploy"],
        [*exercise, "deploy"],
    ]
    assert (scenario.teardown, scenario.one_at_a_time) == (True, True)


def test_a_sysbatch_job_starts_again_as_a_new_version(scenarios):
    scenario = scenarios([job("sweep", Type="sysbatch")])["site-sweep"]
    assert [step.key for step in scenario.mixed[-2:]] == ["stop", "deploy"]


def test_jobs_that_share_a_volume_are_together_and_two_of_a_shape_are_enough(scenarios):
    reader = job("a-reader", access=SHARED, request={"ReadOnly": True})
    (scenario,) = scenarios([reader, *(job(f"web-{n}", access=SHARED) for n in range(50))]).values()
    assert list(scenario.jobs) == ["default/web-0", "default/web-1", "default/a-reader"]


def test_rivals_for_a_single_writer_volume_are_apart(scenarios):
    assert scenarios([job("db"), job("backup", Type="batch")]).keys() == {"site-db", "site-backup"}


def test_one_volume_id_in_two_namespaces_gets_a_scenario(scenarios):
    found = scenarios([job("db", Namespace="a"), job("db", Namespace="b")])
    assert list(found["site-namespaces"].volumes) == ["a/data", "b/data"]


def test_a_large_count_is_cut_and_its_volumes_are_made(scenarios):
    (scenario,) = scenarios([job("db", group={"Count": 40}, request={"PerAlloc": True})], [volume("data[39]")]).values()
    assert list(scenario.volumes) == ["default/data[0]", "default/data[1]", "default/data[2]"]


def test_a_volume_that_no_job_mounts_gets_one(scenarios):
    assert list(scenarios([], [volume("spare")])["site-use-spare"].jobs) == ["default/use-spare"]


def test_a_canary_that_can_never_claim_its_volume_is_a_known_bug(scenarios):
    scenario = scenarios([job("db", group={"Update": {"Canary": 1}})])["site-db"]
    assert [bug.name for bug in scenario.known_bugs] == ["13380"]


def test_the_plugins_jobs_give_its_layout(scenarios):
    plugins = [
        {"ID": kind, "TaskGroups": [{"Tasks": [{"CSIPluginConfig": {"ID": "ebs", "Type": kind}}]}]}
        for kind in ("controller", "node")
    ]
    assert scenarios([job("db"), *plugins], [volume("data", PluginID="ebs")])["site-db"].plugin.layout == "split"


@pytest.mark.parametrize("name", ['../../x"${y}', "mountproof-node", "büro 1", "a" * 300])
def test_any_name_gives_a_valid_scenario_inside_the_folder(scenarios, tmp_path, name):
    assert len(scenarios([job(name, name)])) == 1
    assert len(list((tmp_path / "jobs/default").iterdir())) == 1


def test_nothing_secret_is_copied():
    options = {"MountOptions": {"FSType": "cifs", "MountFlags": ["noatime", "password=hush"]}}
    task = {"Env": {"A": "hush"}, "Templates": [{"EmbeddedTmpl": "hush"}], "KillTimeout": 20 * SECOND}
    spec = volume("data", Secrets={"k": "hush"}, Parameters={"k": "hush"}, Context={"k": "hush"}, **options)
    agent = AgentFile("a.hcl", 'server {\n encrypt = "hush"\n}\nvault { token = "hush" }', ("server",))
    site = site_of([job("db", task=task, request=options, Meta={"k": "hush"})], [spec], [agent])
    assert "hush" not in repr(site)
    assert '["noatime", "password=redacted"]' in site.files["jobs/default/db.nomad.hcl"]
    assert 'kill_timeout = "20s"' in site.files["jobs/default/db.nomad.hcl"]
    assert "templates, environment and metadata" in "".join(site.sections["Scenario site-db"])


def test_an_edit_is_overwritten_only_by_force(tmp_path):
    files, path = site_of([job("db")]).files, tmp_path / "scenarios/site-db.yaml"
    write_site(tmp_path, files, force=False)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    write_site(tmp_path, files, force=False)
    path.write_text("mine")
    with pytest.raises(BadInput, match=r"site-db\.yaml: this was edited"):
        write_site(tmp_path, files, force=False)
    assert path.read_text() == "mine"
    write_site(tmp_path, files, force=True)
    assert path.read_text() == files["scenarios/site-db.yaml"]


def test_what_an_earlier_import_wrote_is_removed_unless_it_was_edited(tmp_path):
    write_site(tmp_path, site_of([job("a", "a"), job("b", "b", Type="batch")]).files, force=False)
    with (tmp_path / "scenarios/site-a.yaml").open("a") as file:
        file.write("# mine\n")
    write_site(tmp_path, site_of([job("c")]).files, force=False)
    assert [each.scenario.name for each in find_scenarios([str(tmp_path)])] == ["site-a", "site-c"]


def test_force_does_not_overwrite_a_file_that_no_import_wrote(tmp_path):
    (tmp_path / "profile.yaml").write_text("mine")
    with pytest.raises(BadInput, match=r"profile\.yaml: no import wrote this"):
        write_site(tmp_path, site_of([job("db")]).files, force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_jobs_that_use_one_volume_as_a_device_and_as_a_file_system_are_apart(scenarios):
    found = scenarios([job("raw", access=SHARED, request={"AttachmentMode": "block-device"}), job("fs", access=SHARED)])
    assert {name: each.volumes["default/data"].attachment for name, each in found.items()} == {
        "site-raw": "block-device",
        "site-fs": "file-system",
    }


@pytest.mark.parametrize(("leaves", "drains"), [("", False), ("leave_on_terminate = true", True)])
def test_a_site_upgrades_by_drain_only_if_a_signal_sets_its_drain_off(leaves, drains):
    agent = AgentFile("a.hcl", f'{leaves}\nclient {{ drain_on_shutdown {{ deadline = "1h" }} }}', ("client",))
    assert ("upgrade: drain" in site_of([], agents=[agent]).files["profile.yaml"]) == drains
