"""Checks an OpenPGP signature with GnuPG's `gpgv`.

HashiCorp renewed its key in 2026. Sequoia, which the Python libraries wrap, then refuses every earlier signature.
"""

import base64
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from mountproof.errors import HarnessError

_ARMOUR = re.compile(rb"BEGIN PGP PUBLIC KEY BLOCK-----.*?\n\r?\n([\w+/\s]+)", re.DOTALL)


def signers(document: bytes, signature: bytes, keys: bytes) -> set[str]:
    """Return the fingerprint of each of these primary keys that signed the document, itself or through a subkey."""
    if not (program := shutil.which("gpgv")):
        raise HarnessError("checking HashiCorp's signature needs `gpgv`; install GnuPG, or give the path of a binary")
    keyring = b"".join(
        base64.b64decode(each + b"==") for each in _ARMOUR.findall(keys) if len(b"".join(each.split())) % 4 != 1
    )
    with tempfile.TemporaryDirectory(prefix="mountproof-") as folder:
        for name, content in (("keys.gpg", keyring), ("signature", signature), ("document", document)):
            Path(folder, name).write_bytes(content)
        flags = ["--homedir", folder, "--keyring", "./keys.gpg", "--status-fd", "1"]
        done = subprocess.run([program, *flags, "signature", "document"], cwd=folder, capture_output=True, check=False)
    lines = done.stdout.decode(errors="replace").splitlines() if done.returncode == 0 else []
    return {line.split()[-1] for line in lines if line.startswith("[GNUPG:] VALIDSIG ")}
