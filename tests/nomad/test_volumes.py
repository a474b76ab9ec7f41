from mountproof.nomad.volumes import premade_id, volume_request
from mountproof.scenario.model import Volume
from mountproof_plugin.names import id_for


def test_a_volume_that_is_registered_again_gets_the_storage_that_it_was_created_with():
    (created,) = volume_request("team-a/data", Volume())["Volumes"]
    assert premade_id("team-a/data", Volume()) == id_for(created["Name"])
