"""The identity of a case, which says whether a saved result can stand in for running it."""

import hashlib

from mountproof.history.records import CaseBegan


def identity_of(header: CaseBegan) -> str:
    """A digest of the header as it is stored, without what only says where the scenario and the builds were found."""
    text = header.model_dump_json(exclude={"again": True, "flags": True, "builds": {"__all__": {"source"}}})
    return hashlib.sha256(text.encode()).hexdigest()[:16]
