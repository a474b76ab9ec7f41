"""A user's project, and pytest run on it in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from junitparser import JUnitXml

REPO = Path(__file__).parents[2]
INI = "[pytest]\nmountproof = --from 1.7.7 --to 1.9.7\nmountproof_scenarios = scenarios\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))


def run_pytest(folder, *arguments, **variables):
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(
        command, cwd=folder, env=env | variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def outcomes(path):
    """By the name of each Python test or scenario file, from pytest's own JUnit file."""
    found = {}
    for suite in JUnitXml.fromfile(str(path)):
        for case in suite:
            kinds = ["xfail" if each.type == "pytest.xfail" else type(each).__name__.lower() for each in case.result]
            name = case.classname.split(".")[-2] if case.classname.endswith(".yaml") else case.name
            found[name] = "+".join(kinds) or "passed"
    return found
