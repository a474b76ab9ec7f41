import pytest

from mountproof.nomad.volume_specs import submitted_by_api, submitted_by_cli, submitted_hcl

KEY = b"key"
HCL = """
id           = "db"
namespace    = "team"
name         = "disk"
capacity_min = "1KiB"
capacity_max = "2KB"
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}
mount_options {
  fs_type     = "xfs"
  mount_flags = ["ro", "noatime"]
}
parameters { pool = "fast" }
secrets { password = "hunter2" }
topology_request {
  preferred {
    topology {
      segments { zone = "a" }
    }
  }
}
"""
JSON = {
    "id": "db",
    "Name": "disk",
    "RequestedCapacityMin": 1024,
    "RequestedCapacityMax": 2000,
    "RequestedCapabilities": [{"AccessMode": "single-node-writer", "AttachmentMode": "file-system"}],
    "MountOptions": {"FSType": "xfs", "MountFlags": ["ro", "noatime"]},
    "Parameters": {"pool": "fast"},
    "Secrets": {"password": "hunter2"},
    "RequestedTopologies": {"Preferred": [{"Segments": {"zone": "a"}}]},
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_and_a_body_that_say_the_same_give_one_record_with_no_secret(newline):
    record = submitted_hcl(HCL.replace("\n", newline), KEY)
    assert [record] == submitted_by_api("/v1/volume/csi/db?namespace=team", {"Volumes": [JSON]}, KEY)
    assert (record.volume, record.spec.mount_options.flags) == ("team/db", ("ro", "noatime"))
    assert "hunter2" not in record.model_dump_json()


@pytest.mark.parametrize("more", ['parameters { tier = "b" }', "context { count = 1 }", "context { on = true }"])
def test_a_file_that_releases_read_in_their_own_ways_is_not_guessed_at(more):
    assert submitted_hcl(HCL + more, KEY).spec is None


@pytest.mark.parametrize("body", [None, [], {"Volumes": 1}, {"Volumes": [1]}, {"Volumes": [{"Secrets": [1]}]}])
def test_nor_is_a_body_of_another_shape(body):
    assert [each.spec for each in submitted_by_api("/v1/volumes", body, KEY)] == [None]


def test_nor_a_command_whose_flags_may_override_its_file():
    assert submitted_by_cli(["volume", "create", "-namespace", "other", "-"], HCL, KEY).spec is None
