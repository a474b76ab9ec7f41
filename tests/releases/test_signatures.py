"""Nothing is downloaded from HashiCorp's site, or a mirror, unless the pinned key has signed its checksum."""

import pytest
from pysequoia import Tsk

from mountproof.errors import BadInput, MountproofError

SUMS = "/nomad/1.9.7/nomad_1.9.7_SHA256SUMS"


def change_the_checksums(mirror, monkeypatch):
    mirror.files[SUMS] += b"\n"


def sign_with_a_key_that_the_mirror_serves_too(mirror, monkeypatch):
    other = Tsk.generate("other")
    mirror.sign("1.9.7", other)
    mirror.files["/pgp-key.txt"] += str(other.extract_certificate()).encode()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (change_the_checksums, "is not signed by the key"),
        (sign_with_a_key_that_the_mirror_serves_too, "is not signed by the key"),
        (lambda mirror, patch: patch.delenv("MOUNTPROOF_SIGNING_KEY"), "not signed by the key C874011F0AB4"),
        (lambda mirror, patch: mirror.files.update({"/pgp-key.txt": b"<html>"}), "is not signed by the key"),
        (lambda mirror, patch: mirror.files.pop(f"{SUMS}.sig"), r"SHA256SUMS\.sig is missing"),
        (lambda mirror, patch: mirror.files.pop("/pgp-key.txt"), r"pgp-key\.txt is missing"),
        (lambda mirror, patch: patch.setenv("PATH", ""), "needs `gpgv`"),
    ],
)
def test_a_release_without_a_good_signature_is_not_downloaded(mirror, releases, monkeypatch, spoil, message):
    archive = mirror.publish("1.9.7")
    spoil(mirror, monkeypatch)
    with pytest.raises(MountproofError, match=message):
        releases.resolve("1.9.7")
    assert archive not in mirror.requests


def test_plain_http_is_only_for_a_mirror_on_this_machine(releases, monkeypatch):
    monkeypatch.setenv("MOUNTPROOF_MIRROR", "http://mirror.invalid")
    monkeypatch.setattr("mountproof.releases.hashicorp.read", pytest.fail)
    with pytest.raises(BadInput, match="only for a mirror on this machine"):
        releases.resolve("1.9.7")
