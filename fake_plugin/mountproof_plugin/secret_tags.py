"""Tags that let a scenario assert on a secret's value, which is never written down.

A tag is a keyed hash. The key is made for one case and is not saved, so a tag can't be used to guess the secret.
"""

import hmac
import re

TAG = re.compile(r"<secret [0-9a-f]{12}>")


def secret_tag(key: bytes, value: str) -> str:
    return f"<secret {hmac.digest(key, value.encode(errors='replace'), 'sha256').hex()[:12]}>"
