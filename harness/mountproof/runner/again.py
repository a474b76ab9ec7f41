"""Works out the flags with which a case's saved `scenario.yaml` repeats the case from any folder."""

import os
import shlex
from itertools import pairwise
from pathlib import Path

from pydantic import SecretStr

from mountproof.plan.model import Plan
from mountproof.runner.secrets import Secrets
from mountproof.scenario.dump import text_of

_MASK = str(SecretStr("any"))
_PATHS = ("--from", "--via", "--to", "--nomad", "--server", "--client", "--inventory")
_OTHERS = ("--order", "--backend", "--image", "--source", "--time-scale", "--expect-fixed")


def portable_flags(again: str, plan: Plan) -> tuple[str, ...]:
    """The saved scenario has the profile in it. It lacks any secrets, and then no flags can repeat the case."""
    if _MASK in (text := text_of(plan.scenario)) or Secrets(plan).redact(text) != text:
        return ()
    words, flags = shlex.split(again), []
    for flag, value in pairwise(words if words[:2] == ["mountproof", "run"] else ()):
        if flag in (*_PATHS, *_OTHERS):
            is_path = flag in _PATHS and any(map(os.path.isfile, (value, value.rpartition("@")[0])))
            flags += [flag, str(Path(value).absolute()) if is_path else value]
    return tuple(flags)
