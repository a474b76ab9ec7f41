import pytest

from mountproof.errors import BadInput
from mountproof.scenario.profile import load_profile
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
