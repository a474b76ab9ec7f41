"""One recogniser for each bug that can strike outside its own scenario. Importing a module registers its own."""

from mountproof.bugs.recognisers import claims, detaching, paths, requests, restarts, scheduling, staging

__all__ = ["claims", "detaching", "paths", "requests", "restarts", "scheduling", "staging"]
