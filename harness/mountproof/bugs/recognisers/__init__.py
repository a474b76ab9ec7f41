"""One recogniser for each bug that can strike outside its own scenario. Importing a module registers its own."""

from mountproof.bugs.recognisers import (
    alloc_dirs,
    claims,
    detaching,
    host_volumes,
    paths,
    requests,
    restarts,
    scheduling,
    staging,
    sticky_claims,
)

__all__ = [
    "alloc_dirs",
    "claims",
    "detaching",
    "host_volumes",
    "paths",
    "requests",
    "restarts",
    "scheduling",
    "staging",
    "sticky_claims",
]
