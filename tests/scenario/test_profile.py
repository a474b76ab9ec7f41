from itertools import permutations

import pytest

from mountproof.errors import BadInput
from mountproof.nomad.jobs import PluginProgram, job_hcl, plugin_hcl
from mountproof.scenario.load import find_scenarios, load_scenario
from mountproof.scenario.needs import only_for_the_fake
from mountproof.scenario.outline import outline
from mountproof.scenario.own_plugin import STRICT_IS_FOR_THE_FAKE
from mountproof.scenario.placement import clients_of
from mountproof.scenario.profile import Profile, load_profile
from tests.histories import scenario


@pytest.fixture
def profile(tmp_path):
    def load(text):
        (tmp_path / "site.yaml").write_text(text)
        return load_profile(tmp_path / "site.yaml")

    return load


def test_a_profile_sets_only_what_it_names(profile):
    site = profile("cluster: {servers: 3, tls: true, driver: docker, config: {client: site}}")
    plain = scenario("cluster: {clients: 2, upgrade: drain, config: {client: own}}\nsteps: [run: web]")
    shaped = site.over(plain).cluster
    assert (shaped.servers, shaped.tls, shaped.driver) == (3, True, "docker")
    assert (shaped.clients, shaped.acl, shaped.upgrade) == (2, False, "drain")
    assert shaped.config.client == ("site", "own")


def test_a_profile_takes_nothing_away_that_a_scenario_needs(profile):
    needy = scenario("cluster: {servers: 3, clients: 2, acl: true, tls: true}\nsteps: [run: web]")
    assert profile("cluster: {servers: 1, clients: 1, acl: false, tls: false}").over(needy) == needy


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("cluster:\n  acls: true", "2: unknown key `acls`; did you mean `acl`"),
        ("format: 2", "1: .*upgrade it"),
        ("# nothing", "1: the file is empty"),
        ("- cluster", "1: the file does not hold a mapping"),
    ],
)
def test_a_bad_profile_is_refused_with_its_line(profile, text, said):
    with pytest.raises(BadInput, match=f"site.yaml:{said}"):
        profile(text)


THREE = "cluster: {clients: 3}"
JOBS = "jobs: {web: {}, pinned: {node: client-1}}\nsteps: [run: web]"


@pytest.mark.parametrize(
    ("site", "cluster", "clients"),
    [
        (THREE, "{}", ["client-1"]),
        (THREE, "{clients: 2}", ["client-1", "client-2"]),
        (THREE, "{clients: 3}", []),
        (THREE, "{clients: 4, job_clients: 1}", ["client-1"]),
        ("cluster: {clients: 3, job_clients: 2}", "{}", ["client-1", "client-2"]),
        ("cluster: {clients: 3, job_clients: 3}", "{}", []),
    ],
)
def test_jobs_and_controllers_stay_on_the_clients_that_the_scenario_was_written_for(profile, site, cluster, clients):
    shaped = profile(site).over(scenario(f"cluster: {cluster}", JOBS))
    assert shaped.cluster.clients >= 3
    assert constrained_to(job_hcl(shaped, "default/web", "1.9.7")) == clients
    assert constrained_to(job_hcl(shaped, "default/pinned", "1.9.7")) == ["client-1"]
    assert constrained_to(plugin_hcl(shaped, PluginProgram("plugin"), "controller", 0)) == clients
    assert constrained_to(plugin_hcl(shaped, PluginProgram("plugin"), "node", 0)) == []


def constrained_to(hcl):
    constraints = [each for each in outline(hcl).walk() if each.get("attribute") == "${node.unique.name}"]
    return [client for each in constraints for client in each.get("value").split(",")]


def with_job_file(folder, body):
    (folder / "web.hcl").write_text(f'job "web" {{\n{body}\ngroup "web" {{}}\n}}')
    (folder / "mine.yaml").write_text("jobs: {web: {file: web.hcl}}\nsteps: [run: web]")
    return load_scenario(folder / "mine.yaml")


@pytest.mark.parametrize(
    ("body", "clients"),
    [
        ("", ["client-1"]),
        ('type = "system"', ["client-1"]),
        ('constraint {\nattribute = "${attr.kernel.name}"\nvalue = "linux"\n}', ["client-1"]),
        ("constraint { distinct_hosts = true }", []),
        ('constraint {\noperator = "distinct_hosts"\nvalue = "true"\n}', []),
        ('constraint {\nattribute = "${node.unique.name}"\nvalue = "client-3"\n}', []),
        ('spread { attribute = "${node.datacenter}" }', []),
    ],
)
def test_a_job_file_stays_there_too_unless_it_places_itself(profile, tmp_path, body, clients):
    shaped = profile(THREE).over(with_job_file(tmp_path, body))
    assert (clients_of(shaped, "default/web"), shaped.jobs["default/web"].count) == (clients, 1)


def test_a_system_job_is_awaited_on_every_client_that_the_profile_opens_to_it(profile, tmp_path):
    shaped = profile("cluster: {clients: 3, job_clients: 3}").over(with_job_file(tmp_path, 'type = "system"'))
    assert shaped.jobs["default/web"].count == 3


def test_jobs_cannot_be_given_more_clients_than_there_are():
    with pytest.raises(BadInput, match="job_clients: the cluster has only 1 client"):
        scenario("cluster: {job_clients: 2}", JOBS)


def test_the_plugin_is_strict_if_the_profile_or_the_scenario_says_so(profile):
    plain, strict = scenario("steps: [run: web]"), scenario("plugin: {strict: true}\nsteps: [run: web]")
    assert not profile("cluster: {acl: true}").over(plain).plugin.strict
    assert profile("plugin: {strict: true}").over(plain) == strict
    assert profile("plugin: {strict: false}").over(strict) == strict


def test_a_file_with_a_driver_of_the_users_own_may_not_set_strict(profile, tmp_path):
    said = "site.yaml:3: .*`strict` is a setting of the fake plugin"
    with pytest.raises(BadInput, match=said):
        profile("plugin:\n  command: [my-driver]\n  strict: true")
    (tmp_path / "site.yaml").write_text("plugin:\n  command: [my-driver]\n  strict: true\nsteps: [gc: force]")
    with pytest.raises(BadInput, match=said):
        load_scenario(tmp_path / "site.yaml")


@pytest.mark.parametrize(("site", "own"), list(permutations(["strict: true", "command: [my-driver]"])))
def test_strict_from_one_file_and_a_driver_from_the_other_do_not_run(profile, site, own):
    both = profile(f"plugin: {{{site}}}").over(scenario(f"plugin: {{{own}}}\nsteps: [run: web]"))
    assert both.plugin.command
    assert list(only_for_the_fake(both)) == [STRICT_IS_FOR_THE_FAKE]


@pytest.mark.parametrize(
    ("own", "layout"),
    [("plugin: {layout: split}", "monolith"), ("plugin: {layout: node-only}", "node-only")],
)
def test_a_profile_sets_the_layout_unless_the_scenario_is_about_its_own(tmp_path, own, layout):
    (tmp_path / "site.yaml").write_text("plugin: {image: driver, layout: monolith}")
    shaped = load_profile(tmp_path / "site.yaml").over(scenario(own, "steps: [run: web]"))
    assert shaped.plugin.layout == layout
    assert bool(list(only_for_the_fake(shaped))) == (layout != "monolith")


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        ("{image: ./absent.tar}", r"site.yaml:1.*no such file.*docker save"),
        ("{command: [x], runtime: docker}", "give its `image`"),
        ("{jobs: site.yaml}", "needs a `csi_plugin` block"),
    ],
)
def test_a_driver_that_cannot_be_started_is_refused(tmp_path, plugin, message):
    (tmp_path / "site.yaml").write_text(f"plugin: {plugin}")
    with pytest.raises(BadInput, match=message):
        load_profile(tmp_path / "site.yaml")


def test_a_scenario_whose_health_timeout_no_container_can_meet_keeps_its_runtime():
    profile = Profile.model_validate({"plugin": {"runtime": "docker"}})
    hasty, patient = (each.scenario for each in find_scenarios(["slow-plugin-start", "reboot"]))
    assert [profile.over(each).plugin.in_docker for each in (hasty, patient)] == [False, True]
    assert "health_timeout" in next(
        only_for_the_fake(hasty.model_copy(update={"plugin": hasty.plugin.model_copy(update={"runtime": "docker"})}))
    )
