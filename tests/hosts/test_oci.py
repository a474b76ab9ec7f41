import hashlib
import io
import json
import tarfile

import pytest

from mountproof.hosts.oci import with_docker_manifest


def tar_of(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return archive.getvalue()


def oci_archive(images):
    """`images` gives the configuration and the one layer of each architecture."""
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(data):
        digest = hashlib.sha256(data).hexdigest()
        files[f"blobs/sha256/{digest}"] = data
        return {"digest": f"sha256:{digest}", "size": len(data)}

    def document(**keys):
        return json.dumps({"schemaVersion": 2, **keys}).encode()

    manifests = [
        blob(document(config=blob(config), layers=[blob(layer)]))
        | {"platform": dict(zip(("architecture", "os"), platform.split(), strict=False))}
        for platform, (config, layer) in images.items()
    ]
    index = document(manifests=[blob(document(manifests=manifests))])
    return tar_of(files | {"index.json": index})


@pytest.mark.parametrize(("wanted", "taken"), [("amd64", b"amd"), ("arm64", b"arm"), ("s390x", b"arm")])
def test_the_manifest_names_the_image_of_the_hosts_architecture(wanted, taken):
    archive = oci_archive(
        {
            "amd64 windows": (b"a", b"b"),
            "arm64": (b"arm config", b"arm layer"),
            "amd64 linux": (b"amd config", b"amd layer"),
        }
    )
    with tarfile.open(fileobj=io.BytesIO(with_docker_manifest(archive, wanted))) as tar:
        (image,) = json.load(tar.extractfile("manifest.json"))
        named = [tar.extractfile(name).read() for name in (image["Config"], *image["Layers"])]
    assert named == [taken + b" config", taken + b" layer"]


@pytest.mark.parametrize(
    "archive", [b"no archive", tar_of({"manifest.json": b"[]"}), tar_of({"index.json": b"{"}), oci_archive({})]
)
def test_any_other_archive_is_left_as_it_is(archive):
    assert with_docker_manifest(archive, "amd64") == archive
