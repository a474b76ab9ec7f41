"""A local stand-in for HashiCorp's release site, and files that look like Nomad to a reader."""

import hashlib
import io
import json
import struct
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pysequoia import SignatureMode, Tsk, sign

MARK = b"github.com/hashicorp/nomad/command/agent.(*Command).Run"


def lookalike(content=b"", *, machine=62, abi=0, mark=MARK):
    """An ELF file with one segment, which can't be run."""
    body = mark + content
    identity = b"\x7fELF" + bytes([2, 1, 1, abi]) + bytes(8)
    header = identity + struct.pack("<HHIQQQIHHHHHH", 0, machine, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
    return header + struct.pack("<IIQQQQQQ", 1, 5, 120, 0, 0, len(body), len(body), 1) + body


class Mirror(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {"/nomad/index.json": b'{"versions": {}}'}
        self.key = Tsk.generate("mirror")
        self.fingerprint = self.key.extract_certificate().fingerprint
        self.files["/pgp-key.txt"] = str(self.key.extract_certificate()).encode()
        self.requests = []
        self.cut_short = False
        self.before_archive = lambda: None

    def publish(self, version, binary=None, *, architecture="amd64", member="nomad"):
        """Publish a release, and return the path of its archive on the site."""
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as package:
            package.writestr("LICENSE.txt", "terms")
            package.writestr(member, binary or lookalike(version.encode()))
        name = f"nomad_{version}_linux_{architecture}.zip"
        self.files[f"/nomad/{version}/{name}"] = archive.getvalue()
        self.files[f"/nomad/{version}/nomad_{version}_SHA256SUMS"] = (
            f"{'0' * 64}  nomad_{version}_darwin_amd64.zip\n{hashlib.sha256(archive.getvalue()).hexdigest()}  {name}\n"
        ).encode()
        self.sign(version)
        index = json.loads(self.files["/nomad/index.json"])
        index["versions"][version] = {"builds": [{"os": "linux", "arch": architecture}]}
        self.files["/nomad/index.json"] = json.dumps(index).encode()
        return f"/nomad/{version}/{name}"

    def sign(self, version, key=None):
        path = f"/nomad/{version}/nomad_{version}_SHA256SUMS"
        signer = (key or self.key).signer()
        self.files[f"{path}.sig"] = sign(signer, self.files[path], mode=SignatureMode.DETACHED, armor=False)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path, 404)
        if isinstance(content, int):
            self.send_error(content)
            return
        is_archive = self.path.endswith(".zip")
        if is_archive:
            self.server.before_archive()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:20] if is_archive and self.server.cut_short else content)

    def log_message(self, *arguments):
        pass
