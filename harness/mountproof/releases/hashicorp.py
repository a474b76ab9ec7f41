"""HashiCorp's release site, or a mirror of it."""

import json
import os
import re
import shutil
import zipfile
import zlib
from pathlib import Path

import httpx

from mountproof.errors import BadInput, HarnessError
from mountproof.releases.download import read, shown
from mountproof.releases.network_settings import is_loopback
from mountproof.releases.signature import signers
from mountproof.releases.source import Archive, Unreachable, is_release

_SITE = "https://releases.hashicorp.com"
_KEY = "https://www.hashicorp.com/.well-known/pgp-key.txt"
_FINGERPRINT = "C874011F0AB405110D02105534365D9472D7468F"
"""Only this is trusted, so it does not matter where the key itself comes from."""


class HashiCorp:
    """This source has the binaries that people deploy, including Enterprise builds and pre-releases."""

    def __init__(self, architecture: str) -> None:
        self._architecture = architecture
        self._product = f"{_site()}/nomad"

    def versions(self) -> list[str]:
        url = f"{self._product}/index.json"
        index = read(url)
        if index is None:
            raise Unreachable(f"could not get {shown(url)}: HTTP 404 Not Found")
        try:
            return [
                version
                for version, release in json.loads(index)["versions"].items()
                if is_release(version)
                and any((build["os"], build["arch"]) == ("linux", self._architecture) for build in release["builds"])
            ]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Unreachable(f"{shown(url)} is not an index of releases") from error

    def find(self, version: str) -> Archive | None:
        # The index is not asked: a mirror made by copying a few folders has none.
        stem = f"{self._product}/{version}/nomad_{version}"
        listing = read(f"{stem}_SHA256SUMS")
        if listing is None:
            return None
        lines = re.findall(r"^([0-9a-fA-F]{64}) +\*?(\S+)\s*$", listing.decode("utf-8-sig", "replace"), re.MULTILINE)
        if not lines:
            raise Unreachable(f"{shown(stem)}_SHA256SUMS is not a list of checksums")
        ending = f"_linux_{self._architecture}.zip"
        for sha256, name in lines:
            if name == f"nomad_{version}{ending}":
                _require_signed(f"{stem}_SHA256SUMS", listing)
                return Archive(stem + ending, sha256.lower())
        return None

    def unpack(self, archive: Path, binary: Path) -> None:
        try:
            with zipfile.ZipFile(archive) as package, package.open("nomad") as packed, binary.open("wb") as file:
                shutil.copyfileobj(packed, file)
        except (zipfile.BadZipFile, zlib.error, KeyError) as error:
            raise HarnessError(f"{archive.name} is not a zip file with `nomad` in it") from error


def _require_signed(url: str, listing: bytes) -> None:
    wanted = "".join(os.environ.get("MOUNTPROOF_SIGNING_KEY", "").split()).upper() or _FINGERPRINT
    key_url = _KEY if _site() == _SITE else f"{_site()}/pgp-key.txt"
    signature, key = read(f"{url}.sig"), read(key_url)
    if signature is None or key is None:
        missing = f"{url}.sig" if signature is None else key_url
        raise HarnessError(f"{shown(missing)} is missing, so the release's signature can't be checked")
    if wanted not in signers(listing, signature, key):
        raise HarnessError(f"{shown(url)} is not signed by the key {wanted}, so nothing was downloaded")


def _site() -> str:
    site = os.environ.get("MOUNTPROOF_MIRROR", "").strip().rstrip("/") or _SITE
    try:
        url = httpx.URL(site)
        if url.host and (url.scheme == "https" or (url.scheme == "http" and is_loopback(url.host))):
            return site
    except httpx.InvalidURL:
        pass
    raise BadInput(
        "MOUNTPROOF_MIRROR must be an https:// URL, such as https://mirror.example.com/hashicorp; "
        "http:// is only for a mirror on this machine"
    )
