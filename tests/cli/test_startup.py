"""The quick commands stay quick by what they leave unimported."""

import subprocess
import sys

import pytest

LIST_IMPORTS = "import sys; from mountproof import cli; assert cli._run() == 0; print(*sys.modules, file=sys.stderr)"
FOR_CLUSTERS = {"asyncio", "cryptography", "docker", "grpc", "httpx", "paramiko", "pytest", "rattler", "rich", "ssl"}
FOR_CLUSTERS |= {f"mountproof.{name}" for name in ("checks", "history", "nomad", "releases", "runner", "search")}


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [("--help", {"jinja2", "pydantic", "yaml"}), ("lint staging-collision", {"jinja2", "mountproof.plan"})],
)
def test_it_imports_only_what_it_needs(line, unneeded):
    command = [sys.executable, "-c", LIST_IMPORTS, *line.split()]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "click" in imported
    assert imported & (FOR_CLUSTERS | unneeded) == set()


def test_help_works_once_the_list_command_has_been_imported():
    script = "import sys, mountproof.cli.list; from mountproof import cli; sys.exit(cli._run())"
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "qualify" in done.stdout
