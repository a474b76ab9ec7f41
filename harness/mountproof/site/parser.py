"""Has Nomad's own command line parse a site's files. No agent is started, and no cluster is asked."""

import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from mountproof.errors import BadInput, MountproofError
from mountproof.scenario.document import read_text
from mountproof.scenario.outline import outline
from mountproof.site.found import Json
from mountproof.site.pruning import declared_variables, pruned

_TIMEOUT = 60
_ABOUT_VALUES = re.compile(r"Unset variable|function call|function argument|Invalid value for (cmd |default )?variable")
"""Nomad has read the file, and can't work out a value that depends on this machine or on the command line."""
_UNSET = re.compile(r'Unset variable "([^"]+)"')
_PLACE = re.compile(r"(\S*?):(\d+),\d+(?:-[\d,]+)?: |At (\d+):\d+: ")
_PREAMBLE = re.compile(
    r"Error getting job struct: (Error parsing job file from -:)?|\d+ errors? occurred:|^\s*\* "
    r"|Error loading \S+( from \S+)?: "
)


class _Refused(Exception):
    """Nomad's command failed with this output."""


class Parser:
    """Every method raises `BadInput`, with the file and the line, for a file that Nomad refuses."""

    def __init__(
        self, binary: Path, older: Callable[[], Path], variables: Mapping[str, str], variable_files: Sequence[Path]
    ) -> None:
        """`older` gives a binary that still reads HCL 1."""
        self._binary, self._older, self._variables = binary, older, variables
        self._variable_files = {path: read_text(path) for path in variable_files}
        self.used_variables: set[str] = set()

    def json_job(self, path: Path, text: str) -> Json:
        try:
            return self._job(self._binary, ["-json"], path, text)
        except _Refused as error:
            raise _explained(path, text, str(error)) from None

    def hcl_job(self, path: Path, text: str) -> Json:
        try:
            return self._hcl2_job(path, text)
        except _Refused as error:
            output = str(error)
        if _ABOUT_VALUES.search(output):
            try:
                return self._hcl2_job(path, pruned(text))
            except _Refused as error:
                output = str(error)
        elif not declared_variables(text):
            with suppress(_Refused, MountproofError):  # The file's fault as HCL 2 is then the one to report.
                return self._job(self._older(), ["-hcl1"], path, text)
        if unset := _UNSET.findall(output):
            lines = declared_variables(text)
            advice = "has no value; give one with --var or --var-file"
            raise BadInput("\n".join(f"{path}:{lines.get(name, 1)}: the variable `{name}` {advice}" for name in unset))
        raise _explained(path, text, output)

    def volume(self, path: Path, text: str) -> Json:
        """No command prints a volume as it was parsed, so it is registered with a server that only takes note."""
        with _listener() as (address, bodies):
            try:
                _run(self._binary, ["volume", "register", "-"], text, env={"NOMAD_ADDR": address})
            except _Refused as error:
                if not bodies:
                    raise _explained(path, text, str(error)) from None
        return dict(json.loads(bodies[0])["Volumes"][0])

    def check_agent(self, path: Path, text: str) -> None:
        """A file need only load, since it may be one part of a configuration and name files of another machine."""
        with tempfile.TemporaryDirectory(prefix="mountproof-") as folder:
            copy = Path(folder, "agent.hcl")
            copy.write_text(text, encoding="utf-8")
            try:
                _run(self._binary, ["config", "validate", str(copy)], "")
            except _Refused as error:
                if "Error loading" in str(error):
                    raise _explained(path, text, str(error).replace(f"HCL file {copy}", "it")) from None

    def _hcl2_job(self, path: Path, text: str) -> Json:
        given = {name: self._variables[name] for name in declared_variables(text) if name in self._variables}
        self.used_variables |= given.keys()
        with tempfile.TemporaryDirectory(prefix="mountproof-") as folder:
            copies = {
                Path(folder, f"{index}{'.json' if each.suffix == '.json' else '.hcl'}"): each
                for index, each in enumerate(self._variable_files)
            }
            for copy, original in copies.items():
                copy.write_text(self._variable_files[original], encoding="utf-8")
            flags = [*(f"-var-file={copy}" for copy in copies), *(f"-var={key}={each}" for key, each in given.items())]
            try:
                return self._job(self._binary, ["-hcl2-strict=false", *flags], path, text)
            except _Refused as error:
                for copy, original in copies.items():
                    if str(copy) in str(error):
                        raise _explained(original, "", str(error)) from None
                raise

    def _job(self, binary: Path, flags: Sequence[str], path: Path, text: str) -> Json:
        theirs = {name: value for name, value in os.environ.items() if name.startswith("NOMAD_VAR_")}
        output = _run(binary, ["job", "run", "-output", *flags, "-"], text, env=theirs, folder=path.parent)
        return dict(json.loads(output)["Job"])


def _run(
    binary: Path,
    arguments: Sequence[str],
    text: str,
    *,
    env: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> str:
    try:
        done = subprocess.run(
            [binary.absolute(), *arguments],
            input=text,
            env={"NOMAD_CLI_NO_COLOR": "1", **(env or {})},
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _Refused(f"it had not finished after {_TIMEOUT} s") from None
    if done.returncode:
        raise _Refused(done.stderr or done.stdout)
    return done.stdout


def _explained(path: Path, text: str, output: str) -> BadInput:
    """Nomad's first complaint. Where it gives no line, that of the key which it names is taken."""
    cause = next(filter(None, (_PREAMBLE.sub("", each).strip() for each in output.splitlines())), "")
    if place := _PLACE.search(cause):
        line, cause = int(place[2] or place[3]), cause[place.end() :]
    else:
        words = re.findall(r"\w+", cause)[::-1]
        lines = {entry.name: entry.line for entry in reversed(list(outline(text).walk()))}
        line = next((lines[word] for word in words if word in lines), 1)
    return BadInput(f"{path}:{line}: Nomad can't parse this: {cause[:300]}")


@contextmanager
def _listener() -> Iterator[tuple[str, list[bytes]]]:
    bodies: list[bytes] = []

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self) -> None:
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_error(400)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()
